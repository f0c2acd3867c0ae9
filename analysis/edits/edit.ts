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

/** Before a line runs, a stream waits for all the work that another has been given. */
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

/** The blocks that one line takes from a pool are freed before another line runs. */
export interface FreeEdit {
  type: 'free';
  allocatedAt: Line;
  before: Line;
}

export type Edit = WaitEdit | HoldEdit | FreeEdit;

/** Gives the events that take the place of each one, in order. */
export type Transformer = (event: TraceEvent) => TraceEvent[];

export function streamsOf(edit: Edit): StreamNumber[] {
  if (edit.type === 'free') return [];
  if (edit.type === 'hold') return [edit.stream];
  return edit.stream === null ? [edit.waitsFor] : [edit.stream, edit.waitsFor];
}

export function withStreams(edit: Edit, renumber: (stream: StreamNumber) => StreamNumber): Edit {
  if (edit.type === 'free') return edit;
  if (edit.type === 'hold') return { ...edit, stream: renumber(edit.stream) };
  return { ...edit, stream: edit.stream === null ? null : renumber(edit.stream), waitsFor: renumber(edit.waitsFor) };
}
