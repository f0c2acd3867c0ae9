// Findings for a terminal, laid out like a compiler's errors.
import path from 'node:path';
import { styleText } from 'node:util';
import { HOST } from '../../analysis/events.ts';
import { formatBytes, formatCount, plural } from '../../analysis/units.ts';
import type { BlockView, FindingSideView, StackFrame, TraceSource } from '../../db/queries/trace-source.ts';
import { printable } from '../output.ts';
import { type JudgedFinding, judge, type Verdict } from '../../service/check/verdict.ts';
import { describeOverrun, describeSide } from './wording.ts';

const COLOURS = { error: 'red', warning: 'yellow', advice: 'cyan' } as const;
const SHOWN_CALLERS = 3;
const SHOWN_PROCESSES = 8;

const bold = (text: string): string => styleText('bold', text);
const dim = (text: string): string => styleText('dim', text);

function place({ file, line }: Pick<StackFrame, 'file' | 'line'>): string {
  const inside = file.startsWith(process.cwd() + path.sep);
  return printable(`${inside ? path.relative(process.cwd(), file) : file}${line === null ? '' : `:${line}`}`);
}

const frameText = (frame: StackFrame): string => `${place(frame)} in ${printable(frame.function)}`;

const gutter = (mark: string | number): string => dim(`${String(mark).padStart(9)} |`);

function sideLines(label: string, side: FindingSideView): string[] {
  const { site, stack, forwardStack } = side;
  const lines = [`  ${bold(label.padEnd(8))} ${printable(describeSide(side))}`];
  if (site === null) return lines;
  lines.push(`${dim('        -->')} ${frameText(site)}`);
  if (site.source) lines.push(`${gutter(site.line ?? '')} ${printable(site.source.trim())}`);
  const isSite = (frame: StackFrame): boolean => frame.file === site.file && frame.line === site.line;
  const own = stack.some(isSite) ? stack : forwardStack;
  const callers = own.slice(own.findIndex(isSite) + 1).filter((frame) => !frame.library);
  const forward = own === stack ? forwardStack.find((frame) => !frame.library) : undefined;
  const notes = [
    ...(forward ? [`backward pass of ${frameText(forward)}`] : []),
    ...(own === stack ? [] : ['in the backward pass of this line']),
    ...callers.slice(0, SHOWN_CALLERS).map((frame) => `called from ${frameText(frame)}`),
  ];
  return [...lines, ...notes.map((note) => dim(`            ${note}`))];
}

function blockText({ size, address, registration, device, site }: BlockView): string {
  const where = device === HOST ? 'the host' : `GPU ${device}`;
  return `${formatBytes(size)} of ${registration} memory at ${address} on ${where}${site ? `, allocated at ${place(site)}` : ''}`;
}

function findingLines(finding: JudgedFinding, { overview }: Verdict): string[] {
  const { kind, severity, count, earlier, later, edit } = finding;
  const names = overview.processes.filter(({ id }) => finding.processes.includes(id)).map(({ name }) => name);
  const remarks = [
    count > 1 && `${formatCount(count)} times`,
    overview.processes.length > 1 &&
      `in ${names.length > SHOWN_PROCESSES ? plural(names.length, 'process', 'processes') : names.join(', ')}`,
    finding.inBaseline && 'in the baseline',
  ].filter(Boolean);
  const heading = styleText(['bold', COLOURS[severity]], `${severity}[${kind}]`);
  const block = earlier.block ?? later.block;
  return [
    `${heading}: ${bold(printable(finding.message))}${remarks.length > 0 ? printable(` (${remarks.join('; ')})`) : ''}`,
    ...(block ? [`  ${bold('block   ')} ${blockText(block)}`] : []),
    ...sideLines('earlier', earlier),
    ...sideLines('later', later),
    `  ${styleText(['bold', 'green'], 'fix     ')} ${printable(finding.fix)}`,
    ...(edit ? [`${gutter('+')} ${styleText('green', printable(edit.code))}`] : []),
    '',
  ];
}

function closingLine({ overview, findings, suppressed }: Verdict): string {
  const count = (severity: string): number => findings.filter((finding) => finding.severity === severity).length;
  const known = findings.filter(({ inBaseline }) => inBaseline).length;
  const counts = [
    plural(count('error'), 'error'),
    plural(count('warning'), 'warning'),
    count('advice') > 0 && plural(count('advice'), 'piece of advice', 'pieces of advice'),
    known > 0 && `${known} in the baseline`,
    suppressed.length > 0 && `${suppressed.length} suppressed`,
  ].filter(Boolean);
  const operations = overview.lanes.reduce((sum, lane) => sum + lane.operations, 0);
  if (operations > 0) return `${counts.join(', ')} in ${plural(operations, 'recorded operation')}.`;
  return findings.length + suppressed.length > 0 ? `${counts.join(', ')}.` : 'Hazards were not checked.';
}

export function printVerdict(verdict: Verdict): void {
  const lines = [
    ...verdict.findings.flatMap((finding) => findingLines(finding, verdict)),
    ...verdict.overBudget.map(
      (overrun) => `${styleText(['bold', 'red'], 'error[peak-budget]')}: ${printable(describeOverrun(overrun))}`,
    ),
    ...verdict.overview.notChecked.map(
      (reason) => `${styleText(['bold', 'yellow'], 'not checked')}: ${printable(reason)}`,
    ),
    ...verdict.unusedSuppressions.map(
      (origin) => `${bold('note')}: the suppression at ${printable(origin)} matched nothing`,
    ),
    closingLine(verdict),
  ];
  console.log(lines.join('\n'));
}

export async function printCheck(source: TraceSource): Promise<void> {
  printVerdict(await judge(source));
}
