import { Catalog } from './catalog.ts';
import { withEdits } from './edits/apply.ts';
import type { Edit } from './edits/edit.ts';
import {
  NO_STACK,
  type DestroyEvent,
  type ProcessInfo,
  type ReleaseEvent,
  type Sequence,
  type Time,
  type TraceEvent,
} from './events.ts';
import { Ledger } from './evidence/ledger.ts';
import { Notes } from './evidence/notes.ts';
import { FindingBook } from './findings/book.ts';
import { sanitizerReport } from './findings/sanitizer.ts';
import { Checker } from './hazards/checker.ts';
import { Lifetimes } from './memory/lifetimes.ts';
import { Ordering } from './ordering/ordering.ts';
import type { AnalysisPreview, AnalysisResult, AnalysisSink, Declaration, Operation } from './records.ts';
import { DriverMemory } from './replay/driver-memory.ts';
import { FootprintJoin } from './replay/footprint-join.ts';
import { Graphs } from './replay/graphs.ts';
import { Streams } from './replay/streams.ts';
import { JournalWriter } from './run/journal-writer.ts';
import type { JournalSink } from './run/journal.ts';

const MOST_REPLAYS = 16;
const MOST_REPLAYED_EVENTS = 1_200_000;
const NO_SINK: AnalysisSink = {
  ignoresAccesses: true,
  declare() {},
  block() {},
  segment() {},
  operation() {},
  levels() {},
};

/** Turns one process's events into blocks, operations, levels and findings, in a single pass. */
export class Analyser {
  readonly #process: ProcessInfo;
  readonly #sink: AnalysisSink;
  readonly #catalog = new Catalog();
  readonly #ordering = new Ordering();
  readonly #book = new FindingBook(this.#catalog);
  readonly #ledger: Ledger;
  readonly #join = new FootprintJoin((event) => this.#apply(event));
  readonly #lifetimes: Lifetimes;
  readonly #checker: Checker;
  readonly #memory: DriverMemory;
  readonly #streams: Streams;
  readonly #graphs: Graphs;
  readonly #notes: Notes;
  readonly #journal: JournalWriter;
  #now: Time = 0;
  #rangesEnd: Time = 0;
  #wasPaused: boolean;
  #sawWork = false;
  #hasEnded = false;

  constructor(process: ProcessInfo, sink: AnalysisSink & JournalSink) {
    const [catalog, ordering] = [this.#catalog, this.#ordering];
    const ledger = (this.#ledger = new Ledger(catalog, process.deep ?? false));
    const notes = new Notes(ledger, sink);
    if (process.sanitizer === 'racecheck') ledger.limit('racecheck-only', NO_STACK);
    else if (process.sanitizer) ledger.incomplete('sanitizer-only');
    else if (!process.sees.accesses) ledger.incomplete('no-accesses');
    const lifetimes = new Lifetimes(process.sees, catalog, sink, {
      movedIn: (tenant) => checker.movedIn(tenant),
      movedOut: (tenant) => checker.movedOut(tenant),
    });
    const journal = (this.#journal = new JournalWriter(catalog, ordering, process.machine, (entry) =>
      sink.journal?.(entry),
    ));
    const { startsMidRun } = process;
    const report = this.#book.add.bind(this.#book);
    const checker = new Checker(
      {
        catalog,
        lifetimes,
        ledger,
        journal,
        host: ordering.host,
        gates: ordering.gates,
        startsMidRun,
        seesAccesses: process.sees.accesses,
      },
      report,
    );
    const operation = (each: Operation): void => {
      this.#book.nextReaders.see(each);
      sink.operation(each);
    };
    const wantsAccesses = (): boolean => !sink.ignoresAccesses || this.#book.nextReaders.isWatching;
    this.#process = process;
    this.#sink = sink;
    this.#lifetimes = lifetimes;
    this.#checker = checker;
    this.#memory = new DriverMemory(lifetimes, ordering, checker);
    this.#streams = new Streams(ordering, checker, { operation, wantsAccesses }, notes, journal);
    this.#graphs = new Graphs({ lifetimes, ordering, checker, memory: this.#memory, notes, journal });
    this.#notes = notes;
    this.#wasPaused = startsMidRun && process.sees.accesses;
  }

  push(event: TraceEvent): void {
    this.#join.push(event);
  }

  #apply(event: TraceEvent): void {
    const { sequence } = event as { sequence?: Sequence };
    if (sequence === undefined) return this.#dispatch(event);
    this.#journal.beforeCall(sequence, event);
    this.#dispatch(event);
    this.#journal.afterCall();
  }

