// What the names of a file and its folders say of its place in a job.
import { basename, dirname, resolve } from 'node:path';

const RANK = /(?<![a-z])(?<!lora[-_])rank[-_=. ]?(\d{1,6})(?!\d)/i;
/** torchtitan's, as in 000003_step_10.pickle. */
const LEADING_RANK = /^(\d{6})_step_\d+\./;
const DUMP = /(?<![a-z])(?:iter(?:ation)?|step|epoch)[-_]?\d{1,15}(?:_exit)?(?![\da-z])/i;

/** The file's name, then its folder's. */
const namesOf = (path: string): [string, string] => [basename(path), basename(dirname(resolve(path)))];

export function rankInPath(path: string): number | null {
  const [file, folder] = namesOf(path);
  const digits = (RANK.exec(file) ?? LEADING_RANK.exec(file) ?? RANK.exec(folder))?.[1];
  return digits === undefined ? null : Number(digits);
}

/** "iteration_20". A folder's name comes first only where it says that the dump was made at a failure. */
export function dumpInPath(path: string): string | undefined {
  const [inFile, inFolder] = namesOf(path).map((name) => DUMP.exec(name)?.[0]);
  const isFinal = inFolder?.endsWith('_exit');
  return (isFinal ? inFolder : (inFile ?? inFolder))?.replace(/(?<!\d)0+(?=\d)/, '');
}
