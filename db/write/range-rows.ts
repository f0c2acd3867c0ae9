import type { Connection } from '../database.ts';
import { globalId, idRange } from '../ids.ts';
import { RangeRows } from '../queries/ranges.ts';

/** Stores how many rows each thread's ranges need on screen. */
export function storeRangeRows(db: Connection, process: number): void {
  const ranges = db
    .prepare<number[], [number | null, number, number]>(
      'SELECT thread, start_time, end_time FROM _range WHERE id BETWEEN ? AND ? ORDER BY start_time, end_time DESC',
    )
    .raw();
  const rows = new RangeRows();
  for (const [thread, start, end] of ranges.iterate(...idRange(process))) rows.place(thread, start, end);
  const insert = db.prepare('INSERT OR REPLACE INTO _range_thread VALUES (?, ?, ?)');
  rows.counts().forEach(([thread, count], index) => insert.run(globalId(process, index + 1), thread, count));
}
