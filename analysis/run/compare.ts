// Finds races between the processes of a run, in one pass over their journals.
import type { Span } from '../hazards/placed-access.ts';
import { Collectives } from './collectives.ts';
import { countWhile } from './count-while.ts';
import { HiddenWaits } from './hidden-waits.ts';
import type { Journal, JournalCall, JournalEntry } from './journal.ts';
import type { Run, Sharer } from './links.ts';
import { isBefore, RunOrder } from './run-order.ts';
import { RunningAccesses } from './running-accesses.ts';
import { type RunAccess, type RunVerdict, type RunWork, Verdicts } from './verdicts.ts';

interface Process extends Sharer {
  index: number;
  calls: Map<number, JournalCall>;
  mappings: Map<number, RunAccess['mapped']>;
  /** By memory. Reads are kept apart, since they need not be compared with each other. */
  running: Map<string, Record<'reads' | 'others', RunningAccesses<RunAccess>>>;
  hiddenWaits: HiddenWaits;
  collectiveWaits: HiddenWaits;
  collectives: number;
  /** By timeline. */
  lastSignal: Map<number, number>;
  isSilent: boolean;
}

interface Rival {
  access: RunAccess;
  bytes: Span | 'unknown';
}

function* inSequence(processes: Process[], journals: readonly Journal[]): Generator<[Process, JournalEntry]> {
  const readers = processes.map((process) => {
    const entries = journals[process.index]![Symbol.iterator]();
    return { process, entries, next: entries.next() };
  });
  for (;;) {
    let first: (typeof readers)[number] | undefined;
    for (const reader of readers) {
      if (!reader.next.done && (!first || reader.next.value.sequence < first.next.value.sequence)) first = reader;
    }
    if (first === undefined) return;
    yield [first.process, first.next.value];
    first.next = first.entries.next();
  }
}

/** A proven conflict says more than a possible one, and a wait for a timeline's later access covers its earlier. */
function outranks(rival: Rival, held: Rival | undefined): boolean {
  if (held === undefined) return true;
  if ((rival.bytes === 'unknown') !== (held.bytes === 'unknown')) return held.bytes === 'unknown';
  if (rival.access.weight !== held.access.weight) return rival.access.weight > held.access.weight;
  return rival.access.work.tick > held.access.work.tick;
}

class Comparison {
  readonly verdicts = new Verdicts();
  readonly processes: Process[];
  readonly #contested: Set<string>;
  readonly #order = new RunOrder();
  readonly #collectives: Collectives;

  constructor(run: Run, journals: readonly Journal[]) {
    this.#contested = run.contested;
    this.#collectives = new Collectives(run, journals);
    this.processes = [...run.sharers].map(([index, sharer]) => ({
      ...sharer,
      ...{ index, calls: new Map(), mappings: new Map(), running: new Map(), lastSignal: new Map() },
      ...{ hiddenWaits: new HiddenWaits(index), collectiveWaits: new HiddenWaits(index) },
      ...{ collectives: 0, isSilent: false },
    }));
  }

  take(process: Process, entry: JournalEntry): void {
    const { index, hiddenWaits } = process;
    switch (entry.type) {
      case 'call':
        return void process.calls.set(entry.id, entry);
      case 'mapping': {
        const origin = BigInt(entry.address) - BigInt(entry.offset);
        const mapped = { isExported: entry.direction === 'export', origin, device: entry.device };
        return void process.mappings.set(entry.id, mapped);
      }
      case 'work':
        return this.#work(process, entry);
      case 'collective':
        process.collectives = entry.ordinal;
        return process.collectiveWaits.add(entry);
      case 'record':
        if (process.events.has(entry.key)) this.#order.record(index, entry.key, entry.clock);
        return;
      case 'wait':
        return process.events.has(entry.key) ? this.#order.wait(index, entry.key, entry) : hiddenWaits.add(entry);
      case 'host-wait':
        if (!process.events.has(entry.key)) return hiddenWaits.hostWaited(entry.sequence);
        this.#order.hostWait(entry.key);
        return this.#completed(entry.sequence);
      case 'hidden-wait':
        return entry.stamp ? hiddenWaits.add(entry.stamp) : hiddenWaits.hostWaited(entry.sequence);
      case 'signal':
        return void process.lastSignal.set(entry.timeline, entry.tick);
      case 'complete':
        process.isSilent = false;
        this.#order.hostKnows(index, entry.clock);
        return this.#completed(entry.sequence);
      case 'silent':
        process.isSilent = true;
    }
  }

