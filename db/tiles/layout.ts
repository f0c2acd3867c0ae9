// A track is a long list of numeric records, stored as a tree of tiles. A leaf holds a run of the records; every
// other tile holds a summary, of bounded size, of all that lies beneath it. These numbers are part of the file format.

export const FAN_OUT = 4;

/** `blocks` and `operations` belong to a lane, `segments` and `levels` to a device. */
export type TrackContent = 'blocks' | 'segments' | 'levels' | 'operations';

/** Records of `width` numbers each, laid end to end. The first number is always a time. */
export type Records = Float64Array;

/** A block or a segment. An end that never came is Infinity. */
export const SPAN = { start: 0, end: 1, position: 2, size: 3, class: 4, id: 5, free: 6, width: 7 } as const;
/** A rectangle of a lane that stands for many blocks. `class` and `largest` are those of its largest block. */
export const CLUSTER = { start: 0, end: 1, offset: 2, size: 3, class: 4, largest: 5, density: 6, width: 7 } as const;

export const LEVEL_NAMES = ['requested', 'allocated', 'pendingFree', 'reserved', 'outOfPool'] as const;
/** A device's levels after one change. */
export const SAMPLE = { time: 0, levels: 1, width: 6 } as const;
/** Several samples: the time of the first, the highest of each level, and the levels that the last one left. */
export const SAMPLE_BUCKET = { time: 0, highest: 1, last: 6, width: 11 } as const;

/** An operation, standing for `count` of them. `waitStream` is 0 unless it waits for one. */
export const MARK = { time: 0, id: 1, call: 2, count: 3, waitStream: 4, waitTime: 5, width: 6 } as const;

export const LEAF_LAYOUT: Record<TrackContent, { width: number; capacity: number }> = {
  blocks: { width: SPAN.width, capacity: 512 },
  segments: { width: SPAN.width, capacity: 512 },
  levels: { width: SAMPLE.width, capacity: 1024 },
  operations: { width: MARK.width, capacity: 1024 },
};

export const SUMMARY_WIDTH: Record<TrackContent, number> = {
  blocks: CLUSTER.width,
  segments: CLUSTER.width,
  levels: SAMPLE_BUCKET.width,
  operations: MARK.width,
};

/** What a tile covers: its records' times and, for spans, their positions. */
export interface TileBounds {
  start: number;
  end: number;
  low: number;
  high: number;
  /** The number of leaf records. */
  total: number;
}

/** The scale of the spans that never end. */
export const ENDLESS = 16;
/** The scale of the blocks that a reduced copy keeps whole. */
export const KEPT = -1;

/** Spans of like duration share a track, so that one long span does not stretch a tile of brief ones. */
export function scaleOf(duration: number): number {
  let scale = 0;
  for (let limit = 16; duration >= limit && scale < ENDLESS; limit *= 16) scale++;
  return scale;
}

export const shortestOfScale = (scale: number): number => 16 ** scale;
