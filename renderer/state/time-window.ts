// The visible part of the time axis, or of a lane's bytes.
import type { TimeWindow } from '../../db/queries/trace-source.ts';

/** Events are at least 1 ns apart, so this is close enough to tell any two apart. */
export const SHORTEST_WINDOW = 20;

/** What one key press does to the window. */
export const ZOOM_STEP = 1.4;
export const PAN_STEP = 0.1;

export const FEWEST_BYTES = 16;

export type ByteRange = { from: number; to: number };

export const spanOf = (range: TimeWindow): number => range.to - range.from;

/** The whole trace, with room after its last event so that what happens there has a width. */
export function wholeTrace(duration: number): TimeWindow {
  return { from: 0, to: Math.max(duration * 1.01, SHORTEST_WINDOW) };
}

/** Moves a range inside `limits`, keeping its length where it can. */
export function clampRange(range: TimeWindow, limits: TimeWindow, shortest = SHORTEST_WINDOW): TimeWindow {
  const span = Math.max(spanOf(range), shortest);
  if (span >= spanOf(limits)) return limits;
  const from = Math.min(Math.max((range.from + range.to - span) / 2, limits.from), limits.to - span);
  return { from, to: from + span };
}

/** Magnifies by `factor`, leaving the point at `anchor` (0 to 1 across the range) where it is. */
export function zoomRange(range: TimeWindow, factor: number, anchor = 0.5, shortest = SHORTEST_WINDOW): TimeWindow {
  const span = Math.max(spanOf(range) / factor, shortest);
  const from = range.from + (spanOf(range) - span) * anchor;
  return { from, to: from + span };
}

export function panRange(range: TimeWindow, share: number): TimeWindow {
  const shift = spanOf(range) * share;
  return { from: range.from + shift, to: range.to + shift };
}

/** A window with the given moments in its middle half, or null if there are none. */
export function windowAround(moments: (number | null | undefined)[]): TimeWindow | null {
  const times = moments.filter((time) => typeof time === 'number');
  if (times.length === 0) return null;
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const margin = last > first ? (last - first) / 2 : 500_000;
  return { from: first - margin, to: last + margin };
}
