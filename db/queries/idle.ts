// Finds the long stretches in which no process did anything, for the timeline to fold.
import { HOST } from '../../analysis/events.ts';
import { sumOf } from '../../analysis/sum.ts';
import { ACTIVITY_TRACK, processOf } from '../ids.ts';
import { LEAF_LAYOUT } from '../tiles/layout.ts';
import type { Tile } from '../tiles/tile-reader.ts';
import { overview } from './overview.ts';
import { perTrace, type StoredTrace } from './stored-trace.ts';
import { PLAIN_AXIS, TimeAxis } from './time-axis.ts';
import type { DrawnWindow, Fold, TimeWindow } from './trace-source.ts';

/** Tiles beyond these count as busy throughout, which bounds the cost on any trace. */
const TILES_OPENED = 128;
/** A profile of this many operators and kernels counts as busy throughout. */
const ACTIVITIES_READ = 50_000;
const SHORTEST_GAP = 200_000;
const MOST_FOLDS = 100;
/** A gap is folded if it would take more than this share of the axis. */
const LONG_GAP = 0.015;
/** What one fold takes of the axis, and what all take at most. */
const FOLD_SHARE = 0.008;
const FOLDS_SHARE = 0.12;

const spanOf = ({ from, to }: TimeWindow) => to - from;

/** Opens the longest tiles first, since only they can hide a long gap. */
function busyStretches(trace: StoredTrace): TimeWindow[] {
  const closed = overview(trace).processes.flatMap(({ id }) =>
    trace.tiles
      .allRoots(id)
      .filter(({ track }) => track.content === 'levels' || track.content === 'operations')
      .map((tile) => ({ tile, offset: trace.clock(id).offset })),
  );
  const bounds = ({ start, end }: Tile, offset: number) => ({ from: start + offset, to: end + offset });
  const busy: TimeWindow[] = [];
  for (let left = TILES_OPENED + closed.length; left > 0 && closed.length > 0; left--) {
    const { tile, offset } = closed.sort((a, b) => a.tile.end - a.tile.start - (b.tile.end - b.tile.start)).pop()!;
    if (tile.level > 0) {
      const children = trace.tiles.children(tile);
      if (children.length === 0) busy.push(bounds(tile, offset));
      closed.push(...children.map((child) => ({ tile: child, offset })));
      continue;
    }
    const records = trace.tiles.read(tile);
    for (let at = 0; at < records.length; at += LEAF_LAYOUT[tile.track.content].width) {
      const time = records[at]! + offset;
      if (at > 0 && time - busy.at(-1)!.to < SHORTEST_GAP) busy.at(-1)!.to = time;
      else busy.push({ from: time, to: time });
    }
  }
  return busy.concat(closed.map(({ tile, offset }) => bounds(tile, offset)));
}

/** A GPU is busy while it runs work. An operator may wait for long, so only its ends count. */
function activeStretches(trace: StoredTrace): TimeWindow[] {
  const { activityTracks, duration } = overview(trace);
  const onGpu = new Set(activityTracks.filter(({ device }) => device !== HOST).map(({ id }) => id));
  const rows = trace.driver.all<TimeWindow & { track: number }>(
    `SELECT ${ACTIVITY_TRACK} AS track, start_time AS "from", end_time AS "to" FROM _activity LIMIT ${ACTIVITIES_READ}`,
  );
  if (rows.length === ACTIVITIES_READ) return [{ from: 0, to: duration }];
  return rows.flatMap((row) => {
    const { offset } = trace.clock(processOf(row.track));
    const [from, to] = [row.from + offset, row.to + offset];
    return onGpu.has(row.track)
      ? { from, to }
      : [
          { from, to: from },
          { from: to, to },
        ];
  });
}

function gapsBetween(busy: TimeWindow[], duration: number): TimeWindow[] {
  const gaps: TimeWindow[] = [];
  let reached = 0;
  for (const { from, to } of [...busy.sort((a, b) => a.from - b.from), { from: duration, to: duration }]) {
    if (from - reached >= SHORTEST_GAP) gaps.push({ from: reached, to: from });
    reached = Math.max(reached, to);
  }
  return gaps;
}

/** In order. A recording that still grows has none, since its axis would keep changing. */
export const folds = perTrace((trace): Fold[] => {
  const { duration, growing } = overview(trace);
  if (growing) return [];
  const gaps = gapsBetween(busyStretches(trace).concat(activeStretches(trace)), duration).sort(
    (a, b) => spanOf(b) - spanOf(a),
  );
  let [count, rest] = [0, duration];
  for (const gap of gaps.slice(0, MOST_FOLDS)) {
    // Between a few lone events, the gaps are all that there is to show.
    if (spanOf(gap) <= LONG_GAP * rest || rest - spanOf(gap) < SHORTEST_GAP) break;
    rest -= spanOf(gap);
    count++;
  }
  const chosen = gaps.slice(0, count).sort((a, b) => a.from - b.from);
  // True time is easier to read, so it is given up only for a real gain.
  if (sumOf(chosen, spanOf) < duration / 5) return [];
  const length = rest * Math.min(FOLD_SHARE, FOLDS_SHARE / count);
  return chosen.map((gap) => ({ ...gap, length }));
});

const foldedAxis = perTrace((trace) => new TimeAxis(folds(trace)));

export const axisOf = (trace: StoredTrace, { folded }: DrawnWindow): TimeAxis =>
  folded ? foldedAxis(trace) : PLAIN_AXIS;

/** The nanoseconds that a pixel spans outside the folds. Rounded, so that a power of two stays one. */
export const pixelTime = (trace: StoredTrace, window: DrawnWindow): number =>
  Math.fround(axisOf(trace, window).lengthOf(window) / Math.max(window.pixels, 1));
