// What the names of a file and its folders say of its place in a job.
import { basename, dirname, resolve } from 'node:path';

const RANK = /(?<![a-z])(?<!lora[-_])rank[-_=. ]?(\d{1,6})(?!\d)/i;
/** Not one within a host or a parallel group. */
const JOB_RANK = new RegExp(`(?<!(?<![a-z])(?:local|node|group|[cdemtps]p)[-_])${RANK.source}`, 'i');
/** torchtitan's, as in 000003_step_10.pickle. */
const LEADING_RANK = /^(\d{6})_step_\d+\./;
const COUNTER = /(?<![a-z])(iter(?:ation)?|step|epoch)[-_]?\d{1,15}(?:_exit)?(?![\da-z])/gi;

const countersIn = (name: string) => [...name.matchAll(COUNTER)];

/** The file's name, then its folder's. Where that tells of a rank or a dump, the next may tell of the other. */
function namesOf(path: string): string[] {
  const folder = dirname(resolve(path));
  const names = [basename(path), basename(folder)];
  const isTelling = RANK.test(names[1]!) || countersIn(names[1]!).length > 0;
  return isTelling ? [...names, basename(dirname(folder))] : names;
}

export function rankInPath(path: string): number | null {
  const [digits] = namesOf(path).flatMap(
    (name) => (JOB_RANK.exec(name) ?? LEADING_RANK.exec(name) ?? RANK.exec(name))?.[1] ?? [],
  );
  return digits === undefined ? null : Number(digits);
}

/**
 * "iteration_20", or "epoch_2 step_100", since steps may start again in each epoch. The innermost name counts, unless
 * another says that the dump was made at a failure.
 */
export function dumpInPath(path: string): string | undefined {
  const found = namesOf(path).flatMap(countersIn);
  const counters = [true, false].flatMap((isEpoch) => {
    const names = found.filter(([, word]) => /epoch/i.test(word!) === isEpoch).map(([name]) => name);
    return names.find((name) => name.endsWith('_exit')) ?? names[0] ?? [];
  });
  return counters.join(' ').replace(/(?<!\d)0+(?=\d)/g, '') || undefined;
}
