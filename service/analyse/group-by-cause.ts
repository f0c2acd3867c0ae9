import { withEdits } from '../../analysis/edits/apply.ts';
import type { Edit } from '../../analysis/edits/edit.ts';
import type { OpenProcess, TraceEvent } from '../../analysis/events.ts';
import type { Connection } from '../../db/database.ts';
import type { Ingest } from '../../db/ingest.ts';
import { gzippedPieces } from '../../db/kept-logs.ts';
import { readKeptLog } from './read-kept-log.ts';

/** They are held in memory, and replayed once for each edit that is tried. */
const MOST_EVENTS = 200_000;

class EnoughEvents extends Error {}

export interface LogPlace {
  db: Connection;
  process: number;
  /** Those that the process was analysed with. */
  edits?: Edit[];
}

/** Lets each process whose conflicts may share a cause replay the start of its kept log. Call it before `finish`. */
export async function groupByCause(
  writer: Ingest,
  logOf: (process: number) => LogPlace,
  signal?: AbortSignal,
): Promise<void> {
  for (const { id, analyser } of writer.processes) {
    const { db, process, edits = [] } = logOf(id);
    if (!analyser.needsReplays() || gzippedPieces(db, process, 'log').next().done) continue;
    const events: TraceEvent[] = [];
    const open: OpenProcess = () =>
      withEdits(edits, (event) => {
        if (events.push(event) >= MOST_EVENTS) throw new EnoughEvents();
      });
    try {
      await readKeptLog(db, { id: process, file: 'the log' }, open, { name: db.name, signal });
    } catch (error) {
      if (!(error instanceof EnoughEvents)) throw error;
    }
    analyser.groupByCause(events, events.length < MOST_EVENTS);
  }
}
