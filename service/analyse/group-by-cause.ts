import type { OpenProcess } from '../../analysis/events.ts';
import type { Connection } from '../../db/database.ts';
import type { Ingest } from '../../db/ingest.ts';
import { gzippedPieces } from '../../db/kept-logs.ts';
import { readKeptLog } from './read-kept-log.ts';
import { replayStart } from './replay-start.ts';

export interface LogPlace {
  db: Connection;
  process: number;
}

/** Lets each process whose conflicts may share a cause replay the start of its kept log. Call it before `finish`. */
export async function groupByCause(
  writer: Ingest,
  logOf: (process: number) => LogPlace,
  signal?: AbortSignal,
): Promise<void> {
  for (const { id, analyser } of writer.processes) {
    const { db, process } = logOf(id);
    if (!analyser.needsReplays() || gzippedPieces(db, process, 'log').next().done) continue;
    const read = (open: OpenProcess) =>
      readKeptLog(db, { id: process, file: 'the log' }, open, { name: db.name, signal });
    await replayStart(analyser, read);
  }
}
