import { ID_SPAN } from '../ids.ts';
import { ENDLESS, scaleOf, shortestOfScale } from '../tiles/layout.ts';
import { pixelTime } from './idle.ts';
import { RangeRows, rangeThreads } from './range-rows.ts';
import type { StoredTrace } from './stored-trace.ts';
import type { DrawnWindow, RangeView } from './trace-source.ts';

const RANGES_PER_PIXEL = 4;
const MIN_RANGES = 1000;
const PIXELS_PER_TICK = 2;

/** A table with the columns `scale`, `start_time` and `end_time`, and the rows of it that one track draws. */
export interface SpanTable {
  name: string;
  columns: string;
  /** The expression that its index begins with, and the track's value of it. */
  key: string;
  value: number;
}

/**
 * The rows of a table that show in a window, in its process's own time. Where those of one scale are too many to list,
 * one every few pixels stands for them, so that no stretch with any looks empty.
 */
export function spansIn<Row>(trace: StoredTrace, table: SpanTable, request: DrawnWindow & { process: number }): Row[] {
  const { offset, end } = trace.clock(request.process);
  const [from, to] = [request.from - offset, request.to - offset];
  const tick = Math.ceil(pixelTime(trace, request) * PIXELS_PER_TICK);
  const limit = Math.max(Math.ceil(request.pixels * RANGES_PER_PIXEL), MIN_RANGES);
  const select = `SELECT start_time AS "from", end_time AS "to", ${table.columns} FROM ${table.name}`;
  const ofScale = `${table.key} = ? AND scale = ?`;
  const firstFrom = (time: string) =>
    `(SELECT id FROM ${table.name} WHERE ${ofScale} AND start_time >= ${time} ORDER BY start_time LIMIT 1)`;

  const found: Row[] = [];
  for (let scale = Math.min(scaleOf(end) + 1, ENDLESS); scale >= 0; scale--) {
    const which = [table.value, scale];
    const within = `WHERE ${ofScale} AND start_time BETWEEN ? AND ? AND end_time >= ? LIMIT ?`;
    const bounds = [...which, from - shortestOfScale(scale + 1), to, from];
    const room = Math.max(limit - found.length, 0);
    const [counted] = trace.driver.all<{ count: number }>(
      `SELECT count(*) AS count FROM (SELECT 1 FROM ${table.name} ${within})`,
      ...bounds,
      room + 1,
    );
    const rows =
      counted!.count <= room
        ? trace.driver.all<Row>(`${select} ${within}`, ...bounds, room)
        : trace.driver.all<Row>(
            `WITH RECURSIVE tick (id) AS (
               SELECT ${firstFrom('?')} UNION ALL
               SELECT ${firstFrom('last.start_time + ?')} FROM tick JOIN ${table.name} last USING (id)
               WHERE last.start_time <= ?)
             ${select} WHERE id IN tick AND start_time <= ?`,
            ...[...which, from, ...which, Math.max(tick, 1), to, to],
          );
    for (const row of rows) found.push(row);
  }
  return found;
}

/** The ranges in a window, by start. Whatever holds one that is wide enough to read is listed too, so its depth is exact. */
export function ranges(trace: StoredTrace, request: DrawnWindow & { process: number }): RangeView[] {
  const { process } = request;
  const { offset } = trace.clock(process);
  const table = { name: '_range', columns: 'name, thread', key: `id / ${ID_SPAN}`, value: process };
  const found = spansIn<Omit<RangeView, 'process' | 'depth'>>(trace, table, request).map((row) => ({
    ...row,
    from: row.from + offset,
    to: row.to + offset,
    process,
  }));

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
