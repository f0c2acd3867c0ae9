import { idRange } from '../ids.ts';
import type { StoredTrace } from './stored-trace.ts';

const TIME_COLUMNS = { _wait: 'time', _block: 'alloc_time' };

/** The id of a process's last row up to a time of its own. Ids rise with time, so a table is its own index. */
export function lastUpTo(trace: StoredTrace, table: keyof typeof TIME_COLUMNS, process: number, time: number): number {
  let [low, high] = idRange(process);
  while (low < high) {
    const middle = low + Math.ceil((high - low) / 2);
    const [row] = trace.driver.all<{ id: number; time: number }>(
      `SELECT id, ${TIME_COLUMNS[table]} AS time FROM ${table} WHERE id BETWEEN ? AND ? ORDER BY id LIMIT 1`,
      middle,
      high,
    );
    if (row && row.time <= time) low = row.id;
    else high = middle - 1;
  }
  return low;
}
