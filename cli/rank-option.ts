import { Option } from 'commander';
import { parseRanks, type Ranks } from '../analysis/job/ranks.ts';
import { openTrace } from '../service/open-trace.ts';
import { withProgress } from './with-trace.ts';

export interface RankOption {
  rank?: Ranks;
}

export const rankOption = (description = 'take only these ranks'): Option =>
  new Option('--rank <ranks>', `${description}, such as 3 or 0,4-7`).argParser((text, earlier?: Ranks) =>
    parseRanks(text, earlier),
  );

/** For a front end that opens traces by itself: it gets a temporary database of the chosen ranks in their place. */
export async function withChosenRanks(
  paths: string[],
  ranks: Ranks | undefined,
  use: (paths: string[]) => Promise<void>,
): Promise<void> {
  if (!ranks) return use(paths);
  if (paths.length === 0) throw new Error('--rank needs a trace');
  const trace = await withProgress((options) => openTrace(paths, { ...options, ranks }));
  await use([trace.databasePath]).finally(trace.close);
}
