// Findings for a terminal, laid out like a compiler's errors.
import { styleText } from 'node:util';
import { describeConfirmation } from '../../analysis/confirmation.ts';
import { HOST } from '../../analysis/events.ts';
import { formatBytes } from '../../analysis/units.ts';
import type { BlockView, FindingSideView, Overview, StackFrame } from '../../db/queries/trace-source.ts';
import type { JudgedFinding } from '../../service/check/hazards.ts';
import { printable } from '../output.ts';
import { bold, callerNotes, frameText, gutter, headline, noteLine, place, siteLines } from './terminal.ts';
import { describeSide } from './wording.ts';

const COLOURS = { error: 'red', warning: 'yellow', advice: 'cyan' } as const;

function sideLines(label: string, side: FindingSideView): string[] {
  const { site, stack, forwardStack } = side;
  const lines = [`  ${bold(label.padEnd(8))} ${printable(describeSide(side))}`];
  if (site === null) return lines;
  const isSite = (frame: StackFrame): boolean => frame.file === site.file && frame.line === site.line;
  const own = stack.some(isSite) ? stack : forwardStack;
  const forward = own === stack ? forwardStack.find((frame) => !frame.library) : undefined;
  const notes = [
    ...(forward ? [`backward pass of ${frameText(forward)}`] : []),
    ...(own === stack ? [] : ['in the backward pass of this line']),
    ...callerNotes(site, own),
  ];
  return [...lines, ...siteLines(site), ...notes.map(noteLine)];
}

function blockText({ size, address, registration, device, site }: BlockView): string {
  const where = device === HOST ? 'the host' : `GPU ${device}`;
  return `${formatBytes(size)} of ${registration} memory at ${address} on ${where}${site ? `, allocated at ${place(site)}` : ''}`;
}

export function findingLines(finding: JudgedFinding, overview: Overview): string[] {
  const { kind, severity, earlier, later, edit } = finding;
  const block = kind === 'out-of-bounds' ? later.block : (earlier.block ?? later.block);
  return [
    headline(styleText(['bold', COLOURS[severity]], printable(`${severity}[${kind}]`)), finding, overview),
    ...(block ? [`  ${bold('block   ')} ${blockText(block)}`] : []),
    ...(finding.bytes ? [`  ${bold('bytes   ')} ${printable(finding.bytes)}`] : []),
    ...sideLines('earlier', earlier),
    ...sideLines('later', later),
    ...(finding.confirmation ? [`  ${bold('rerun   ')} ${printable(describeConfirmation(finding.confirmation))}`] : []),
    ...(finding.stake ? [`  ${bold('stake   ')} ${printable(finding.stake)}`] : []),
    `  ${styleText(['bold', 'green'], 'fix     ')} ${printable(finding.fix)}`,
    ...(edit ? [`${gutter('+')} ${styleText('green', printable(edit.code))}`] : []),
    '',
  ];
}
