import { dirname } from 'node:path';
import { FORMATS } from '../../collector/formats/index.ts';
import { NothingRecorded } from '../../collector/input-error.ts';
import { readTraceFile, type ReadOptions } from '../../collector/read-trace.ts';
import type { Connection } from '../../db/database.ts';
import { ingest } from '../../db/ingest.ts';

/** Reads, analyses and stores the processes of one file. If its run recorded no memory, resolves to a line that says so. */
export async function importFile(db: Connection, path: string, options: ReadOptions): Promise<string | null> {
  const { open, finish } = ingest(db, FORMATS);
  let nothingRecorded = null;
  try {
    // The database is a draft in a scratch folder.
    await readTraceFile(path, open, { ...options, scratch: dirname(db.name) });
  } catch (error) {
    if (!(error instanceof NothingRecorded)) throw error;
    nothingRecorded = error.message;
  }
  finish();
  return nothingRecorded;
}
