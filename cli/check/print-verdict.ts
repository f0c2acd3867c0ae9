import { styleText } from 'node:util';
import { sumOf } from '../../analysis/sum.ts';
import { standingSentences } from '../../analysis/job/words.ts';
import { plural } from '../../analysis/units.ts';
import { skippedIn } from '../../db/queries/skipped.ts';
import { isOpenQuestion } from '../../service/check/hazards.ts';
import { judge, type Verdict } from '../../service/check/verdict.ts';
import type { OpenTrace } from '../../service/open-trace.ts';
import { printable } from '../output.ts';
import { failureSentence, gateEntries, LEAKS_UNCHECKED, oomEntries, type GateEntry } from './gate.ts';
import { findingLines } from './print-findings.ts';
import { jobGapLines, unseenLines } from './print-unseen.ts';
import { bold, dim } from './terminal.ts';

function gateLines({ rule, level, message, details }: GateEntry): string[] {
  const heading = styleText(['bold', level === 'error' ? 'red' : 'yellow'], `${level}[${rule}]`);
  return [`${heading}: ${bold(printable(message))}`, ...details.map((detail) => dim(`  ${printable(detail)}`)), ''];
}

function countsLine(verdict: Verdict): string {
  const { overview, findings, suppressed, unseen, suppressedUnseen, sharedMemoryChecked, leaksUnchecked } = verdict;
  const gate = [...oomEntries(verdict), ...gateEntries(verdict)];
  const levels: string[] = [...findings.map(({ severity }) => severity), ...gate.map(({ level }) => level)];
  const count = (severity: string): number => levels.filter((level) => level === severity).length;
  const questions = unseen.filter(isOpenQuestion);
  const known = [...findings, ...questions].filter(({ inBaseline }) => inBaseline).length;
  const accepted = suppressed.length + suppressedUnseen.length + verdict.acceptedBy.length;
  const counts = [
    plural(count('error'), 'error'),
    plural(count('warning'), 'warning'),
    questions.length > 0 && plural(questions.length, 'open question'),
    count('advice') > 0 && plural(count('advice'), 'piece of advice', 'pieces of advice'),
    known > 0 && `${known} in the baseline`,
    accepted > 0 && `${accepted} suppressed`,
  ].filter(Boolean);
  const operations = sumOf(overview.lanes, (lane) => lane.operations);
  if (
    operations + findings.length + questions.length + suppressed.length + suppressedUnseen.length === 0 &&
    !sharedMemoryChecked
  ) {
    return `${gate.length + accepted > 0 ? `${counts.join(', ')}. ` : ''}Hazards were not checked.`;
  }
  const where = operations > 0 ? ` in ${plural(operations, 'recorded operation')}` : '';
  const incomplete = leaksUnchecked || unseen.some((entry) => entry.open && !isOpenQuestion(entry));
  return `${counts.join(', ')}${where}.${incomplete ? ' The check is incomplete.' : ''}`;
}

export function printVerdict(verdict: Verdict): void {
  const notes = [
    ...skippedIn(verdict.overview),
    ...verdict.unusedSuppressions.map((origin) => `the suppression at ${origin} matched nothing`),
    ...(verdict.olderRules ? [verdict.olderRules] : []),
  ];
  const lead = [...jobGapLines(verdict), ...standingSentences(verdict.job).map(printable)];
  const body = [
    ...oomEntries(verdict).flatMap(gateLines),
    ...(lead.length > 0 ? [...lead, ''] : []),
    ...verdict.findings.flatMap((finding) => findingLines(finding, verdict.overview)),
    ...gateEntries(verdict).flatMap(gateLines),
    ...(verdict.leaksUnchecked ? [`${styleText(['bold', 'yellow'], 'not checked[leak]')}: ${LEAKS_UNCHECKED}`] : []),
    ...unseenLines(verdict),
    ...notes.map((note) => `${bold('note')}: ${printable(note)}`),
  ];
  const closing = [countsLine(verdict), failureSentence(verdict)].filter(Boolean).join(' ');
  console.log([...body, ...(body.at(-1) ? [''] : []), printable(verdict.scope), bold(closing)].join('\n'));
}

export async function printCheck(trace: OpenTrace): Promise<void> {
  printVerdict(await judge(trace));
}
