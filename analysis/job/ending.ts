// How far a run got.
import type { Job, Roster } from './job.ts';

export type Ending = Roster & Pick<Job, 'outOfMemory' | 'diedFirst' | 'cutShort'>;

export const ranOutOfMemory = ({ outOfMemory }: Pick<Job, 'outOfMemory'>): boolean =>
  outOfMemory.some(({ survived }) => !survived);

/** Whether every rank is there, up to a good end. Only then does the absence of a finding show that it is gone. */
export function isWhole(ending: Ending): boolean {
  const { missingRanks, damaged, cutShort, diedFirst } = ending;
  return missingRanks.length + damaged.length + cutShort.length === 0 && diedFirst === null && !ranOutOfMemory(ending);
}
