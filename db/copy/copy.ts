// The one way to copy part of a database: the whole trace if it fits, else its overview and the parts that matter.
import { gzipSync } from 'node:zlib';
import { createTraceSource } from '../queries/create-trace-source.ts';
import type { Driver } from '../queries/driver.ts';
import { storedTrace } from '../queries/stored-trace.ts';
import { essentials } from './essentials.ts';
import { reduce } from './reduction.ts';
import type { Stripper } from './stripper.ts';
import { writeCopy } from './write-copy.ts';

export interface CopyOptions {
  /** The size to stay under, once gzipped. */
  maxBytes: number;
  stripper: Stripper;
}

export interface Copy {
  gzipped: Buffer;
  /** What it leaves out of a large trace. */
  omitted: string[];
}

/** Databases gzip to about a third, so one beyond this many times the limit is not worth trying whole. */
const BEST_COMPRESSION = 5;
/** The budgets to try, as multiples of the limit. */
const BUDGETS = [1.5, 0.7, 0.3, 0.1, 0.02];
/** Of a budget, for each block that is kept whole. */
const BYTES_PER_BLOCK = 200;

/** Stacks and findings are never dropped, so a trace with a great many can pass the limit. */
export async function copyToShare(driver: Driver, { maxBytes, stripper }: CopyOptions): Promise<Copy> {
  const source = createTraceSource(driver);
  const { bytes } = driver.all<{ bytes: number }>(
    `SELECT page_count * page_size - (SELECT total(length(gzipped)) FROM _log) AS bytes
     FROM pragma_page_count, pragma_page_size`,
  )[0]!;
  let copy: Copy | undefined;
  if (bytes < maxBytes * BEST_COMPRESSION) {
    copy = { gzipped: gzipSync(writeCopy(driver, stripper)), omitted: (await source.overview()).omitted };
  }
  for (const budget of BUDGETS.map((multiple) => multiple * maxBytes)) {
    if (copy && copy.gzipped.length <= maxBytes) break;
    const reduction = reduce(storedTrace(driver), await essentials(source, budget / BYTES_PER_BLOCK), budget);
    copy = { gzipped: gzipSync(writeCopy(driver, stripper, reduction)), omitted: reduction.omitted };
  }
  return copy!;
}
