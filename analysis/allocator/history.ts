// One device's allocations from start to end, in columns, since there may be millions.
import type { Allocator, Coverage, Frame, StatedMemory } from '../events.ts';

/** Ids of stacks, streams, pools and labels are 0 for none. Times are Infinity for never. */
export interface BlockColumns {
  /** Blocks are in order of allocation, those from before the trace first. */
  count: number;
  preexisting: number;
  id: Float64Array;
  /** Moved, like the segments', to where a number holds it exactly. Negative for none. */
  address: Float64Array;
  /** The rounded size where the source lacks the request. */
  requested: Float64Array;
  size: Float64Array;
  allocTime: Float64Array;
  freeTime: Float64Array;
  reusableTime: Float64Array;
  stack: Int32Array;
  label: Int32Array;
  stream: Int32Array;
  pool: Int32Array;
  /** For a block whose reuse waited for another stream, the `record_stream` call; -1 for any other block. */
  heldBy: Int32Array;
}

export interface RecordedSegment {
  address: number;
  hexAddress: string;
  size: number;
  pool: number;
  stream: number;
  expandable: boolean;
  preexisting: boolean;
  /** The remainder of a range that was partly given up. */
  continued: boolean;
  addTime: number;
  addStack: number;
  removeTime: number;
  removeStack: number;
}

export interface RecordedOom {
  time: number;
  size: number;
  deviceFreeBytes: number | null;
  pool: number;
  stream: number;
  stack: number;
  stated?: StatedMemory;
}

export interface DeviceHistory<F extends Frame = Frame> {
  blocks: BlockColumns;
  segments: RecordedSegment[];
  ooms: RecordedOom[];
  pools: Map<number, { allocator: Allocator; graphPrivate: boolean }>;
  /** Innermost first. */
  frames(stack: number): F[];
  labels: string[];
  /** Added to an id above, it gives the id in the whole trace. */
  idBase: number;
  conf: string;
  totalBytes: number | null;
  sees: Coverage;
  /** Whether pools were in use, so that blocks straight from the driver are in no level but `outOfPool`. */
  pooled: boolean;
}

export function emptyColumns(count: number): BlockColumns {
  const floats = () => new Float64Array(count);
  const ids = () => new Int32Array(count);
  return {
    count,
    preexisting: 0,
    id: floats(),
    address: floats(),
    requested: floats(),
    size: floats(),
    allocTime: floats(),
    freeTime: floats(),
    reusableTime: floats(),
    stack: ids(),
    label: ids(),
    stream: ids(),
    pool: ids(),
    heldBy: ids(),
  };
}

export function firstRows(columns: BlockColumns, count: number): BlockColumns {
  const cut = Object.entries(columns).map(([name, column]) => [name, column.subarray?.(0, count) ?? column]);
  return { ...Object.fromEntries(cut), count };
}

/** The first index below `length` at which `reached`, which stays true from there on, holds; else `length`. */
export function firstIndex(length: number, reached: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (reached(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The indexes that pass `keep`, in order of `times`. */
export function inTimeOrder(times: Float64Array, keep: (index: number) => boolean): Int32Array {
  const indexes: number[] = [];
  for (let i = 0; i < times.length; i++) if (times[i] !== Infinity && keep(i)) indexes.push(i);
  // Lifetimes leave long sorted runs, which an array's merge sort exploits and a typed array's does not.
  return Int32Array.from(indexes.sort((a, b) => times[a]! - times[b]!));
}
