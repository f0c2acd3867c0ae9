import type { Coverage, Time, TotalsEvent } from '../events.ts';
import type { AnalysisSink, DeviceTotals, Levels, Peak } from '../records.ts';

type Level = keyof Levels;
const REPORTABLE = ['requested', 'allocated', 'reserved'] as const;

const noPeak = (): Peak => ({ bytes: 0, time: 0 });

function raise(peak: Peak, bytes: number, time: Time): void {
  if (bytes <= peak.bytes) return;
  peak.bytes = bytes;
  peak.time = time;
}

/** Keeps the memory levels of one device, and their peaks. */
export class Meter {
  readonly #device: number;
  readonly #sink: AnalysisSink;
  readonly #seesReserved: boolean;
  readonly #levels: Levels = { requested: 0, allocated: 0, pendingFree: 0, reserved: 0, outOfPool: 0 };
  readonly #peaks: Record<Level, Peak> = {
    requested: noPeak(),
    allocated: noPeak(),
    pendingFree: noPeak(),
    reserved: noPeak(),
    outOfPool: noPeak(),
  };
  readonly #known: Record<Level, boolean>;
  /** Levels that the source states itself, and that blocks therefore leave alone. */
  readonly #reported = { requested: false, allocated: false, reserved: false };
  #allocations = 0;
  #allocatedEver = 0;
  #pooled = false;
  /** What was outside pools after the last change. It is a peak only if it lasts: a pool may claim it at the same moment. */
  readonly #outside = noPeak();

  constructor(device: number, sees: Coverage, sink: AnalysisSink) {
    this.#device = device;
    this.#sink = sink;
    this.#seesReserved = sees.reservedSizes;
    this.#known = {
      requested: sees.requestedSizes,
      allocated: sees.allocatedSizes,
      pendingFree: false,
      reserved: false,
      outOfPool: sees.accesses,
    };
  }

  /** Memory straight from the driver. */
  changeDirect(time: Time, bytes: number, allocations: number): void {
    const levels = this.#levels;
    if (this.#pooled) {
      levels.outOfPool += bytes;
    } else {
      this.#allocations += allocations;
      this.#known.reserved = this.#seesReserved;
      levels.requested = levels.allocated = levels.reserved += bytes;
    }
    this.#publish(time);
  }

  changeReserved(time: Time, bytes: number): void {
    if (!this.#pooled) this.#startPooling();
    if (this.#reported.reserved) return;
    this.#known.reserved = this.#seesReserved;
    this.#levels.reserved += bytes;
    this.#publish(time);
  }

  allocate(time: Time, requested: number | null, size: number, preexisting: boolean): void {
    if (!this.#pooled) this.#startPooling();
    if (!preexisting) this.#allocations++;
    if (requested === null) this.#known.requested = this.#reported.requested;
    this.changeBlocks(time, requested ?? size, size, 0);
  }

  changeBlocks(time: Time, requested: number, allocated: number, pendingFree: number): void {
    const levels = this.#levels;
    if (!this.#reported.requested) levels.requested += requested;
    if (!this.#reported.allocated) levels.allocated += allocated;
    levels.pendingFree += pendingFree;
    this.#publish(time);
  }

  report(time: Time, totals: TotalsEvent): void {
    this.#pooled = true;
    this.#allocations += totals.anonymousAllocations;
    this.#allocatedEver = Math.max(this.#allocatedEver, totals.allocatedEver ?? 0);
    for (const level of REPORTABLE) {
      const bytes = totals[level];
      if (bytes === null) continue;
      if (!this.#reported[level]) this.#peaks[level] = noPeak();
      this.#reported[level] = this.#known[level] = true;
      this.#levels[level] = bytes;
    }
    this.#publish(time);
  }

  totals(): DeviceTotals {
    const peak = (level: Level, known = this.#known[level]): Peak | null => (known ? { ...this.#peaks[level] } : null);
    const outOfPool = peak('outOfPool', this.#known.outOfPool && this.#pooled);
    if (outOfPool) raise(outOfPool, this.#outside.bytes, this.#outside.time);
    return {
      device: this.#device,
      allocations: this.#allocations,
      pooled: this.#pooled,
      peaks: {
        requested: peak('requested'),
        allocated: peak('allocated'),
        pendingFree: peak('pendingFree', this.#peaks.pendingFree.bytes > 0),
        reserved: peak('reserved'),
        outOfPool,
        ...(this.#allocatedEver > this.#peaks.allocated.bytes && { allocatedEver: this.#allocatedEver }),
      },
    };
  }

  /** From its first pool on, a device's figures are the pools', so that they match the framework's counters. */
  #startPooling(): void {
    this.#pooled = true;
    this.#allocations = 0;
    this.#levels.outOfPool = this.#levels.reserved;
    for (const level of REPORTABLE) {
      this.#levels[level] = 0;
      this.#peaks[level] = noPeak();
    }
  }

  #publish(time: Time): void {
    const levels = this.#levels;
    const peaks = this.#peaks;
    raise(peaks.requested, levels.requested, time);
    raise(peaks.allocated, levels.allocated, time);
    raise(peaks.pendingFree, levels.pendingFree, time);
    raise(peaks.reserved, levels.reserved, time);
    const outside = this.#outside;
    if (time > outside.time) raise(peaks.outOfPool, outside.bytes, outside.time);
    outside.bytes = levels.outOfPool;
    outside.time = time;
    this.#sink.levels(this.#device, time, levels);
  }
}
