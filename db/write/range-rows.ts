import type { Connection } from '../database.ts';
import { globalId, idRange } from '../ids.ts';
import { RangeRows } from '../queries/range-rows.ts';

/** How many rows each value of a column needs. */
function rowsBy(db: Connection, process: number, table: string, column: string): [number | null, number][] {
  const spans = db
    .prepare<number[], [number | null, number, number]>(
      `SELECT ${column}, start_time, end_time FROM ${table} WHERE id BETWEEN ? AND ? ORDER BY start_time, end_time DESC`,
    )
    .raw();
  const rows = new RangeRows();
  for (const [owner, start, end] of spans.iterate(...idRange(process))) rows.place(owner, start, end);
  return rows.counts();
}

/** Stores how many rows each thread's ranges, and each track's activities, need on screen. */
export function storeRangeRows(db: Connection, process: number): void {
  const insert = db.prepare('INSERT OR REPLACE INTO _range_thread VALUES (?, ?, ?)');
  rowsBy(db, process, '_range', 'thread').forEach(([thread, count], index) =>
    insert.run(globalId(process, index + 1), thread, count),
  );
  const update = db.prepare('UPDATE _activity_track SET rows = ? WHERE id = ?');
  for (const [track, count] of rowsBy(db, process, '_activity', 'track')) update.run(count, globalId(process, track!));
}
