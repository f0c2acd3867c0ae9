import { diffProfiles } from '../analysis/explain/diff.ts';
import { parseMoment } from '../analysis/explain/moment.ts';
import { createInsights } from '../db/queries/insights/create-insights.ts';
import type { Diff, Moment } from '../db/queries/insights/insights.ts';
import { withQuietTrace } from './open-trace.ts';

export interface DiffOptions {
  from?: string;
  to?: string;
}

/** Two runs are compared at their peaks, and one run from its start to its end, unless moments are given. */
export async function diff(
  first: string,
  second: string | undefined,
  options: DiffOptions = {},
  withTrace = withQuietTrace,
): Promise<Diff> {
  const profiles = (path: string, moments: Moment[]) =>
    withTrace(path, ({ driver }) => Promise.all(moments.map((at) => createInsights(driver).profile({ at }))));
  const from = parseMoment(options.from ?? (second ? 'peak' : 'start'));
  const to = parseMoment(options.to ?? (second ? 'peak' : 'end'));
  const [before, after] = second
    ? [...(await profiles(first, [from])), ...(await profiles(second, [to]))]
    : await profiles(first, [from, to]);
  // Two runs often have files of one name in different folders.
  if (second && before!.title === after!.title) [before!.title, after!.title] = [first, second];
  return diffProfiles(before!, after!);
}