  #completed(sequence: number): void {
    for (const { index, hiddenWaits, collectiveWaits } of this.processes) {
      for (const waits of [hiddenWaits, collectiveWaits])
        waits.complete(this.#order.complete.get(index) ?? [], sequence);
    }
  }

  #work(process: Process, entry: Extract<JournalEntry, { type: 'work' }>): void {
    const { timeline, tick, sequence, time, mayPoll } = entry;
    let work: RunWork | undefined;
    for (const told of entry.accesses) {
      const memory = process.memories.get(told.mapping);
      if (memory === undefined || !this.#contested.has(memory)) continue;
      work ??= {
        ...{ process: process.index, timeline, tick, sequence, time, mayPoll, collectives: process.collectives },
        call: process.calls.get(entry.call)!,
        follows: this.#order.follows(process.index, entry.clock),
      };
      const access = { ...told, work, mapped: process.mappings.get(told.mapping)! };
      for (const other of this.processes) if (other !== process) this.#compare(other, memory, access);
      this.#keep(process, memory, access);
    }
  }

  #keep({ running }: Process, memory: string, access: RunAccess): void {
    const isComplete = ({ work }: RunAccess) => isBefore(work, this.#order.complete);
    if (!running.has(memory)) {
      running.set(memory, { reads: new RunningAccesses(isComplete), others: new RunningAccesses(isComplete) });
    }
    const { work, from, to, block, pointer, mode, weight, proven, watch, rows } = access;
    const bytes = [from, to, block.from, block.to, pointer, rows?.origin, rows?.width, rows?.pitch];
    const kind = [work.call.id, work.timeline, mode, weight, proven, watch, ...bytes].join();
    const kept = running.get(memory)![mode === 'read' ? 'reads' : 'others'];
    // A collective in between can put the newer one after work that the older one races with.
    kept.add(access, kind, (last) => last.work.collectives === work.collectives);
  }

  #compare(other: Process, memory: string, later: RunAccess): void {
    const running = other.running.get(memory);
    if (running === undefined) return;
    const rivals = new Map<number, Rival>();
    for (const kept of later.mode === 'read' ? [running.others] : [running.others, running.reads]) {
      for (const series of kept.overlapping(later)) {
        const access = series[countWhile(series, ({ work }) => !this.#collectives.orders(later.work, work)) - 1];
        if (access === undefined || isBefore(access.work, later.work.follows)) continue;
        if (this.#collectives.orders(access.work, later.work)) continue;
        const bytes = this.verdicts.conflictOf(access, later);
        if (bytes === 'none') continue;
        const rival: Rival = { access, bytes: this.#mayBeOrdered(other, access, later) ? 'unknown' : bytes };
        if (outranks(rival, rivals.get(access.work.timeline))) rivals.set(access.work.timeline, rival);
      }
    }
    for (const { access, bytes } of rivals.values()) {
      if (bytes === 'unknown') this.verdicts.leaveOpen(access, later);
      else this.verdicts.race(access, later, bytes);
    }
  }

  /** Whether something that the logs do not show could order them. */
  #mayBeOrdered(owner: Process, earlier: RunAccess, later: RunAccess): boolean {
    const [a, b] = [earlier.work, later.work];
    const isDeclared = [earlier, later].every(({ proven, watch }) => proven && !watch);
    const mayHaveSignalled = !isDeclared && (owner.lastSignal.get(a.timeline) ?? 0) >= a.tick;
    return owner.isSilent || mayHaveSignalled || this.#mayWait(b, a) || this.#mayWait(a, b);
  }

  #mayWait(waiter: RunWork, awaited: RunWork): boolean {
    const hidesWait = ({ index, hiddenWaits, collectiveWaits }: Process): boolean =>
      hiddenWaits.mayOrder(awaited, waiter) ||
      (this.#collectives.mayHideOrder(index, awaited.process) && collectiveWaits.mayOrder(awaited, waiter));
    return waiter.mayPoll || this.processes.some((process) => process.index !== awaited.process && hidesWait(process));
  }
}

/** Processes are named by their index in `journals`. */
export function compareRun(run: Run, journals: readonly Journal[]): RunVerdict {
  if (run.contested.size === 0) return new Verdicts().result();
  const comparison = new Comparison(run, journals);
  for (const [process, entry] of inSequence(comparison.processes, journals)) comparison.take(process, entry);
  return comparison.verdicts.result();
}