  #dispatch(event: TraceEvent): void {
    switch (event.type) {
      case 'alloc':
        return this.#lifetimes.alloc(event, this.#timeOf(event.time, event.preexisting));
      case 'free':
        return this.#lifetimes.free(event, this.#timeOf(event.time, event.preexisting));
      case 'reusable':
        return this.#lifetimes.reusable(event, this.#tick(event.time));
      case 'work':
        this.#sawWork = true;
        this.#lifetimes.settle();
        return this.#streams.work(event, this.#tick(event.time));
      case 'label':
        return this.#lifetimes.label(event);
      case 'record-stream':
        return this.#lifetimes.recordStream(event);
      case 'segment-add':
        return void this.#lifetimes.addSegment(event, this.#timeOf(event.time, event.preexisting));
      case 'segment-remove':
        return this.#lifetimes.removeSegment(event, this.#tick(event.time));
      case 'totals':
        return this.#lifetimes.meter(event.device).report(this.#tick(event.time), event);
      case 'acquire':
        return this.#memory.acquire(event, this.#timeOf(event.time, event.preexisting));
      case 'array-create':
        return this.#lifetimes.createArray(event, this.#tick(event.time));
      case 'array-destroy':
        return this.#lifetimes.destroyArray(event, this.#tick(event.time));
      case 'gate-open':
        return this.#ordering.openGate(event.gate, event.event);
      case 'footprint':
        return;
      case 'share':
        return this.#checker.shared(event);
      case 'share-event':
        return this.#streams.share(event);
      case 'release':
        return this.#release(event, this.#tick(event.time));
      case 'event-record':
        return this.#streams.record(event, this.#tick(event.time));
      case 'event-wait':
        return this.#streams.wait(event, this.#tick(event.time));
      case 'host-sync':
        return this.#streams.hostSync(event, this.#tick(event.time));
      case 'host-access':
        return this.#checker.hostAccessed(event, this.#tick(event.time));
      case 'host-unwatched':
        return this.#checker.hostUnwatched(event);
      case 'graph-node':
        if (event.action.does === 'work') this.#catalog.capturedStacks.add(event.action.stack);
        return this.#graphs.describeNode(event, this.#tick(event.time));
      case 'graph-exec':
        return this.#graphs.instantiate(event);
      case 'graph-step':
        return this.#graphs.replaceStep(event);
      case 'graph-launch': {
        this.#sawWork = true;
        this.#lifetimes.settle();
        const time = this.#tick(event.time);
        const accesses = this.#graphs.launch(event, time);
        const { stream, stack } = event;
        return this.#streams.list({ kind: 'graph-launch', name: 'graph', stream, stack, accesses }, time);
      }
      case 'destroy':
        return this.#destroy(event);
      case 'sanitizer-report':
        return this.#book.add(sanitizerReport(event));
      case 'note':
        this.#wasPaused ||= event.blindSpot === 'paused';
        return this.#notes.add(event);
      case 'stack':
        return this.#declare(this.#catalog.withoutKernelStub(event));
      default:
        return this.#declare(event);
    }
  }

  /** Changes nothing, so that following a run gives the same result as importing it. */
  preview(): AnalysisPreview {
    const result = this.#result();
    return { ...result, liveBlocks: this.#lifetimes.liveBlocks(), liveSegments: this.#lifetimes.liveSegments() };
  }

  /** Whether a rule has reported anything but advice, since the start or since `forgetHazards`. */
  get hasHazards(): boolean {
    return this.#book.hasHazards;
  }

  /** From now on, findings hold only what happens later, with its own stacks. Order and memory stay known. */
  forgetHazards(): void {
    this.#book.clear();
    this.#checker.harmless.clear();
  }

  #end(): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#join.flush();
    this.#lifetimes.settle();
    this.#ordering.gates.giveUpBefore(this.#ordering.everything);
    this.#checker.finish();
  }

  /** Whether several conflicts may have one cause. No event may follow. */
  needsReplays(): boolean {
    this.#end();
    return this.#book.unordered().size > 1;
  }

  /** Finds which edits cure which conflicts. `events` are the process's first, or all of them. */
  groupByCause(events: readonly TraceEvent[], areAll: boolean): void {
    const replay = (edits: Edit[]): Set<string> => {
      const analyser = new Analyser(this.#process, NO_SINK);
      const emit = withEdits(edits, (event) => analyser.push(event));
      for (const event of events) emit(event);
      analyser.#end();
      return analyser.#book.unordered();
    };
    const mostReplays = Math.min(MOST_REPLAYS, Math.floor(MOST_REPLAYED_EVENTS / events.length));
    this.#book.findCures(areAll ? this.#book.unordered() : replay([]), replay, mostReplays);
  }

  /** The end of a process releases nothing: what is live then stays live. */
  finish(): AnalysisResult {
    this.#end();
    this.#journal.finish();
    if (this.#wasPaused && !this.#sawWork && !this.#process.isStretch) this.#ledger.incomplete('never-started');
    const { liveBlocks, liveSegments, ...result } = this.preview();
    for (const block of liveBlocks) this.#sink.block(block);
    for (const segment of liveSegments) this.#sink.segment(segment);
    this.#notes.addQuestions(result.unseen);
    return result;
  }

  #result(): AnalysisResult {
    return {
      endTime: Math.max(this.#now, this.#rangesEnd),
      devices: this.#lifetimes.totals(),
      findings: this.#checker.harmless.weigh(this.#book.findings(this.#checker.conclusions())),
      unseen: this.#ledger.entries(),
      evidence: this.#ledger.tally(),
    };
  }

  #tick(time: Time): Time {
    return (this.#now = time >= this.#now + 1 ? Math.floor(time) : this.#now + 1);
  }

  #timeOf(time: Time, preexisting?: boolean): Time {
    return preexisting && this.#now === 0 ? 0 : this.#tick(time);
  }

  #declare(event: Declaration): void {
    if (event.type === 'oom') {
      this.#lifetimes.meter(event.device);
      return this.#sink.declare({ ...event, time: this.#tick(event.time) });
    }
    if (event.type === 'holders' || event.type === 'card') {
      // The card is read during a pause too. That must not start the clock ahead of what was already live.
      return this.#sink.declare({ ...event, time: this.#timeOf(event.time, true) });
    }
    if (event.type === 'stream') this.#ordering.addStream(event);
    if (event.type === 'range' || event.type === 'activity') this.#rangesEnd = Math.max(this.#rangesEnd, event.time);
    this.#catalog.declare(event);
    this.#sink.declare(event);
  }

  #release(event: ReleaseEvent, time: Time): void {
    this.#memory.release(event, time);
    if (event.error === null) return;
    const { stream, stack } = event;
    this.#streams.list({ kind: 'failed-release', name: `${event.call}: ${event.error}`, stream, stack }, time);
  }

  #destroy({ what, id }: DestroyEvent): void {
    switch (what) {
      case 'stream':
        this.#catalog.endStream(id, this.#now);
        return this.#ordering.destroyStream(id);
      case 'event':
        return this.#streams.destroyEvent(id);
      case 'context':
        return this.#ordering.destroyContext(id);
      case 'graph-node':
        return this.#graphs.destroyNode(id);
      case 'graph-exec':
        return this.#graphs.destroyExecutable(id);
    }
  }
}
