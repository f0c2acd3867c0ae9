// CUDA's happens-before relation, kept as vector clocks.
import type { StreamEvent, StreamId, SyncScope, Time } from '../events.ts';
import { Clock, join, joinStamp, type Stamp } from './clock.ts';
import { Gates } from './gates.ts';

/** Beyond this many timelines, a gate no longer begins a new one. */
const MOST_TIMELINES_FOR_GATES = 1024;

/** A place where work is queued: the end of a stream, or a node of a running graph. */
export interface Cursor {
  clock: Clock;
  /** The timeline that it last extended. */
  timeline: number;
}

interface Stream extends Cursor {
  flavor: StreamEvent['flavor'];
  context: Context;
  isBusy: boolean;
}

interface Context {
  id: number;
  device: number;
  /** The work of its streams, destroyed or not, but for what the `busy` ones have added since. */
  queued: Clock;
  busy: Set<Stream>;
  /** What all of its streams were told to wait for. */
  floor: Clock;
  legacy: Clock;
  /** Blocking streams with work that the legacy stream has yet to wait for. */
  blockers: Set<Stream>;
  /** For a green context, the primary one. */
  parent?: Context;
}

export interface Snapshot {
  clock: Clock;
  stream: StreamId | null;
  time: Time;
}

/**
 * A timeline is any chain of ordered operations, not a stream: an operation extends a timeline whose
 * end it already follows. Clocks are therefore as wide as the program is concurrent, however many
 * streams and graph branches it has created.
 */
export class Ordering {
  /** What the host knows to be complete. There is one for the process, since its locks are invisible. */
  readonly host = new Clock();
  readonly gates = new Gates();
  /** The last tick of each timeline. */
  readonly #ends: number[] = [];
  /** The same as a clock, but for the timeline of the latest operation. */
  readonly #settledEnds = new Clock();
  #latest: Stamp = { timeline: 0, tick: 0 };
  readonly #streams = new Map<StreamId, Stream>();
  readonly #contexts = new Map<number, Context>();
  readonly #events = new Map<number, Snapshot>();
  /** When an event was last recorded, and the same as of the host's last wait. */
  #lastRecord: Time = -1;
  #lastRecordBeforeHostWait: Time = -1;

  addStream(event: Pick<StreamEvent, 'id' | 'device' | 'context' | 'parentContext' | 'flavor'>): void {
    const context = this.#context(event.context);
    context.device = event.device;
    if (event.parentContext !== undefined && event.parentContext !== event.context) {
      context.parent = this.#context(event.parentContext);
    }
    const clock = event.flavor === 'legacy' ? context.legacy : new Clock();
    const stream = { clock, timeline: 0, flavor: event.flavor, context, isBusy: false };
    this.#streams.set(event.id, stream);
  }

  /** Takes a stream to where its next operation starts. */
  enqueue(id: StreamId): Cursor {
    const stream = this.#stream(id);
    const { context, clock, flavor } = stream;
    if (!stream.isBusy) context.busy.add(stream);
    stream.isBusy = true;
    join(clock, this.host);
    join(clock, context.floor);
    if (context.parent !== undefined) join(clock, context.parent.floor);
    if (flavor === 'legacy') {
      this.#catchUpLegacy(context);
    } else if (flavor !== 'non-blocking') {
      join(clock, context.legacy);
      context.blockers.add(stream);
    }
    return stream;
  }

  /** Adds an operation at a cursor. */
  advance(cursor: Cursor): Stamp {
    const ends = this.#ends;
    const { clock } = cursor;
    let { timeline } = cursor;
    if (clock.at(timeline) !== ends[timeline]) {
      timeline = clock.firstLevelWith(this.everything);
      if (timeline < 0) timeline = ends.length;
    }
    return this.#extend(timeline, cursor);
  }

