// Happens-before as an explicit graph, straight from CUDA's rules. Slow, and meant to be checked by eye.
import type { StreamEvent, TraceEvent } from '../../analysis/events.ts';

type Step = number | string;

export class ReferenceOrder {
  /** For each step, the steps directly before it. A step is an event's index, or `launch.node` inside a graph. */
  #before = new Map<Step, Step[]>();

  constructor(events: TraceEvent[]) {
    const streams = new Map<number, StreamEvent>();
    const queued: { index: number; stream: StreamEvent }[] = [];
    const contextWaits: { index: number; context: number }[] = [];
    const lastRecord = new Map<number, number>();
    const graphs = new Map();
    const seenByHost: number[] = [];

    const serialised = (a: StreamEvent, b: StreamEvent) =>
      a === b ||
      (a.context === b.context &&
        [a, b].some(({ flavor }) => flavor === 'legacy') &&
        [a, b].every(({ flavor }) => flavor !== 'non-blocking'));

    const place = (index: number, scope, follows = serialised) => {
      const stream = streams.get(scope.stream);
      const context = stream?.context ?? scope.context;
      const earlier = queued.filter((step) =>
        stream ? follows(step.stream, stream) : step.stream.context === context,
      );
      const waits = contextWaits.filter((wait) => wait.context === context);
      this.#before.set(index, [...seenByHost, ...[...earlier, ...waits].map((step) => step.index)]);
      if (stream) queued.push({ index, stream });
    };
    const recordOf = (event: number) => (lastRecord.has(event) ? [lastRecord.get(event)] : []);

    events.forEach((event, index) => {
      if (event.type === 'stream') {
        streams.set(event.id, event);
      } else if (event.type === 'work') {
        place(index, event);
        if (event.hostWaits === 'completion') seenByHost.push(index);
        if (event.hostWaits === 'earlier-work') seenByHost.push(...this.#before.get(index));
      } else if (event.type === 'graph-exec') {
        graphs.set(event.exec, { steps: event.steps, launches: [] });
      } else if (event.type === 'graph-launch') {
        const { steps, launches } = graphs.get(event.exec);
        place(index, event);
        const start = [...this.#before.get(index), ...launches];
        steps.forEach(({ after }, node) => {
          this.#before.set(`${index}.${node}`, [...start, ...after.map((earlier) => `${index}.${earlier}`)]);
          this.#before.get(index).push(`${index}.${node}`);
        });
        launches.push(index);
      } else if (event.type === 'event-record') {
        place(index, event.scope);
        lastRecord.set(event.event, index);
      } else if (event.type === 'event-wait' && 'stream' in event.scope) {
        place(index, event.scope);
        this.#before.get(index).push(...recordOf(event.event));
      } else if (event.type === 'event-wait') {
        this.#before.set(index, recordOf(event.event));
        contextWaits.push({ index, context: event.scope.context });
      } else if (event.type === 'host-sync' && 'event' in event.scope) {
        seenByHost.push(...recordOf(event.scope.event));
      } else if (event.type === 'host-sync') {
        place(index, event.scope, (a, b) => (b.flavor === 'legacy' ? serialised(a, b) : a === b));
        seenByHost.push(index);
      }
    });
  }

  /** Every step that happens before one. */
  ancestors(index: Step): Set<Step> {
    const found = new Set(this.#before.get(index));
    for (const step of found) for (const earlier of this.#before.get(step)) found.add(earlier);
    return found;
  }
}
