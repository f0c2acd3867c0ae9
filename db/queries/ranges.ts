import { ID_SPAN, idRange } from '../ids.ts';
import { ENDLESS, scaleOf, shortestOfScale } from '../tiles/layout.ts';
import type { StoredTrace } from './stored-trace.ts';
import type { RangeView, TimeWindow } from './trace-source.ts';

const RANGES_PER_PIXEL = 4;
const MIN_RANGES = 1000;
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

/**
 * The ranges in a window that are at least a pixel wide, by start. Whatever holds a listed range is longer and so
 * listed too, which makes the depths exact.
 */
export function ranges(trace: StoredTrace, request: TimeWindow & { process: number; pixels: number }): RangeView[] {
  const { process } = request;
  const { offset, end } = trace.clock(process);
  const pixels = Math.max(request.pixels, 1);
  const [from, to] = [request.from - offset, request.to - offset];
  const pixelWidth = Math.floor((to - from) / pixels);
  const limit = Math.max(Math.ceil(pixels * RANGES_PER_PIXEL), MIN_RANGES);

  const found: RangeView[] = [];
  for (let scale = Math.min(scaleOf(end) + 1, ENDLESS); scale >= scaleOf(pixelWidth); scale--) {
    const rows = trace.driver.all<Omit<RangeView, 'process' | 'depth'>>(
      `SELECT start_time AS "from", end_time AS "to", name, thread FROM _range
       WHERE id / ${ID_SPAN} = ? AND scale = ? AND start_time BETWEEN ? AND ? AND end_time >= ?
         AND end_time - start_time >= ? LIMIT ?`,
      process,
      scale,
      from - shortestOfScale(scale + 1),
      to,
      from,
      pixelWidth,
      limit - found.length + 1,
    );
    if (found.length + rows.length > limit && found.length > 0) break;
    for (const row of rows) found.push({ ...row, from: row.from + offset, to: row.to + offset, process, depth: 0 });
  }

  const firstRows = new Map<number | null, number>();
  let above = 0;
  for (const { thread, rows } of rangeThreads(trace, process)) {
    firstRows.set(thread, above);
    above += rows;
  }
  const rows = new RangeRows();
  return found
    .sort((a, b) => a.from - b.from || b.to - a.to)
    .flatMap((range) => {
      const row = rows.place(range.thread, range.from, range.to);
      return row === null ? [] : { ...range, depth: (firstRows.get(range.thread) ?? 0) + row };
    });
}
