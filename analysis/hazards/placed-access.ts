import type { Grade } from '../evidence/grade.ts';
import type { AdmittedAccess, Weight } from '../evidence/weight.ts';
import type { Access, StackId, Time, Work } from '../events.ts';
import type { Stamp } from '../ordering/clock.ts';
import type { Block, Operation } from '../records.ts';

/** The call behind an access. */
export interface Call extends Pick<Operation, 'name' | 'operator' | 'stream' | 'time' | 'stack' | 'forwardStack'> {
  kind: Work['kind'] | 'release';
  /** It is a copy that need not wait for its stream. */
  runsAhead?: boolean;
  /** All that it accessed was seen. */
  watched?: boolean;
  /** For a node of a running graph, where and when it was captured; `stack` and `time` are then the launch's. */
  captured?: { stack: StackId; time: Time };
}

/** Bytes of a block, counted from its start. */
export interface Span {
  from: number;
  to: number;
}

/** One operation's access to one block, at its place in the order. */
export interface PlacedAccess extends Stamp, Span {
  call: Call;
  block: Block;
  mode: Access['mode'];
  weight: Weight;
  known: Grade;
  watch: AdmittedAccess['watch'];
  /** Every byte of the span, or of its rows, is certainly accessed. */
  proven: boolean;
  /** `origin` is where the first row starts, which is before the block if the copy began in another. */
  rows: { origin: number; width: number; pitch: number } | undefined;
}

export const overlaps = (a: Span, b: Span): boolean => a.from < b.to && b.from < a.to;

export const covers = (outer: Span, inner: Span): boolean => outer.from <= inner.from && inner.to <= outer.to;

export const intersection = (a: Span, b: Span): Span => ({ from: Math.max(a.from, b.from), to: Math.min(a.to, b.to) });

/** The first of an access's rows that ends after an offset. */
export function rowAfter({ from, to, rows }: PlacedAccess, offset: number): Span {
  if (rows === undefined) return { from, to };
  const { origin, width, pitch } = rows;
  const start = origin + pitch * Math.max(0, Math.floor((offset - origin - width) / pitch) + 1);
  return { from: start, to: start + width };
}

export const writes = ({ mode }: Pick<PlacedAccess, 'mode'>): boolean => mode === 'write' || mode === 'read-write';

export const reads = ({ mode }: Pick<PlacedAccess, 'mode'>): boolean => mode === 'read' || mode === 'read-write';

export type Use = Pick<PlacedAccess, 'mode'> & Partial<Pick<PlacedAccess, 'watch' | 'block'>>;

/** Whether two accesses could interfere, were they unordered. */
export const mayConflict = (a: Use, b: Use): boolean =>
  (a.mode !== 'read' || b.mode !== 'read') && (a.watch !== 'atomic' || b.watch !== 'atomic' || a.block !== b.block);

/** Of two candidates for a finding, the one with the better evidence, else the later. */
export function better<T>(best: T | undefined, candidate: T, accessOf: (item: T) => PlacedAccess): T {
  if (best === undefined) return candidate;
  const [held, offered] = [accessOf(best), accessOf(candidate)];
  if (held.weight !== offered.weight) return held.weight > offered.weight ? best : candidate;
  return offered.call.time > held.call.time ? candidate : best;
}

export function verb({ mode }: Pick<PlacedAccess, 'mode'>): string {
  return { read: 'reads', write: 'writes', 'read-write': 'updates', unknown: 'uses' }[mode];
}
