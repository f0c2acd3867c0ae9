// Profilers log an allocator's calls out of order, from some point mid-run, often with the level after each.
import {
  type ActivityEvent,
  type Address,
  type Allocator,
  type Emit,
  NO_STACK,
  type Registration,
  type StackId,
} from '../../analysis/events.ts';
import type { Input } from '../format.ts';
import { asTime } from './syntax/numbers.ts';

export interface LoggedAllocator {
  device: number;
  allocator: Allocator;
  name: string;
  registration: Registration;
}

/** Times are in the source's own unit. */
export interface MemoryCall {
  does: 'alloc' | 'free' | 'oom' | 'level';
  time: number;
  by: LoggedAllocator;
  address: Address | null;
  size: number | null;
  requestedSize: number | null;
  /** The allocator's bytes in use after the call. Where null, sizes are summed from zero. */
  level: number | null;
  reserved: number | null;
  /** The highest `level` so far, counting from before the log. */
  levelEver?: number;
  stack: StackId;
  label?: string;
}

export interface LoggedRange {
  name: string;
  start: number;
  end: number;
  thread: number | null;
}

export type LoggedActivity = Omit<ActivityEvent, 'type'>;

export interface LogMeaning {
  nanosecondsPerTick: number;
  /** Which figures the calls' levels are. */
  levelIs: readonly ('requested' | 'allocated')[];
}

const CALLS_BETWEEN_PAUSES = 10_000;

class AllocatorState {
  readonly by: LoggedAllocator;
  readonly pool: number;
  /** Its own and the other allocators' states on the same device. */
  readonly siblings: AllocatorState[];
  readonly seen = new Set<Address>();
  level = 0;
  levelEver: number | undefined;
  reserved: number | null = null;

  constructor(by: LoggedAllocator, pool: number, siblings: AllocatorState[]) {
    this.by = by;
    this.pool = pool;
    this.siblings = siblings;
    siblings.push(this);
  }
}

const change = ({ does, size }: MemoryCall) => (does === 'alloc' ? (size ?? 0) : does === 'free' ? -(size ?? 0) : 0);

export class MemoryLog {
  /** The source's time that becomes 0. */
  readonly origin: number;
  /** Whether memory was in use before the first call that no later free accounts for. */
  readonly hasUnseenMemory: boolean;
  private readonly calls: MemoryCall[];
  private readonly ranges: LoggedRange[];
  private readonly activities: LoggedActivity[];
  private readonly meaning: LogMeaning;
  private readonly states = new Map<LoggedAllocator, AllocatorState>();
  /** Frees of blocks that predate the log. */
  private readonly earlier: MemoryCall[] = [];

  /** Takes at least one call. Calls of one allocator share one `by`. */
  constructor(calls: MemoryCall[], ranges: LoggedRange[], meaning: LogMeaning, activities: LoggedActivity[] = []) {
    this.calls = calls.sort((a, b) => a.time - b.time);
    this.ranges = ranges.filter(({ start, end }) => start <= end).sort((a, b) => a.end - b.end);
    this.meaning = meaning;
    this.activities = activities.filter(({ start, time }) => start <= time);
    this.origin = [...this.ranges, ...this.activities].reduce(
      (first, { start }) => Math.min(first, start),
      calls[0]!.time,
    );

    const byDevice = new Map<number, AllocatorState[]>();
    let unseen = 0;
    for (const call of calls) {
      let state = this.states.get(call.by);
      if (!state) {
        const siblings = byDevice.get(call.by.device) ?? [];
        byDevice.set(call.by.device, siblings);
        this.states.set(call.by, (state = new AllocatorState(call.by, this.states.size + 1, siblings)));
        // The curve starts no higher than a level that the source states.
        state.level = call.level === null ? 0 : Math.max(0, call.level - Math.max(0, change(call)));
        state.reserved = call.does === 'alloc' ? null : call.reserved;
        unseen += call.level === null ? 0 : call.level - change(call);
      }
      if (call.address === null || state.seen.has(call.address)) continue;
      state.seen.add(call.address);
      if (call.does === 'free' && call.size !== null) this.earlier.push(call);
    }
    this.hasUnseenMemory = this.earlier.reduce((left, call) => left - call.size!, unseen) !== 0;
  }

