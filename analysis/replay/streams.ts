import {
  type EventRecordEvent,
  type EventWaitEvent,
  type HostSyncEvent,
  NO_STACK,
  type ShareEventEvent,
  type StackId,
  type StreamId,
  type Time,
  type WorkEvent,
} from '../events.ts';
import type { Notes } from '../evidence/notes.ts';
import type { Checker } from '../hazards/checker.ts';
import type { Execution } from '../hazards/rule.ts';
import { Clock, join } from '../ordering/clock.ts';
import type { Ordering, Snapshot } from '../ordering/ordering.ts';
import type { AnalysisSink, BlockAccess, Operation } from '../records.ts';
import type { JournalWriter } from '../run/journal-writer.ts';
import { blockAccessOf, oncePerBlock } from './block-accesses.ts';

const MOST_LISTED_RUNS = 16;

const UNSEEN_SIGNAL =
  'A stream waited for a signal from outside the trace, such as another process. It was taken to follow all earlier work, so races across that wait were not checked.';

const HOST_WAITED =
  "The host waited for another process's event. It was taken to follow all the work that this process's shared events do.";

interface OperationSink extends Pick<AnalysisSink, 'operation'> {
  wantsAccesses(): boolean;
}

interface CallFacts {
  kind: Operation['kind'];
  name: string;
  stream: StreamId | null;
  stack: StackId;
  waitedFor?: Snapshot;
  accesses?: BlockAccess[];
}

const streamOf = (scope: HostSyncEvent['scope']): StreamId | null => ('stream' in scope ? scope.stream : null);

/** Replays what was queued on streams and what waited for it, and yields each call as an operation. */
export class Streams {
  readonly #ordering: Ordering;
  readonly #checker: Checker;
  readonly #sink: OperationSink;
  readonly #notes: Notes;
  readonly #journal: JournalWriter;
  /** Those that another process may record. */
  readonly #sharedEvents = new Map<number, ShareEventEvent['direction']>();
  /** The work that other processes can wait for, through those. */
  readonly #published = new Clock();
  #nextOperation = 1;

  constructor(ordering: Ordering, checker: Checker, sink: OperationSink, notes: Notes, journal: JournalWriter) {
    this.#ordering = ordering;
    this.#checker = checker;
    this.#sink = sink;
    this.#notes = notes;
    this.#journal = journal;
  }

  work(event: WorkEvent, time: Time): void {
    const ordering = this.#ordering;
    const { kind, name, operator, stream, stack, forwardStack, peerContexts } = event;
    const queue = ordering.enqueue(stream);
    const runsAhead = kind === 'copy' && event.startsEarly === true;
    const cursor = runsAhead ? { clock: ordering.host.copy(), timeline: 0 } : queue;
    if (peerContexts) ordering.serialise(cursor, peerContexts);
    if (event.hostWaits === 'earlier-work') ordering.hostWait(cursor.clock);
    const footprint = event.footprints?.[0];
    const call = { kind, name, operator, stream, time, stack, forwardStack, watched: footprint?.complete, runsAhead };
    const execution: Execution = { call, stamp: ordering.advance(cursor), clock: cursor.clock, accesses: [] };
    this.#checker.checkWork(execution, event, footprint);
    const accessed = this.#sink.wantsAccesses() ? execution.accesses.map(blockAccessOf) : [];
    const accesses = accessed.length > MOST_LISTED_RUNS && footprint ? oncePerBlock(accessed) : accessed;
    if (peerContexts) ordering.serialise(cursor, peerContexts);
    if (runsAhead) join(queue.clock, cursor.clock);
    if (event.hostWaits === 'completion') ordering.hostWait(cursor.clock);
    const id = this.#nextOperation++;
    this.#sink.operation({ id, time, kind, stream, name, operator, stack, forwardStack, waitsFor: null, accesses });
  }

