// What findings and open questions share on a terminal.
import path from 'node:path';
import { styleText } from 'node:util';
import { insideHarness } from '../../analysis/blame.ts';
import { formatCount } from '../../analysis/units.ts';
import type { Overview, Stack, StackFrame } from '../../db/queries/trace-source.ts';
import type { JudgedFinding, JudgedUnseen } from '../../service/check/hazards.ts';
import { printable } from '../output.ts';
import { describeProcesses } from './wording.ts';

const SHOWN_CALLERS = 3;

export const bold = (text: string): string => styleText('bold', text);
export const dim = (text: string): string => styleText('dim', text);

export function place({ file, line }: Pick<StackFrame, 'file' | 'line'>): string {
  const inside = file.startsWith(process.cwd() + path.sep);
  return printable(`${inside ? path.relative(process.cwd(), file) : file}${line === null ? '' : `:${line}`}`);
}

export const frameText = (frame: StackFrame): string => `${place(frame)} in ${printable(frame.function)}`;

export const gutter = (mark: string | number): string => dim(`${String(mark).padStart(9)} |`);

export const noteLine = (note: string): string => dim(`            ${note}`);

export function siteLines(site: StackFrame): string[] {
  const source = site.source ? [`${gutter(site.line ?? '')} ${printable(site.source.trim())}`] : [];
  return [`${dim('        -->')} ${frameText(site)}`, ...source];
}

export function callerNotes(site: StackFrame, stack: Stack): string[] {
  return insideHarness(stack.slice(stack.findIndex(({ file, line }) => file === site.file && line === site.line) + 1))
    .filter(({ library }) => !library)
    .slice(0, SHOWN_CALLERS)
    .map((frame) => `called from ${frameText(frame)}`);
}

export function headline(heading: string, item: JudgedFinding | JudgedUnseen, overview: Overview): string {
  const remarks = [
    item.count > 1 && `${formatCount(item.count)} times`,
    describeProcesses(overview, item),
    item.inBaseline && 'in the baseline',
  ].filter(Boolean);
  return `${heading}: ${bold(printable(item.message))}${remarks.length > 0 ? printable(` (${remarks.join('; ')})`) : ''}`;
}
