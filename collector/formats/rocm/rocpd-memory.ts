// Joins the runtime's allocations and frees with the HIP calls inside which they happened.
import { type Address, type Emit, HOST, NO_STACK, type Time } from '../../../analysis/events.ts';
import { type HipCall, type Made, mismatch } from './hip-calls.ts';
import type { MemoryRow } from './rocpd-tables.ts';

/** Happens at `at`, which `run` is told as a time of the trace. */
export interface Step {
  at: number;
  run(time: Time): void;
}

interface Live extends Made {
  device: number;
}

/** One thread's calls do not overlap, so each row lies in the last that began before it, or in none. */
function rowsInside(calls: HipCall[], rows: MemoryRow[]): Map<HipCall, MemoryRow[]> {
  const inside = new Map(calls.map((call) => [call, [] as MemoryRow[]]));
  const current = new Map<unknown, HipCall>();
  for (const span of [...calls, ...rows].sort((a, b) => a.start - b.start)) {
    const call = current.get(span.thread);
    if ('name' in span) current.set(span.thread, span);
    else if (call && span.end <= call.end) inside.get(call)!.push(span);
  }
  return inside;
}

export class RocpdMemory {
  readonly hasVirtualMemory: boolean;
  readonly largestScratch: number;
  private readonly rows: MemoryRow[];
  private readonly calls: HipCall[];
  private readonly live = new Map<Address, Live>();
  /** Virtual memory has only a handle, so each piece is given a place above every real address. */
  private readonly places = new Map<Address, Address>();
  private nextPlace = 1n << 63n;

  constructor(rows: MemoryRow[], calls: HipCall[]) {
    this.rows = rows.filter(
      ({ type, level, address }) => (type === 'ALLOC' || type === 'FREE') && level !== 'SCRATCH' && address !== 0n,
    );
    this.calls = calls;
    this.hasVirtualMemory = this.rows.some(({ level }) => level === 'VIRTUAL');
    this.largestScratch = rows.reduce(
      (most, { level, size }) => (level === 'SCRATCH' ? Math.max(most, size) : most),
      0,
    );
  }

  get hasAllocations(): boolean {
    return this.rows.some(({ type }) => type === 'ALLOC');
  }

  steps(emit: Emit): Step[] {
    const steps: Step[] = [];
    const callOf = new Map<MemoryRow, HipCall>();
    for (const [call, rows] of rowsInside(this.calls, this.rows)) {
      const own = rows.findLast((row) => isOwn(call, row));
      if (own) callOf.set(own, call);
      if (call.releases) steps.push({ at: call.start, run: (time) => this.attempt(emit, call, own, time) });
      if (call.makes === 'host-registered')
        steps.push({ at: call.end, run: (time) => this.register(emit, call, time) });
    }
    for (const row of this.rows) {
      // Timed so that one thread's reuse of an address never precedes another's free.
      const at = row.type === 'FREE' ? row.start : row.end;
      steps.push({ at, run: (time) => this.replay(emit, row, callOf.get(row), time) });
    }
    return steps;
  }

  private replay(emit: Emit, row: MemoryRow, call: HipCall | undefined, time: Time): void {
    const { address, size, device } = row;
    if (row.level === 'VIRTUAL') {
      this.release(emit, this.places.get(address) ?? 0n, undefined, time);
      if (row.type === 'FREE') return;
      this.places.set(address, this.nextPlace);
      this.acquire(emit, { address: this.nextPlace, size, device: device!, registration: 'virtual', call }, time);
      this.nextPlace = BigInt.asUintN(64, this.nextPlace + BigInt(size));
    } else if (row.type === 'FREE') {
      this.release(emit, address, call, time);
    } else {
      const registration = call?.makes ?? (device === HOST ? 'host-allocated' : 'device');
      this.acquire(emit, { address, size, device: device!, registration, call }, time);
    }
  }

  /** Registering memory that is pinned already fails. */
  private register(emit: Emit, call: HipCall, time: Time): void {
    const { address, size } = call;
    if (!address || !size || this.live.has(address)) return;
    this.acquire(emit, { address, size, device: HOST, registration: 'host-registered', call }, time);
  }

  private attempt(emit: Emit, call: HipCall, freed: MemoryRow | undefined, time: Time): void {
    const made = this.live.get(call.address ?? freed?.address ?? 0n);
    // Without its argument, a free of device memory may only be one that the runtime had put off.
    if (!made || (call.address === null && made.registration !== 'host-allocated')) return;
    const report = mismatch(made, call, freed !== undefined);
    if (report) emit(report);
    else if (made.registration === 'host-registered') this.release(emit, made.address, call, time);
  }

  private acquire(emit: Emit, made: Live, time: Time): void {
    this.release(emit, made.address, undefined, time);
    this.live.set(made.address, made);
    emit({ type: 'acquire', time, ...made, call: made.call?.name ?? 'allocation', stream: null, stack: NO_STACK });
  }

  private release(emit: Emit, address: Address, call: HipCall | undefined, time: Time): void {
    const made = this.live.get(address);
    if (!made) return;
    this.live.delete(address);
    const how = { method: call?.releases ?? 'free', call: call?.name ?? 'release', error: null };
    const context = Math.max(made.device, 0);
    emit({ type: 'release', time, address, size: null, ...how, context, stream: null, stack: NO_STACK });
  }
}

/** A call also allocates and frees what the runtime itself needs, above all the first call, which sets it up. */
function isOwn({ makes, address, size }: HipCall, row: MemoryRow): boolean {
  if (row.level === 'VIRTUAL' || makes === 'host-registered') return false;
  if (!makes) return row.type === 'FREE' && (address ?? row.address) === row.address;
  const isInPlace = makes === 'managed' || (makes === 'host-allocated') === (row.device === HOST);
  return row.type === 'ALLOC' && isInPlace && row.size >= (size ?? 0) && size !== 0;
}