  share(share: ShareEventEvent): void {
    this.#sharedEvents.set(share.event, share.direction);
    join(this.#published, this.#ordering.recorded(share.event)?.clock);
    this.#journal.shareEvent(share);
  }

  destroyEvent(event: number): void {
    this.#sharedEvents.delete(event);
    this.#journal.destroyEvent(event);
    this.#ordering.destroyEvent(event);
  }

  record({ event, scope, stack }: EventRecordEvent, time: Time): void {
    const stream = streamOf(scope);
    const clock = this.#ordering.snapshot(scope);
    this.#ordering.record(event, { clock, stream, time });
    if (this.#sharedEvents.has(event)) join(this.#published, clock);
    this.#journal.record(event, clock);
    this.list({ kind: 'event-record', name: 'record event', stream, stack }, time);
  }

  wait({ event, scope, stack, gate }: EventWaitEvent, time: Time): void {
    const waitedFor = event === null ? undefined : this.#ordering.recorded(event);
    this.#ordering.wait(scope, waitedFor?.clock);
    if (event === null || this.#sharedEvents.has(event)) this.#waitForOutside(event, scope, stack);
    if (event === null) this.#checker.waitingUnseen(streamOf(scope));
    // A write that was over before the wait was queued may have been undone since, by a kernel or the host.
    const mayAwaitLaterSignal = waitedFor === undefined || this.#ordering.mayHaveBeenAwaited(waitedFor);
    if (gate !== undefined && 'stream' in scope && mayAwaitLaterSignal) this.#ordering.addGate(gate, scope.stream);
    this.list({ kind: 'event-wait', name: 'wait for event', stream: streamOf(scope), stack, waitedFor }, time);
  }

  /** What another process signals may follow any of this one's work. */
  #waitForOutside(event: number | null, scope: EventWaitEvent['scope'], stack: StackId): void {
    const ordering = this.#ordering;
    const cursor = { clock: ordering.snapshot(scope), timeline: 0 };
    const assumes = event === null || !cursor.clock.covers(ordering.everything);
    if (assumes) this.#notes.notChecked('outside-signal', UNSEEN_SIGNAL, stack);
    if (!cursor.clock.covers(ordering.everything)) ordering.gates.assumeAll();
    join(cursor.clock, ordering.everything);
    this.#journal.wait(event, cursor);
    ordering.wait(scope, cursor.clock);
  }

  #hostWaitForShared(event: number, stack: StackId): void {
    const ordering = this.#ordering;
    this.#journal.hostWait(event);
    const isOwn = this.#sharedEvents.get(event) === 'export' && ordering.recorded(event) !== undefined;
    if (isOwn || ordering.host.covers(this.#published)) return;
    this.#notes.notChecked('outside-signal', HOST_WAITED, stack);
    this.#checker.hostWaiting(stack);
    ordering.hostWait(this.#published);
  }

  hostSync(event: HostSyncEvent, time: Time): void {
    const { scope, call, stack } = event;
    if ('event' in scope && this.#sharedEvents.has(scope.event)) this.#hostWaitForShared(scope.event, stack);
    const waitedFor =
      'event' in scope
        ? this.#ordering.recorded(scope.event)
        : { clock: this.#ordering.drained(scope), stream: streamOf(scope), time };
    if (waitedFor === undefined) return;
    this.#checker.hostWaiting(stack);
    this.#checker.hostBlocked(event, time);
    this.#ordering.hostWait(waitedFor.clock);
    this.list({ kind: 'host-sync', name: call, stream: waitedFor.stream, stack, waitedFor }, time);
  }

  /** Yields a call that is not a single piece of work. */
  list({ kind, name, stream, stack, waitedFor, accesses = [] }: CallFacts, time: Time): void {
    const id = this.#nextOperation++;
    const waitsFor = waitedFor && waitedFor.stream !== null ? { stream: waitedFor.stream, time: waitedFor.time } : null;
    const forwardStack = NO_STACK;
    this.#sink.operation({ id, time, kind, stream, name, operator: null, stack, forwardStack, waitsFor, accesses });
  }
}
