import type { StreamId, TraceEvent } from '../events.ts';
import type { Transformer, WaitEdit } from './edit.ts';
import type { Call, Program } from './program.ts';

/** No recording has it, since their ids are positive. */
const OWN_EVENT = -1;

export const streamWait = (waiter: StreamId, other: StreamId, { time, stack }: Call): TraceEvent[] => [
  { type: 'event-record', time, event: OWN_EVENT, scope: { stream: other }, stack },
  { type: 'event-wait', time, event: OWN_EVENT, scope: { stream: waiter }, stack },
];

export function addWait({ before, stream, waitsFor }: WaitEdit, program: Program): Transformer {
  const beginning = program.beginnings(before);

  /** Where the line itself queues the waiter's work, each piece may be another round of a loop. */
  function ownWork(event: TraceEvent): Call | undefined {
    if (event.type !== 'work' && event.type !== 'graph-launch') return undefined;
    const isWaiters = stream === null || event.stream === program.stream(stream);
    return isWaiters && program.blames(event.stack, before) ? event : undefined;
  }

  function wait({ time, stack }: Call): TraceEvent[] {
    const other = program.stream(waitsFor);
    if (other === undefined) return [];
    if (stream === null) return [{ type: 'host-sync', time, scope: { stream: other }, call: 'added wait', stack }];
    const waiter = program.stream(stream);
    return waiter === undefined ? [] : streamWait(waiter, other, { time, stack });
  }

  return (event) => {
    const call = beginning(event) ?? ownWork(event);
    return call ? [...wait(call), event] : [event];
  };
}
