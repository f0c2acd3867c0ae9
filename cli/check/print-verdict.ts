import { styleText } from 'node:util';
import { sumOf } from '../../analysis/sum.ts';
import { plural } from '../../analysis/units.ts';
import { skippedIn } from '../../db/queries/skipped.ts';
import type { TraceSource } from '../../db/queries/trace-source.ts';
import { isOpenQuestion, judge, type Verdict } from '../../service/check/verdict.ts';
import { printable } from '../output.ts';
import { findingLines } from './print-findings.ts';
import { unseenLines } from './print-unseen.ts';
import { bold } from './terminal.ts';
import { describeOverrun } from './wording.ts';

function countsLine({ overview, findings, suppressed, unseen, suppressedUnseen }: Verdict): string {
  const count = (severity: string): number => findings.filter((finding) => finding.severity === severity).length;
  const questions = unseen.filter(isOpenQuestion);
  const known = [...findings, ...questions].filter(({ inBaseline }) => inBaseline).length;
  const accepted = suppressed.length + suppressedUnseen.length;
  const counts = [
    plural(count('error'), 'error'),
    plural(count('warning'), 'warning'),
    questions.length > 0 && plural(questions.length, 'open question'),
    count('advice') > 0 && plural(count('advice'), 'piece of advice', 'pieces of advice'),
    known > 0 && `${known} in the baseline`,
    accepted > 0 && `${accepted} suppressed`,
  ].filter(Boolean);
  const operations = sumOf(overview.lanes, (lane) => lane.operations);
  if (operations + findings.length + questions.length + accepted === 0) return 'Hazards were not checked.';
  const where = operations > 0 ? ` in ${plural(operations, 'recorded operation')}` : '';
  const incomplete = unseen.some((entry) => entry.open && !isOpenQuestion(entry));
  return `${counts.join(', ')}${where}.${incomplete ? ' The check is incomplete.' : ''}`;
}

export function printVerdict(verdict: Verdict): void {
  const notes = [
    ...skippedIn(verdict.overview),
    ...verdict.unusedSuppressions.map((origin) => `the suppression at ${origin} matched nothing`),
    ...(verdict.olderRules ? [verdict.olderRules] : []),
  ];
  const body = [
    ...verdict.findings.flatMap((finding) => findingLines(finding, verdict.overview)),
    ...verdict.overBudget.map(
      (overrun) => `${styleText(['bold', 'red'], 'error[peak-budget]')}: ${printable(describeOverrun(overrun))}`,
    ),
    ...unseenLines(verdict),
    ...notes.map((note) => `${bold('note')}: ${printable(note)}`),
  ];
  console.log([...body, ...(body.at(-1) ? [''] : []), printable(verdict.scope), bold(countsLine(verdict))].join('\n'));
}

export async function printCheck(source: TraceSource): Promise<void> {
  printVerdict(await judge(source));
}
