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
  STEP_KINDS,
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
}

export interface Outcome extends Omit<Prediction, 'conf' | 'limit'> {
  allocatedCurve: Curve;
  axis: ReplayAxis;
  placedAsRecorded: number;
  /** At its first departure from the recorded run, the model had kept more cache (1) or less (-1). */
  departure: -1 | 0 | 1;
}

export function replay(script: Script, scenario: Scenario): Outcome {
  const { blocks, ooms, idBase } = script.history;
  const { growths } = script.cache;
  const held = new Array<Range | null>(blocks.count).fill(null);
  const addresses = new SegmentAddresses(script);
  const allocator = new CachingAllocator(scenario.settings, scenario.limit, (size) => addresses.next(size));
  const allocationsPerPoint = Math.ceil(script.allocations / CURVE_POINTS);
  const outcome: Outcome = {
    allocations: 0,
    peakRequestedBytes: 0,
    peakAllocatedBytes: 0,
    peakReservedBytes: 0,
    finalReservedBytes: 0,
    outOfMemory: null,
    oomsAvoided: 0,
    retries: 0,
    driverAllocations: 0,
    reservedCurve: [],
    allocatedCurve: [],
    axis: { allocationsPerPoint, times: [] },
    placedAsRecorded: 0,
    departure: 0,
  };
  const { reservedCurve, allocatedCurve } = outcome;
  let [requested, allocated, done] = [0, 0, 0];

  const notePeaks = (moreRequested: number, moreAllocated: number) => {
    outcome.peakRequestedBytes = Math.max(outcome.peakRequestedBytes, requested + moreRequested);
    outcome.peakAllocatedBytes = Math.max(outcome.peakAllocatedBytes, allocated + moreAllocated);
    const point = reservedCurve.length - 1;
    if (point < 0) return;
    reservedCurve[point] = Math.max(reservedCurve[point]!, allocator.reserved);
    allocatedCurve[point] = Math.max(allocatedCurve[point]!, allocated + moreAllocated);
  };
  const place = (i: number, restored?: Range): Range | null => {
    const size = blocks.requested[i]!;
    addresses.request = i;
    const block = restored ?? allocator.allocate(size, script.pools.get(blocks.pool[i]!)!, blocks.stream[i]!);
    if (!block) {
      const [time, stackId] = [blocks.allocTime[i]!, blocks.stack[i] ? idBase + blocks.stack[i]! : 0];
      outcome.outOfMemory = { time, requestBytes: size, stackId, allocation: done };
      outcome.departure ||= -1;
      return null;
    }
    notePeaks(size, block.size);
    requested += size;
    allocated += block.size;
    return (held[i] = block);
  };

  const restored = scenario.start === 'recorded' ? restoreLayout(script, allocator) : null;
  for (const i of earlierBlocks(script)) if (!place(i, restored?.get(i))) break;

  for (let s = 0; s < script.steps.length && !outcome.outOfMemory; s++) {
    const kind = script.steps[s]! % STEP_KINDS;
    const i = (script.steps[s]! - kind) / STEP_KINDS;
    if (kind === ALLOCATE) {
      if (done % allocationsPerPoint === 0) {
        outcome.axis.times.push(blocks.allocTime[i]!);
        reservedCurve.push(0);
        allocatedCurve.push(0);
      }
      const obtained = allocator.driverAllocations;
      const block = place(i);
      if (!block) break;
      done++;
      if (block.address === blocks.address[i]) outcome.placedAsRecorded++;
      if (outcome.departure === 0) {
        const [grew, recorded] = [allocator.driverAllocations > obtained, growths.get(i)];
        if (grew && recorded) outcome.departure = Math.sign(allocator.reserved - recorded.reservedAfter) as -1 | 0 | 1;
        else if (grew || recorded) outcome.departure = grew ? -1 : 1;
      }
    } else if (kind === FREE || kind === FREE_DEFERRED) {
      const block = held[i]!;
      held[i] = null;
      allocated -= block.size;
      if (kind === FREE) requested -= blocks.requested[i]!;
      if (kind === FREE || scenario.immediateFrees) allocator.free(block);
      else allocator.defer(block, i);
    } else if (kind === COMPLETE) {
      requested -= blocks.requested[i]!;
      allocator.complete(i);
    } else if (kind === FAILED_REQUEST) {
      // The trace cannot say how long the program would have kept it, so it counts for an instant.
      const { size, pool, stream } = ooms[i]!;
      addresses.request = -1;
      const block = allocator.allocate(size, script.pools.get(pool)!, stream);
      if (!block) continue;
      outcome.oomsAvoided++;
      notePeaks(size, block.size);
      allocator.free(block);
    } else if (kind === EMPTY_CACHE) allocator.emptyCache();
    else if (kind === RETIRE_POOL) allocator.retire(i);
  }

  const { peakReserved: peakReservedBytes, reserved: finalReservedBytes, retries, driverAllocations } = allocator;
  const allocations = done + outcome.oomsAvoided;
  return { ...outcome, allocations, peakReservedBytes, finalReservedBytes, retries, driverAllocations };
}

/** Guesses where the driver would put each segment: where it did for the same request, else below all others. */
class SegmentAddresses {
  request = -1;
  private readonly growths: Script['cache']['growths'];
  private lowest: number;

  constructor({ cache, history }: Script) {
    this.growths = cache.growths;
    this.lowest = history.segments.find((segment) => segment.preexisting)?.address ?? Infinity;
  }

  next(size: number): number {
    const address = this.growths.get(this.request)?.address ?? (this.lowest === Infinity ? 0 : this.lowest - size);
    this.lowest = Math.min(this.lowest, address);
    return address;
  }
}
