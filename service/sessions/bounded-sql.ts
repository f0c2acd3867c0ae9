// A user's SQL, with limits on memory and on the answer. The router limits its time.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { formatBytes } from '../../analysis/units.ts';
import { openDatabase } from '../../db/database.ts';
import { createNodeDriver } from '../../db/node-driver.ts';
import { sql } from '../../db/queries/user-sql.ts';
import { builtFile } from '../paths.ts';
import type { Watch } from './watchdog-worker.ts';

const MAX_MEMORY_BYTES = 1 << 30;
const MAX_ANSWER_BYTES = 32 << 20;
const WAY_OUT = 'The memlane sql command has no limit.';

export type BoundedSql = (request: Parameters<typeof sql>[1]) => string;

/** For a process that does nothing else: a query that takes too much memory ends it. Answers are JSON. */
export async function openBoundedSql(database: string): Promise<BoundedSql> {
  const watch: Watch = {
    maxBytes: MAX_MEMORY_BYTES,
    lastWordsFile: process.env.MEMLANE_LAST_WORDS!,
    tooLarge: `The query was stopped at ${formatBytes(MAX_MEMORY_BYTES)} of memory. ${WAY_OUT}`,
  };
  const db = openDatabase(database);
  // A sort that spilled to disk would escape the limit.
  db.pragma('temp_store = MEMORY');
  const driver = createNodeDriver(db);
  const watchdog = new Worker(builtFile('watchdog-worker.js'), { workerData: watch });
  await once(watchdog, 'message');
  watchdog.unref();

  return (request) => {
    watchdog.postMessage(true);
    try {
      const answer = JSON.stringify(sql(driver, request));
      if (answer.length <= MAX_ANSWER_BYTES) return answer;
      throw new Error(`The answer is larger than ${formatBytes(MAX_ANSWER_BYTES)}. ${WAY_OUT}`);
    } finally {
      watchdog.postMessage(false);
    }
  };
}
