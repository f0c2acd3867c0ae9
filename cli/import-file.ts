import { readTraceFile, type ReadOptions } from '../collector/read-trace.ts';
import type { Connection } from '../db/database.ts';
import { ingest } from '../db/ingest.ts';

/** Reads, analyses and stores the processes of one file. */
export async function importFile(db: Connection, path: string, options: ReadOptions): Promise<void> {
  const { open, finish } = ingest(db);
  await readTraceFile(path, open, options);
  finish();
}
