import { dirname } from 'node:path';
import type { OpenProcess } from '../../analysis/events.ts';
import { agentLogFormat } from '../../collector/agent-log/format.ts';
import { FORMATS } from '../../collector/formats/index.ts';
import { NothingRecorded } from '../../collector/input-error.ts';
import { readTraceFile, type ReadOptions } from '../../collector/read-trace.ts';
import { createDatabase, type Connection } from '../../db/database.ts';
import { ingest, processCount, type IngestOptions } from '../../db/ingest.ts';
import { groupByCause } from '../analyse/group-by-cause.ts';
import { importLongLog } from './import-long-log.ts';
import { keepLog, type ReadLog } from './keep-log.ts';

export interface ImportMethod extends IngestOptions {
  /** The file is an agent log, to be analysed on a second thread. */
  twoThreads?: boolean;
}

/** Reads, analyses and stores the processes of one file. If its run recorded no memory, resolves to a line that says so. */
export async function importFile(
  db: Connection,
  path: string,
  options: ReadOptions & ImportMethod,
): Promise<string | null> {
  if (options.twoThreads) return importLongLog(db, path, options);
  const process = processCount(db);
  const writer = ingest(db, FORMATS, options);
  let log: ReadLog | undefined;
  const open: OpenProcess = (info) => {
    if (info.format === agentLogFormat.id) log = { path, firstName: info.firstName, process };
    return writer.open(info);
  };
  let nothingRecorded = null;
  try {
    // The database is a draft in a scratch folder.
    await readTraceFile(path, open, { ...options, scratch: dirname(db.name) });
  } catch (error) {
    if (!(error instanceof NothingRecorded)) throw error;
    nothingRecorded = error.message;
  }
  if (log) await keepLog(db, log, options.signal);
  await groupByCause(writer, (id) => ({ db, process: id }), options.signal);
  writer.finish();
  return nothingRecorded;
}

/** `fault` is what is wrong with the file, whose database is then of no use. */
export type PartOutcome = { nothingRecorded: string | null } | { fault: string };

/** Imports one file of several into a database of its own. */
export async function importPart(
  input: string,
  output: string,
  options: ReadOptions & ImportMethod,
): Promise<PartOutcome> {
  const db = createDatabase(output);
  try {
    return { nothingRecorded: await importFile(db, input, options) };
  } catch (error) {
    // A thread's error keeps its name but not its class.
    if (error instanceof Error && error.name === 'InputError') return { fault: error.message };
    throw error;
  } finally {
    db.close();
  }
}