  /**
   * A stream waits for a signal that may yet be queued. What lies behind the wait goes on another timeline, since a
   * block's history keeps only the last of a timeline's equal accesses.
   */
  addGate(id: number, stream: StreamId): void {
    const cursor = this.enqueue(stream);
    const idle = this.host.firstLevelWith(this.everything);
    const timeline = idle < 0 ? this.#ends.length : idle;
    this.gates.add(id, timeline < MOST_TIMELINES_FOR_GATES ? this.#extend(timeline, cursor) : this.advance(cursor));
  }

  openGate(id: number, event: number): void {
    const signal = this.#events.get(event);
    if (signal !== undefined) this.gates.open(id, signal.clock, this.#clocks());
  }

  *#clocks(): Iterable<Clock> {
    for (const { clock } of this.#streams.values()) yield clock;
    for (const { clock } of this.#events.values()) yield clock;
    for (const { queued, floor } of this.#contexts.values()) yield* [queued, floor];
  }

  #extend(timeline: number, cursor: Cursor): Stamp {
    const ends = this.#ends;
    const { clock } = cursor;
    if (timeline !== this.#latest.timeline) joinStamp(this.#settledEnds, this.#latest);
    const stamp = (this.#latest = { timeline, tick: (ends[timeline] = (ends[timeline] ?? 0) + 1) });
    joinStamp(clock, stamp);
    cursor.timeline = timeline;
    if (this.gates.any) this.gates.place(stamp, clock);
    return stamp;
  }

  /** Orders an operation with other contexts' legacy streams in both directions, as a peer copy is. */
  serialise(cursor: Cursor, contextIds: readonly number[]): void {
    for (const id of contextIds) {
      const context = this.#context(id);
      this.#catchUpLegacy(context);
      join(cursor.clock, context.legacy);
      join(context.legacy, cursor.clock);
    }
  }

  /** All the work queued so far in a stream or a context. */
  snapshot(scope: SyncScope): Clock {
    if ('stream' in scope) return this.enqueue(scope.stream).clock.copy();
    const context = this.#context(scope.context);
    const queued = this.#gather(context);
    for (const green of this.#contexts.values()) if (green.parent === context) join(queued, this.#gather(green));
    return queued.copy();
  }

  #gather({ queued, busy, floor, legacy, parent }: Context): Clock {
    for (const part of [this.host, floor, legacy, parent?.floor]) join(queued, part);
    for (const stream of busy) {
      join(queued, stream.clock);
      stream.isBusy = false;
    }
    busy.clear();
    return queued;
  }

  /** What the host knows after synchronising. That queues nothing, so a blocking stream does not wait for the legacy one. */
  drained(scope: SyncScope): Clock {
    const stream = 'stream' in scope ? this.#stream(scope.stream) : undefined;
    if (stream === undefined || stream.flavor === 'legacy') return this.snapshot(scope);
    const clock = stream.clock.copy();
    join(clock, stream.context.floor);
    join(clock, stream.context.parent?.floor);
    return clock;
  }

  record(event: number, snapshot: Snapshot): void {
    this.#events.set(event, snapshot);
    this.#lastRecord = snapshot.time;
  }

  /** A record has no tick, so on an idle stream the host's clock covers it before it has run. */
  mayHaveBeenAwaited({ clock, time }: Snapshot): boolean {
    return time <= this.#lastRecordBeforeHostWait && this.host.covers(clock);
  }

  recorded(event: number): Snapshot | undefined {
    return this.#events.get(event);
  }

  /** All the work queued so far anywhere: the only safe guess at what an unseen signal follows. */
  get everything(): Readonly<Clock> {
    joinStamp(this.#settledEnds, this.#latest);
    return this.#settledEnds;
  }

  wait(scope: SyncScope, clock: Readonly<Clock> | undefined): void {
    join('stream' in scope ? this.enqueue(scope.stream).clock : this.#context(scope.context).floor, clock);
  }

  hostWait(clock: Readonly<Clock>): void {
    join(this.host, clock);
    this.#lastRecordBeforeHostWait = this.#lastRecord;
    if (this.gates.any) this.gates.giveUpBefore(this.host);
  }

  contextsOn(device: number): number[] {
    return [...this.#contexts.values()].filter((context) => context.device === device).map((context) => context.id);
  }

  /** Destroying a green context does not wait for it. */
  destroyContext(id: number): void {
    const context = this.#contexts.get(id);
    if (context?.parent !== undefined) join(context.parent.queued, this.#gather(context));
    this.#contexts.delete(id);
  }

  destroyEvent(event: number): void {
    this.#events.delete(event);
  }

  /** Destroying a stream does not wait for it. */
  destroyStream(id: StreamId): void {
    const stream = this.#streams.get(id);
    if (stream === undefined) return;
    join(stream.context.queued, stream.clock);
    stream.context.busy.delete(stream);
    this.#streams.delete(id);
  }

  #catchUpLegacy(context: Context): void {
    if (context.blockers.size === 0) return;
    for (const blocker of context.blockers) join(context.legacy, blocker.clock);
    context.blockers.clear();
  }

  #stream(id: StreamId): Stream {
    const stream = this.#streams.get(id);
    if (stream !== undefined) return stream;
    this.addStream({ id, device: 0, context: 0, flavor: 'unknown' });
    return this.#stream(id);
  }

  #context(id: number): Context {
    let context = this.#contexts.get(id);
    if (context === undefined) {
      const [queued, floor, legacy] = [new Clock(), new Clock(), new Clock()];
      context = { id, device: 0, queued, busy: new Set(), floor, legacy, blockers: new Set() };
      this.#contexts.set(id, context);
    }
    return context;
  }
}
