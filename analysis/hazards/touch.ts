import type { Access, StackId, Time } from '../events.ts';
import type { Stamp } from '../ordering/clock.ts';
import type { Operation } from '../records.ts';

/** The call behind an access. */
export interface Call extends Pick<Operation, 'name' | 'operator' | 'stream' | 'time' | 'stack' | 'forwardStack'> {
  /** For a node of a running graph, where and when it was captured; `stack` and `time` are then the launch's. */
  captured?: { stack: StackId; time: Time };
}

/** Bytes of a block, counted from its start. */
export interface Span {
  from: number;
  to: number;
}

/** One operation's access to one block. */
export interface Touch extends Stamp, Span {
  call: Call;
  mode: Access['mode'];
  /** The pointer is certainly an operand, not a leftover in a struct. */
  firm: boolean;
  /** Every byte of the span, or of its rows, is certainly touched. */
  proven: boolean;
  rows: Access['rows'];
}

export const overlaps = (a: Span, b: Span): boolean => a.from < b.to && b.from < a.to;

export const covers = (outer: Span, inner: Span): boolean => outer.from <= inner.from && inner.to <= outer.to;

export const writes = ({ mode }: Pick<Touch, 'mode'>): boolean => mode === 'write' || mode === 'read-write';

/** Whether two touches could interfere, were they unordered. */
export const mayConflict = (a: Touch, b: Touch): boolean => a.mode !== 'read' || b.mode !== 'read';

/** Of two candidates for a finding, the one with the better evidence, else the later. */
export function better<T>(best: T | undefined, candidate: T, touchOf: (item: T) => Touch): T {
  if (best === undefined) return candidate;
  const [held, offered] = [touchOf(best), touchOf(candidate)];
  if (held.firm !== offered.firm) return held.firm ? best : candidate;
  return offered.call.time > held.call.time ? candidate : best;
}

export function verb({ mode }: Pick<Touch, 'mode'>): string {
  return { read: 'reads', write: 'writes', 'read-write': 'updates', unknown: 'uses' }[mode];
}
