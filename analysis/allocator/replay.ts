// Runs a script through the allocator model.
import type { Range } from './block-pool.ts';
import { CachingAllocator } from './caching-allocator.ts';
import type { Curve, MemoryLimit, Prediction, ReplayAxis } from './predictions.ts';
import {
  ALLOCATE,
  COMPLETE,
  EMPTY_CACHE,
  FAILED_REQUEST,
  FREE,
  FREE_DEFERRED,
  RETIRE_POOL,
  type Script,
  STEP_BITS,
} from './script.ts';
import type { AllocatorSettings } from './settings.ts';
import { earlierBlocks, restoreLayout } from './starting-state.ts';

const CURVE_POINTS = 300;

export interface Scenario {
  settings: AllocatorSettings;
  limit: MemoryLimit | null;
  /** For a history that starts mid-run: keep the recorded layout, or pack the earlier blocks afresh. */
  start: 'recorded' | 'packed';
  /** Pretend that no free waits for another stream. */
  immediateFrees?: boolean;
  /** Pretend that the driver places every segment above the last, to see how much its choice matters. */
  risingAddresses?: boolean;
}

export interface Outcome extends Omit<Prediction, 'conf' | 'limit'> {
  allocatedCurve: Curve;
  axis: ReplayAxis;
  placedAsRecorded: number;
  /** At its first departure from the recorded run, the model had kept more cache (1) or less (-1). */
  departure: -1 | 0 | 1;
}

export function replay(script: Script, scenario: Scenario): Outcome {
  return new Replay(script, scenario).run();
}

class Replay {
  private readonly script: Script;
  private readonly scenario: Scenario;
  private readonly allocator: CachingAllocator;
  private readonly held: (Range | null)[];
  private readonly axis: ReplayAxis;
  private readonly reservedCurve: Curve = [];
  private readonly allocatedCurve: Curve = [];
  private readonly level = { requested: 0, allocated: 0, peakRequested: 0, peakAllocated: 0 };
  private allocations = 0;
  private oomsAvoided = 0;
  private placedAsRecorded = 0;
  private departure: Outcome['departure'] = 0;
  private outOfMemory: Outcome['outOfMemory'] = null;
  /** The block being allocated. */
  private request = -1;
  private lastAddress: number | undefined;

  constructor(script: Script, scenario: Scenario) {
    this.script = script;
    this.scenario = scenario;
    this.allocator = new CachingAllocator(scenario.settings, scenario.limit, (size) => this.nextAddress(size));
    this.held = new Array<Range | null>(script.history.blocks.count).fill(null);
    this.axis = { allocationsPerPoint: Math.ceil(script.allocations / CURVE_POINTS), times: [] };
  }

  run(): Outcome {
    const { script, allocator, level } = this;
    const restored = this.scenario.start === 'recorded' ? restoreLayout(script, allocator) : null;
    for (const i of earlierBlocks(script)) if (!this.place(i, restored?.get(i))) break;
    const { steps } = script;
    for (let s = 0; s < steps.length && !this.outOfMemory; s++) this.step(steps[s]!);
    return {
      allocations: this.allocations + this.oomsAvoided,
      peakRequestedBytes: level.peakRequested,
      peakAllocatedBytes: level.peakAllocated,
      peakReservedBytes: allocator.peakReserved,
      finalReservedBytes: allocator.reserved,
      outOfMemory: this.outOfMemory,
      oomsAvoided: this.oomsAvoided,
      stalls: allocator.stalls,
      retries: allocator.retries,
      driverAllocations: allocator.driverAllocations,
      reservedCurve: this.reservedCurve,
      allocatedCurve: this.allocatedCurve,
      axis: this.axis,
      placedAsRecorded: this.placedAsRecorded,
      departure: this.departure,
    };
  }

