import { formatBytes } from '../../analysis/units.ts';
import type { FindingSideView } from '../../db/queries/trace-source.ts';
import type { Overrun } from '../../service/check/verdict.ts';

const LONGEST_NAME = 80;

const shorten = (name: string): string => (name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name);

export function describeSide({ operation, role, stream, streamId }: FindingSideView): string {
  return `${shorten(operation)} ${role}${streamId === null ? '' : `, on ${stream}`}`;
}

export function describeOverrun({ process, device, level, peakBytes, budgetBytes }: Overrun): string {
  const excess = formatBytes(peakBytes - budgetBytes);
  return `GPU ${device} of ${process} peaked at ${formatBytes(peakBytes)} ${level}, ${excess} over the budget of ${formatBytes(budgetBytes)}.`;
}
