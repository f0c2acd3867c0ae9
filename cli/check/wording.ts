import { formatBytes, plural } from '../../analysis/units.ts';
import type { FindingSideView, Overview } from '../../db/queries/trace-source.ts';
import type { Overrun } from '../../service/check/verdict.ts';

const LONGEST_NAME = 80;
const SHOWN_PROCESSES = 8;

const shorten = (name: string): string => (name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name);

export function describeSide({ operation, role, known, stream, streamId, process }: FindingSideView): string {
  const where = streamId === null ? '' : `, on ${stream}${process ? ` of ${process}` : ''}`;
  return `${shorten(operation)} ${role}${where}${known ? ` (${known})` : ''}`;
}

export function describeOverrun({ process, device, level, peakBytes, budgetBytes }: Overrun): string {
  const excess = formatBytes(peakBytes - budgetBytes);
  return `GPU ${device} of ${process} peaked at ${formatBytes(peakBytes)} ${level}, ${excess} over the budget of ${formatBytes(budgetBytes)}.`;
}

interface InProcesses {
  processes: number[];
}

export function processNames(overview: Overview, { processes }: InProcesses): string[] {
  const ids = new Set(processes);
  return overview.processes.filter(({ id }) => ids.has(id)).map(({ name }) => name);
}

/** "in rank 0, rank 1". A trace of one process needs no such words. */
export function describeProcesses(overview: Overview, item: InProcesses): string | null {
  if (overview.processes.length <= 1) return null;
  const names = processNames(overview, item);
  return `in ${names.length > SHOWN_PROCESSES ? plural(names.length, 'process', 'processes') : names.join(', ')}`;
}