  private step(step: number): void {
    const subject = step >>> STEP_BITS;
    const kind = step - (subject << STEP_BITS);
    if (kind === ALLOCATE) this.allocate(subject);
    else if (kind === FREE || kind === FREE_DEFERRED) this.free(subject, kind === FREE_DEFERRED);
    else if (kind === COMPLETE) {
      this.level.requested -= this.script.history.blocks.requested[subject]!;
      this.allocator.complete(subject);
    } else if (kind === FAILED_REQUEST) this.retryFailure(subject);
    else if (kind === EMPTY_CACHE) this.allocator.emptyCache();
    else if (kind === RETIRE_POOL) this.allocator.retire(subject);
  }

  private allocate(i: number): void {
    const { allocator, script } = this;
    const { blocks } = script.history;
    if (this.allocations % this.axis.allocationsPerPoint === 0) {
      this.axis.times.push(blocks.allocTime[i]!);
      this.reservedCurve.push(0);
      this.allocatedCurve.push(0);
    }
    const obtained = allocator.driverAllocations;
    const block = this.place(i);
    if (!block) return;
    this.allocations++;
    const asRecorded = block.address === blocks.address[i];
    if (asRecorded) this.placedAsRecorded++;
    const grew = allocator.driverAllocations > obtained;
    if (this.departure !== 0 || (asRecorded && !grew)) return;
    const recorded = script.cache.growths.get(i);
    if (grew && recorded) this.departure = Math.sign(allocator.reserved - recorded.reservedAfter) as -1 | 0 | 1;
    else if (grew || recorded) this.departure = grew ? -1 : 1;
  }

  private place(i: number, restored?: Range): Range | null {
    const { blocks, idBase } = this.script.history;
    const size = blocks.requested[i]!;
    this.request = i;
    const block = restored ?? this.allocator.allocate(size, this.script.pools.get(blocks.pool[i]!)!, blocks.stream[i]!);
    if (!block) {
      const stackId = blocks.stack[i]! && idBase + blocks.stack[i]!;
      this.outOfMemory = { time: blocks.allocTime[i]!, requestBytes: size, stackId, allocation: this.allocations };
      this.departure ||= -1;
      return null;
    }
    this.raise(size, block.size);
    return (this.held[i] = block);
  }

  private free(i: number, deferred: boolean): void {
    const block = this.held[i]!;
    this.held[i] = null;
    this.level.allocated -= block.size;
    if (!deferred) this.level.requested -= this.script.history.blocks.requested[i]!;
    if (deferred && !this.scenario.immediateFrees) this.allocator.defer(block, i);
    else this.allocator.free(block);
  }

  /** The trace cannot say how long the program would have kept the block, so it counts for an instant. */
  private retryFailure(index: number): void {
    const { size, pool, stream } = this.script.history.ooms[index]!;
    this.request = -1;
    const block = this.allocator.allocate(size, this.script.pools.get(pool)!, stream);
    if (!block) return;
    this.oomsAvoided++;
    this.raise(size, block.size);
    this.raise(-size, -block.size);
    this.allocator.free(block);
  }

  private raise(requested: number, allocated: number): void {
    const { level, reservedCurve, allocatedCurve } = this;
    if ((level.requested += requested) > level.peakRequested) level.peakRequested = level.requested;
    if ((level.allocated += allocated) > level.peakAllocated) level.peakAllocated = level.allocated;
    const point = reservedCurve.length - 1;
    if (point < 0) return;
    if (this.allocator.reserved > reservedCurve[point]!) reservedCurve[point] = this.allocator.reserved;
    if (level.allocated > allocatedCurve[point]!) allocatedCurve[point] = level.allocated;
  }

  /** Guesses where the driver would put a segment: where it did for the same request, else below all others. */
  private nextAddress(size: number): number {
    const { cache, history, settings } = this.script;
    if (this.scenario.risingAddresses) return (this.lastAddress = (this.lastAddress ?? 0) + size);
    // The addresses of mapped pages say nothing about where whole segments go.
    const comparable = settings.expandableSegments === this.scenario.settings.expandableSegments;
    const lowest = this.lastAddress ?? history.segments[0]!.address;
    const address = (comparable ? cache.growths.get(this.request)?.address : undefined) ?? lowest - size;
    this.lastAddress = Math.min(lowest, address);
    return address;
  }
}
