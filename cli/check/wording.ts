import { nameProcesses } from '../../analysis/job/ranks.ts';
import type { FindingSideView, Overview } from '../../db/queries/trace-source.ts';

const LONGEST_NAME = 80;

const shorten = (name: string): string => (name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name);

export function describeSide({ operation, role, known, stream, streamId, process }: FindingSideView): string {
  const where = streamId === null ? '' : `, on ${stream}${process ? ` of ${process}` : ''}`;
  return `${shorten(operation)} ${role}${where}${known ? ` (${known})` : ''}`;
}

interface InProcesses {
  processes: number[];
}

export function processNames(overview: Overview, { processes }: InProcesses): string[] {
  const ids = new Set(processes);
  return overview.processes.filter(({ id }) => ids.has(id)).map(({ name }) => name);
}

/** "in ranks 0-3". A trace of one process needs no such words. */
export function describeProcesses(overview: Overview, item: InProcesses): string | null {
  if (overview.processes.length <= 1) return null;
  return `in ${nameProcesses(processNames(overview, item))}`;
}
