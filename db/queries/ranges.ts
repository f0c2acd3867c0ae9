import { ID_SPAN } from '../ids.ts';
import { ENDLESS, scaleOf, shortestOfScale } from '../tiles/layout.ts';
import type { StoredTrace } from './stored-trace.ts';
import type { RangeView, TimeWindow } from './trace-source.ts';

const RANGES_PER_PIXEL = 4;
const MIN_RANGES = 1000;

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

  const rowEndsByThread = new Map<number | null, number[]>();
  for (const range of found.sort((a, b) => a.from - b.from || b.to - a.to)) {
    const rowEnds = rowEndsByThread.get(range.thread) ?? [];
    while (rowEnds.length > 0 && rowEnds.at(-1)! <= range.from) rowEnds.pop();
    range.depth = rowEnds.push(range.to) - 1;
    rowEndsByThread.set(range.thread, rowEnds);
  }
  return found;
}
