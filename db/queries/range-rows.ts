import { idRange } from '../ids.ts';
import type { StoredTrace } from './stored-trace.ts';

const MAX_ROWS_PER_THREAD = 32;

/** Puts each range, in order of start, in the first free row of its thread. For nested ranges that is their depth. */
export class RangeRows {
  private readonly endsByThread = new Map<number | null, number[]>();

  /** Null if every row is taken. */
  place(thread: number | null, start: number, end: number): number | null {
    let ends = this.endsByThread.get(thread);
    if (!ends) this.endsByThread.set(thread, (ends = []));
    const free = ends.findIndex((taken) => taken <= start);
    const row = free < 0 ? ends.length : free;
    if (row === MAX_ROWS_PER_THREAD) return null;
    ends[row] = end;
    return row;
  }

  counts(): [thread: number | null, rows: number][] {
    return [...this.endsByThread].map(([thread, ends]) => [thread, ends.length]);
  }
}

export function rangeThreads(trace: StoredTrace, process: number): { thread: number | null; rows: number }[] {
  return trace.driver.all(
    'SELECT thread, rows FROM _range_thread WHERE id BETWEEN ? AND ? ORDER BY id',
    ...idRange(process),
  );
}
