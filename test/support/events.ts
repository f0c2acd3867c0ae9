// Picks things out of a process's events.
import type { Frame, TraceEvent } from '../../analysis/events.ts';

export function only<T extends TraceEvent['type']>(events: TraceEvent[], ...types: T[]) {
  return events.filter((event): event is Extract<TraceEvent, { type: T }> => types.includes(event.type as T));
}

/** Innermost first. */
export function framesOf(events: TraceEvent[], stack: number): Frame[] {
  const node = only(events, 'stack').find(({ id }) => id === stack);
  return node ? [only(events, 'frame').find(({ id }) => id === node.frame)!, ...framesOf(events, node.parent)] : [];
}

export const notesOf = (events: TraceEvent[]): string[] =>
  only(events, 'note').map(({ kind, text }) => `${kind}: ${text}`);
