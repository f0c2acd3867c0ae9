// The database that a report carries: the whole trace if it fits, else its overview and the parts that matter.
import { rmSync, statSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { essentials } from './reduced-copy/essentials.ts';
import { rewrite } from './reduced-copy/rewrite.ts';
import type { Stripper } from './reduced-copy/stripper.ts';
import type { TraceSource } from './queries/trace-source.ts';
import { thinCopy } from './thin-copy.ts';

export interface ReducedCopyOptions {
  /** The size to stay under, once gzipped. */
  maxBytes: number;
  stripper: Stripper;
  /** A folder for temporary files. */
  scratch: string;
}

/** Databases gzip to about a third, so one beyond this many times the limit is not worth trying whole. */
const BEST_COMPRESSION = 5;
/** The budgets to try, as multiples of the limit. */
const BUDGETS = [1.5, 0.7, 0.3, 0.1, 0.02];
/** Of a budget, for each block that is kept whole. */
const BYTES_PER_BLOCK = 200;

/** Gives the gzipped file. Stacks and findings are never dropped, so a trace with a great many can pass the limit. */
export async function reducedCopy(
  databasePath: string,
  source: TraceSource,
  { maxBytes, stripper, scratch }: ReducedCopyOptions,
): Promise<{ gzipped: Buffer; omitted: string[] }> {
  function pack(file: string) {
    const { content, omitted } = rewrite(file, stripper);
    return { gzipped: gzipSync(content), omitted };
  }

  let copy = statSync(databasePath).size < maxBytes * BEST_COMPRESSION ? pack(databasePath) : undefined;
  const thin = path.join(scratch, 'thin.memlane');
  for (const budget of BUDGETS.map((multiple) => multiple * maxBytes)) {
    if (copy && copy.gzipped.length <= maxBytes) break;
    thinCopy(databasePath, thin, { ...(await essentials(source, budget / BYTES_PER_BLOCK)), tileBytes: budget });
    copy = pack(thin);
    rmSync(thin);
  }
  return copy!;
}