  async replay(input: Input, emit: Emit): Promise<void> {
    const { calls, ranges } = this;
    for (const { by, pool } of this.states.values()) {
      emit({ type: 'pool', id: pool, allocator: by.allocator, name: by.name, graphPrivate: false });
    }
    for (const call of this.earlier) this.emitAlloc(emit, { ...call, stack: NO_STACK, label: undefined }, 0, true);
    for (const state of this.states.values()) if (state === state.siblings[0]) this.emitTotals(emit, state, 0, 0);

    let nextRange = 0;
    const emitRangesBefore = (time: number) => {
      for (let range; (range = ranges[nextRange]) && range.end < time; nextRange++) {
        const { name, thread } = range;
        emit({ type: 'range', start: this.since(range.start), time: this.since(range.end), name, thread });
      }
    };
    for (const [index, call] of calls.entries()) {
      emitRangesBefore(call.time);
      this.emitCall(emit, call);
      if (index % CALLS_BETWEEN_PAUSES === 0) await input.replayed(index / calls.length);
    }
    emitRangesBefore(Infinity);
    for (const { start, time, queuedAt, ...what } of this.activities) {
      const times = {
        start: this.since(start),
        time: this.since(time),
        queuedAt: queuedAt === null ? null : this.since(queuedAt),
      };
      emit({ type: 'activity', ...what, ...times });
    }
  }

  private emitCall(emit: Emit, call: MemoryCall): void {
    const { does, address, stack } = call;
    const { device } = call.by;
    const state = this.states.get(call.by)!;
    const time = this.since(call.time);
    const described = address !== null && (call.size ?? call.requestedSize) !== null;
    if (does === 'alloc' && described) this.emitAlloc(emit, call, time, false);
    if (does === 'free' && address !== null) emit({ type: 'free', time, address, device, reusable: true, stack });
    state.level = call.level ?? state.level + change(call);
    state.reserved = call.reserved ?? state.reserved;
    state.levelEver = call.levelEver;
    this.emitTotals(emit, state, time, does === 'alloc' && !described ? 1 : 0);
    if (does === 'oom') {
      // Blocks from before the log are missing, so only the allocator's own levels are whole.
      const { level, reserved } = call;
      const cachedBytes = level === null || reserved === null ? undefined : Math.max(0, reserved - level);
      emit({
        type: 'oom',
        time,
        device,
        size: call.size ?? 0,
        deviceFreeBytes: null,
        pool: state.pool,
        stream: null,
        stack,
        stated: level === null ? undefined : { liveBytes: level, cachedBytes },
      });
    }
  }

  private emitAlloc(emit: Emit, call: MemoryCall, time: number, preexisting: boolean): void {
    const { address, requestedSize, size, stack, label } = call;
    const { device, registration } = call.by;
    const { pool } = this.states.get(call.by)!;
    emit({
      type: 'alloc',
      time,
      address,
      requestedSize,
      size,
      device,
      pool,
      stream: null,
      stack,
      registration,
      label,
      preexisting,
    });
  }

  private emitTotals(
    emit: Emit,
    { by, siblings, levelEver }: AllocatorState,
    time: number,
    anonymousAllocations: number,
  ): void {
    let level = 0;
    let reserved: number | null = null;
    for (const sibling of siblings) {
      level += Math.max(0, sibling.level);
      if (sibling.reserved !== null) reserved = (reserved ?? 0) + sibling.reserved;
    }
    const { levelIs } = this.meaning;
    const requested = levelIs.includes('requested') ? level : null;
    const allocated = levelIs.includes('allocated') ? level : null;
    emit({
      type: 'totals',
      time,
      device: by.device,
      requested,
      allocated,
      reserved,
      anonymousAllocations,
      allocatedEver: levelEver,
    });
  }

  private since(time: number): number {
    return asTime((time - this.origin) * this.meaning.nanosecondsPerTick);
  }
}

/** Hands out one object for each allocator, as `MemoryLog` needs. */
export class AllocatorTable {
  private readonly known = new Map<string, LoggedAllocator>();

  get(by: LoggedAllocator): LoggedAllocator {
    const key = `${by.device} ${by.name}`;
    if (!this.known.has(key)) this.known.set(key, by);
    return this.known.get(key)!;
  }
}
