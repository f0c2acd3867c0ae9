// Keeps one process's journal, from when it first shares memory or an event that has a key.
import type { Catalog } from '../catalog.ts';
import { isHandWritten } from '../evidence/kernel-origin.ts';
import { type Address, type Sequence, type ShareEvent, type ShareEventEvent, type TraceEvent } from '../events.ts';
import type { Call, PlacedAccess } from '../hazards/placed-access.ts';
import { isHostAccessible } from '../memory/host-accessible.ts';
import { requestedBytes } from '../memory/padding.ts';
import { distance, type Range, RangeMap } from '../memory/range-map.ts';
import { Clock, precedes, type Stamp } from '../ordering/clock.ts';
import type { Cursor, Ordering } from '../ordering/ordering.ts';
import { JournalCalls } from './journal-calls.ts';
import type { JournalAccess, JournalEntry, JournalFact, JournalSummary, Step } from './journal.ts';
import { ticksOf } from './ticks.ts';

interface Mapping extends Range {
  /** Null for memory without a key. */
  id: number | null;
  direction: ShareEvent['direction'];
  /** The address at which offset 0 would lie. */
  origin: Address;
}

type Collective = Extract<JournalFact, { type: 'collective' }>;

/** The wait that the agent makes up as it resumes. */
const END_OF_PAUSE = 'recording paused';
const FIRST_PRUNING = 64;
const NCCL_KERNEL = /^(?:void )?nccl/;
/** A table of pointers can lead to other processes' flags. */
const TAKES_TABLE = /\*(?: const)?\*/;

const stepAt = ({ timeline, tick }: Stamp, clock: Readonly<Clock>): Step => ({ timeline, tick, clock: ticksOf(clock) });

export class JournalWriter {
  readonly #ordering: Ordering;
  readonly #machine: string | undefined;
  readonly #sink: (entry: JournalEntry) => void;
  readonly #calls: JournalCalls;
  readonly #mappings = new RangeMap<Mapping>();
  readonly #eventKeys = new Map<number, string | null>();
  readonly #unkeyed: JournalSummary['unkeyed'] = { export: false, import: false };
  #mappingCount = 0;
  #started = false;
  #sequence: Sequence = 0;
  #toldComplete = new Clock();
  /** Of the work that is being queued. */
  #accesses: JournalAccess[] = [];
  #signals = false;
  #collectives = { count: 0, hash: 0, untold: [] as Collective[], pruneAt: FIRST_PRUNING };

  /** Without a `machine` the source has no sequence numbers, and nothing is written. */
  constructor(catalog: Catalog, ordering: Ordering, machine: string | undefined, sink: (entry: JournalEntry) => void) {
    this.#ordering = ordering;
    this.#machine = machine;
    this.#sink = sink;
    this.#calls = new JournalCalls(catalog, (call) => this.#write({ type: 'call', ...call }));
  }

  beforeCall(sequence: Sequence, event: TraceEvent): void {
    const resumes = event.type === 'host-sync' && event.call === END_OF_PAUSE;
    if (resumes) this.#write({ type: 'silent' });
    this.#sequence = Math.max(sequence, this.#sequence);
    if (!resumes) return;
    this.#write({ type: 'hidden-wait', stamp: null });
    this.#tellComplete();
  }

