// Changes to a program, as data. Applied to a recording's events, they show what the changed program would do.
import type { TraceEvent } from '../events.ts';

export interface Line {
  file: string;
  line: number;
  /** Set for several lines that run as one. */
  lastLine?: number;
}

/** A process's streams are numbered from 1, in the order in which it declares them. */
export type StreamNumber = number;

/** Before a line runs, a stream waits for all the work that another has been given. Not inside a graph. */
export interface WaitEdit {
  type: 'wait';
  before: Line;
  /** Null for the host. */
  stream: StreamNumber | null;
  waitsFor: StreamNumber;
}

/** A line's blocks are not reused until a stream is done with them, as with `record_stream`. */
export interface HoldEdit {
  type: 'hold';
  allocatedAt: Line;
  /** Only the blocks that this line's work accesses, or its backward pass's. */
  usedAt?: Line;
  stream: StreamNumber;
}

export type Edit = WaitEdit | HoldEdit;

/** Gives the events that take the place of each one, in order. */
export type Transformer = (event: TraceEvent) => TraceEvent[];
