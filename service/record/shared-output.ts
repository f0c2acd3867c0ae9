// Recordings that run side by side may be given one output, as a launcher's ranks are. None may replace another.
import { mkdirSync, rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { asInputError } from '../../collector/input-file.ts';

/** `run.memlane` with the tag `-2` is `run-2.memlane`. */
export const tagged = (output: string, tag: string): string => `${output.replace(/\.memlane$/, '')}${tag}.memlane`;

const claimOn = (output: string): string => path.join(path.dirname(output), `.${path.basename(output)}.claim`);

function fileAt(output: string): bigint | undefined {
  const stats = statSync(output, { bigint: true, throwIfNoEntry: false });
  return stats?.isFile() ? stats.ino : undefined;
}

function tryClaim(output: string): boolean {
  try {
    mkdirSync(claimOn(output));
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw asInputError(output, error);
  }
}

const dropClaim = (output: string): void => rmSync(claimOn(output), { recursive: true, force: true });

/** Called before the command starts. Whatever lies at `wanted` by then is an earlier run's, and may be replaced. */
export function sharedOutput(wanted: string) {
  dropClaim(wanted);
  const earlier = fileAt(wanted);
  let claimed: string | undefined;

  /** `wanted`, or the next numbered name if another recording has taken that since. */
  function claim(): string {
    for (let attempt = 1; !claimed; attempt++) {
      const output = attempt === 1 ? wanted : tagged(wanted, `-${attempt}`);
      if (!tryClaim(output)) continue;
      const found = fileAt(output);
      if (found === undefined || (output === wanted && found === earlier)) claimed = output;
      else dropClaim(output);
    }
    process.once('exit', release);
    return claimed;
  }

  function release(): void {
    process.off('exit', release);
    if (claimed) dropClaim(claimed);
  }

  return { claim, release };
}