  afterCall(): void {
    if (this.#started && !this.#toldComplete.covers(this.#ordering.host)) this.#tellComplete();
  }

  /** Returns whether the range is newly compared, so that the work still running in it has to be told. */
  share({ direction, address, size, device, key, offset, sequence }: ShareEvent): boolean {
    if (this.#machine === undefined || size === 0) return false;
    const hasKey = key !== null && sequence !== undefined;
    if (!hasKey && direction === 'export') this.#unkeyed.export = true;
    const known = this.#mappings.startingAt(address)?.id ?? null;
    const id = known ?? (hasKey ? ++this.#mappingCount : null);
    const range = { start: address, end: address + BigInt(size) };
    if (known === null) this.#mappings.overwrite({ ...range, id, direction, origin: address - BigInt(offset) });
    if (!hasKey) return false;
    this.#start();
    this.#write({ type: 'mapping', id: id!, direction, address: address.toString(), device, key, offset });
    return known === null;
  }

  release({ start, end }: Range): void {
    this.#mappings.carve(start, end);
  }

  /** Whether an access can matter to another process. */
  concerns(tenant: Range, { block }: PlacedAccess): boolean {
    if (this.#sequence === 0) return false;
    return isHostAccessible(block) || this.#mappings.overlapping(tenant.start, tenant.end).length > 0;
  }

  /** `pointer` is given where the extent is unknown. */
  access(tenant: Range, access: PlacedAccess, pointer?: Address): void {
    const { block, call, mode, weight, known, watch, proven, rows } = access;
    this.#signals ||=
      isHostAccessible(block) && call.kind === 'kernel' && (!proven || watch !== undefined) && mode !== 'read';
    const [start, end] = [tenant.start + BigInt(access.from), tenant.start + BigInt(access.to)];
    for (const mapping of this.#mappings.overlapping(start, end)) {
      if (mapping.id === null) {
        this.#unkeyed[mapping.direction] = true;
        continue;
      }
      const offsetOf = (address: Address) => distance(mapping.origin, address);
      const shift = offsetOf(tenant.start);
      this.#accesses.push({
        mapping: mapping.id,
        from: Math.max(shift + access.from, offsetOf(mapping.start)),
        to: Math.min(shift + access.to, offsetOf(mapping.end)),
        block: { id: block.id, from: shift, to: shift + requestedBytes(block) },
        pointer: pointer === undefined ? undefined : offsetOf(pointer),
        rows: rows && { ...rows, origin: rows.origin + shift },
        ...{ mode, weight, known, watch, proven },
      });
    }
  }

  /** After the last access of a piece of work. */
  queued(call: Call, stamp: Stamp, clock: Readonly<Clock>): void {
    if (this.#machine === undefined) return;
    if (call.kind === 'collective') this.#collective(call, stepAt(stamp, clock));
    if (this.#started) this.work(call, stamp, clock);
  }

  /** Writes the accesses that were told since the last piece of work. */
  work(call: Call, stamp: Stamp, clock: Readonly<Clock>): void {
    const accesses = this.#accesses;
    const isKernel = call.kind === 'kernel';
    const mayLoop = isKernel && isHandWritten(call);
    const takesTable = mayLoop && TAKES_TABLE.test(call.name);
    const flags = mayLoop ? accesses.filter(({ proven, watch }) => !proven || watch !== undefined).length : 0;
    if (accesses.length > 0) {
      this.#accesses = [];
      const mayPoll = takesTable || flags > 1;
      const id = this.#calls.idOf(call);
      this.#write({ type: 'work', call: id, time: call.time, accesses, mayPoll, ...stepAt(stamp, clock) });
    }
    const { timeline, tick } = stamp;
    if (takesTable || flags > 0 || (isKernel && NCCL_KERNEL.test(call.name))) {
      this.#write({ type: 'hidden-wait', stamp: { timeline, tick } });
    }
    if (this.#signals) this.#write({ type: 'signal', timeline, tick });
    this.#signals = false;
  }

  shareEvent({ direction, event, key }: ShareEventEvent): void {
    this.#eventKeys.set(event, key);
    if (this.#machine === undefined || key === null) return;
    this.#start();
    this.#write({ type: 'event', direction, key });
    // PyTorch records an event before it exports it.
    const recorded = this.#ordering.recorded(event);
    if (recorded) this.record(event, recorded.clock);
  }

  destroyEvent(event: number): void {
    this.#eventKeys.delete(event);
  }

  record(event: number, clock: Readonly<Clock>): void {
    const key = this.#eventKeys.get(event);
    if (key) this.#write({ type: 'record', key, clock: ticksOf(clock) });
  }

  /** The wait becomes a step of its own, so that a clock tells whether it follows it. Null is any unseen signal. */
  wait(event: number | null, cursor: Cursor): void {
    if (!this.#started) return;
    const key = event === null ? null : this.#eventKeys.get(event);
    if (key === undefined) return;
    const stamp = this.#ordering.advance(cursor);
    this.#write(key === null ? { type: 'hidden-wait', stamp } : { type: 'wait', key, ...stepAt(stamp, cursor.clock) });
  }

  hostWait(event: number): void {
    const key = this.#eventKeys.get(event);
    if (key !== undefined)
      this.#write(key === null ? { type: 'hidden-wait', stamp: null } : { type: 'host-wait', key });
  }

  finish(): void {
    const { count, hash } = this.#collectives;
    const collectives = count === 0 ? null : `${count} ${hash}`;
    this.#write({ type: 'silent' });
    this.#write({ type: 'end', machine: this.#machine ?? '', collectives, unkeyed: this.#unkeyed });
  }

  #collective({ name }: Call, step: Step): void {
    const state = this.#collectives;
    // One rank's send is another's receive.
    for (const letter of name.replace('Recv', 'Send'))
      state.hash = (Math.imul(state.hash, 31) + letter.charCodeAt(0)) | 0;
    const collective: Collective = { type: 'collective', ordinal: ++state.count, ...step };
    if (this.#started) return this.#write(collective);
    if (state.untold.push(collective) < state.pruneAt) return;
    const lastComplete = state.untold.findLast((each) => precedes(each, this.#ordering.host));
    state.untold = state.untold.filter((each) => each === lastComplete || !precedes(each, this.#ordering.host));
    state.pruneAt = Math.max(FIRST_PRUNING, 2 * state.untold.length);
  }

  #start(): void {
    if (this.#started) return;
    this.#started = true;
    for (const collective of this.#collectives.untold.splice(0)) this.#write(collective);
    this.#tellComplete();
  }

  #tellComplete(): void {
    this.#toldComplete = this.#ordering.host.copy();
    this.#write({ type: 'complete', clock: ticksOf(this.#toldComplete) });
  }

  #write(fact: JournalFact): void {
    if (this.#started) this.#sink({ ...fact, sequence: this.#sequence });
  }
}
