// The curves and the operation marks: time-ordered tracks, read at no more detail than the pixels can show.
import { localId, referenced } from '../ids.ts';
import { bucketWidth, LevelBuckets, MarkBuckets, tileBucketWidth, type Buckets } from '../tiles/buckets.ts';
import { LEVEL_NAMES, MARK, SAMPLE, SAMPLE_BUCKET, type Records } from '../tiles/layout.ts';
import type { Tile } from '../tiles/tile-reader.ts';
import { pixelTime } from './idle.ts';
import type { StoredLane, StoredTrace } from './stored-trace.ts';
import type { DeviceRef, DrawnWindow, Levels, LevelSeries, OperationMark, TimeWindow } from './trace-source.ts';

const PIXELS_PER_MARK = 3;

/** A window in a process's own time, widened to whole buckets. */
export function bucketed(window: TimeWindow, offset: number, leastWidth: number): TimeWindow & { width: number } {
  const width = bucketWidth(leastWidth, 1);
  return {
    width,
    from: Math.floor((window.from - offset) / width) * width,
    to: (Math.floor((window.to - offset) / width) + 1) * width,
  };
}

function fill(trace: StoredTrace, tiles: Tile[], window: TimeWindow & { width: number }, buckets: Buckets): void {
  for (const tile of tiles) {
    if (tile.end < window.from || tile.start >= window.to) continue;
    const children = tileBucketWidth(tile) > window.width ? trace.tiles.children(tile) : [];
    if (children.length > 0) fill(trace, children, window, buckets);
    else buckets.add(trace.tiles.read(tile), tile.level === 0, window.from, window.to);
  }
}

/** The levels that held just before a time. */
export function levelsBefore(trace: StoredTrace, tiles: Tile[], time: number): Records | null {
  const tile = tiles.findLast(({ start }) => start < time);
  if (!tile) return null;
  const children = trace.tiles.children(tile);
  if (children.length > 0) return levelsBefore(trace, children, time);
  const records = trace.tiles.read(tile);
  const [width, first] = tile.level === 0 ? [SAMPLE.width, SAMPLE.levels] : [SAMPLE_BUCKET.width, SAMPLE_BUCKET.last];
  let at = records.length - width;
  while (at > 0 && records[at]! >= time) at -= width;
  return records.subarray(at + first, at + first + LEVEL_NAMES.length);
}

export const levelsIn = (records: Records | null, at = 0): Levels =>
  Object.fromEntries(LEVEL_NAMES.map((name, level) => [name, records?.[at + level] ?? 0])) as unknown as Levels;

/** As the trace ends. */
export const lastLevels = (trace: StoredTrace, { process, device }: DeviceRef): Levels =>
  levelsIn(levelsBefore(trace, trace.tiles.roots(process, 'levels', device), Infinity));

export function storedLevels(trace: StoredTrace, request: DeviceRef & DrawnWindow): LevelSeries {
  const { offset } = trace.clock(request.process);
  const window = bucketed(request, offset, pixelTime(trace, request));
  const roots = trace.tiles.roots(request.process, 'levels', request.device);
  const buckets = new LevelBuckets(window.width);
  fill(trace, roots, window, buckets);

  const series: LevelSeries = { times: [], requested: [], allocated: [], pendingFree: [], reserved: [], outOfPool: [] };
  const columns = LEVEL_NAMES.map((name) => series[name]);
  const push = (time: number, values: Records, at: number) => {
    series.times.push(time + offset);
    for (let level = 0; level < columns.length; level++) columns[level]!.push(values[at + level]!);
  };
  const { records } = buckets.list;
  const carried = levelsBefore(trace, roots, window.from);
  if (carried && records[SAMPLE_BUCKET.time] !== window.from) push(window.from, carried, 0);
  for (let at = 0; at < records.length; at += SAMPLE_BUCKET.width) {
    const time = records[at + SAMPLE_BUCKET.time]!;
    push(time, records, at + SAMPLE_BUCKET.highest);
    // A peak must not linger over the quiet buckets that follow.
    const bucketEnd = (Math.floor(time / window.width) + 1) * window.width;
    if ((records[at + SAMPLE_BUCKET.width] ?? Infinity) < bucketEnd + window.width) continue;
    if (columns.some((column, level) => column.at(-1) !== records[at + SAMPLE_BUCKET.last + level])) {
      push(bucketEnd, records, at + SAMPLE_BUCKET.last);
    }
  }
  return series;
}

export function operationMarks(trace: StoredTrace, lane: StoredLane, request: DrawnWindow): OperationMark[] {
  const { offset } = trace.clock(lane.process);
  const window = bucketed(request, offset, pixelTime(trace, request) * PIXELS_PER_MARK);
  const buckets = new MarkBuckets(window.width);
  fill(trace, trace.tiles.roots(lane.process, 'operations', localId(lane.id)), window, buckets);
  const { records } = buckets.list;
  const marks: OperationMark[] = [];
  for (let at = 0; at < records.length; at += MARK.width) {
    const { kind, name } = trace.calls.get(referenced(lane.id, records[at + MARK.call]!));
    const stream = records[at + MARK.waitStream]!;
    marks.push({
      id: referenced(lane.id, records[at + MARK.id]!),
      time: records[at + MARK.time]! + offset,
      kind,
      name,
      count: records[at + MARK.count]!,
      waitsFor: stream ? { stream: referenced(lane.id, stream), time: records[at + MARK.waitTime]! + offset } : null,
    });
  }
  return marks;
}
