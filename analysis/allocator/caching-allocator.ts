// A model of PyTorch's caching allocator on one device, after the behaviour of c10/cuda/CUDACachingAllocator.cpp.
import { sumOf } from '../sum.ts';
import { BlockPool, type Range, type SizeClass } from './block-pool.ts';
import type { MemoryLimit } from './predictions.ts';
import { carvedSize, roundSize, roundUp, segmentSize, SMALL_REQUEST_LIMIT, SMALL_SEGMENT_SIZE } from './rounding.ts';
import type { AllocatorSettings } from './settings.ts';

/** The pool of every request outside a graph capture or a `MemPool`. */
export const DEFAULT_POOL = 0;

export class CachingAllocator {
  reserved = 0;
  peakReserved = 0;
  stalls = 0;
  retries = 0;
  driverAllocations = 0;
  private readonly settings: AllocatorSettings;
  private readonly limit: MemoryLimit | null;
  private readonly addressFor: (size: number) => number;
  private readonly pools = new Map<number, Map<number, [large: BlockPool, small: BlockPool]>>();
  private readonly sizeClasses = new Map<number, [large: SizeClass, small: SizeClass]>();
  /** The idle ranges of graphs that are gone. Those and the default pool's may be released. */
  private readonly retiredIdle: Range[] = [];
  /** In each expandable segment, a range at or below its unmapped end. */
  private readonly adoptedUpTo = new Map<BlockPool, Range>();
  /** Freed blocks that wait for another stream, by the caller's ticket. */
  private readonly pending = new Map<number, Range>();

  /** `addressFor` places a new segment. Addresses only decide between free ranges of equal size. */
  constructor(settings: AllocatorSettings, limit: MemoryLimit | null, addressFor: (size: number) => number) {
    this.settings = settings;
    this.limit = limit;
    this.addressFor = addressFor;
  }

  /** Null when out of memory. */
  allocate(requested: number, poolId: number, stream: number): Range | null {
    const size = roundSize(requested, this.settings);
    const pool = this.poolFor(poolId, stream, size <= SMALL_REQUEST_LIMIT);
    pool.sizeClass.searches++;
    const range = this.bestFit(pool, size) ?? this.obtain(pool, size);
    if (!range) return null;
    return pool.take(range, carvedSize(size, range.size, pool.small || pool.pageSize > 0, this.settings));
  }

  free(block: Range): void {
    block.pool.release(block);
  }

  /** Keeps a freed block from reuse until `complete`, or until a release of the cache waits for it. */
  defer(block: Range, ticket: number): void {
    this.pending.set(ticket, block);
  }

  complete(ticket: number): void {
    const block = this.pending.get(ticket);
    if (!block) return;
    this.pending.delete(ticket);
    this.free(block);
  }

  retire(poolId: number): void {
    for (const sizeClass of this.sizeClassesOf(poolId)) {
      if (poolId === DEFAULT_POOL || sizeClass.idle === this.retiredIdle) return;
      for (const range of sizeClass.idle) range.idleIndex = this.retiredIdle.push(range) - 1;
      sizeClass.idle = this.retiredIdle;
    }
  }

  emptyCache(): void {
    for (const ticket of this.pending.keys()) this.complete(ticket);
    for (const idle of [...this.sizeClassesOf(DEFAULT_POOL).map(({ idle }) => idle), this.retiredIdle]) {
      for (let range; (range = idle.at(-1));) {
        if (range.pool.pageSize) this.reserved -= range.pool.unmap(range);
        else this.releaseSegment(range);
      }
    }
  }

  /** Takes over a range that was reserved before the trace began. Give those of one pool in address order. */
  adopt(address: number, size: number, poolId: number, stream: number, small: boolean): Range {
    const pool = this.poolFor(poolId, stream, small);
    this.reserve(size);
    if (!pool.pageSize) return pool.addSegment(address, size);
    let tail = this.adoptedUpTo.get(pool) ?? pool.addressSpace(() => address);
    while (tail.next) tail = tail.next;
    const range = pool.map(address > tail.address ? tail.cut(address - tail.address) : tail, size);
    this.adoptedUpTo.set(pool, range);
    return range;
  }

  private poolFor(id: number, stream: number, small: boolean): BlockPool {
    let streams = this.pools.get(id);
    if (!streams) this.pools.set(id, (streams = new Map()));
    let pair = streams.get(stream);
    if (!pair) {
      const { expandableSegments, largeSegmentSize } = this.settings;
      const create = (index: 0 | 1, pageSize: number) =>
        new BlockPool(id, index === 1, expandableSegments ? pageSize : 0, this.sizeClassesOf(id)[index]);
      streams.set(stream, (pair = [create(0, largeSegmentSize), create(1, SMALL_SEGMENT_SIZE)]));
    }
    return pair[small ? 1 : 0];
  }

  private sizeClassesOf(id: number): [large: SizeClass, small: SizeClass] {
    const create = (): SizeClass => ({ searches: 0, idle: [] });
    if (!this.sizeClasses.has(id)) this.sizeClasses.set(id, [create(), create()]);
    return this.sizeClasses.get(id)!;
  }

  private bestFit(pool: BlockPool, size: number): Range | null {
    let range = pool.smallestFree(size);
    if (!range) return null;
    // A range that borders unmapped pages counts as large as it could grow.
    while (range.next?.state === 'unmapped') {
      const next = pool.free.after(range);
      if (!next || reach(next) >= reach(range)) break;
      range = next;
    }
    const { maxSplitSize, maxNonSplitRounding } = this.settings;
    return range.size < (size < maxSplitSize ? maxSplitSize : size + maxNonSplitRounding) ? range : null;
  }

  /** Gets memory from the driver, giving back ever more of the cache until that succeeds. */
  private obtain(pool: BlockPool, size: number): Range | null {
    const before = this.reserved;
    this.collectGarbage();
    let stalled = this.reserved < before;
    let range = this.grow(pool, size);
    if (!range) {
      stalled = true;
      if (this.releaseOversized(pool, size)) range = this.grow(pool, size);
    }
    // A capture must not wait for the device, so it cannot release the cache.
    if (!range && pool.id === DEFAULT_POOL) {
      this.emptyCache();
      this.retries++;
      range = this.grow(pool, size);
    }
    if (stalled) this.stalls++;
    return range;
  }

  private grow(pool: BlockPool, size: number): Range | null {
    const wanted = segmentSize(size, this.settings);
    // The process's limit is checked against a whole segment, even where fewer pages would do.
    if ((this.limit?.kind === 'process' || !pool.pageSize) && this.exceedsLimit(wanted)) return null;
    if (pool.pageSize) return this.expand(pool, size);
    this.reserve(wanted);
    this.driverAllocations++;
    return pool.addSegment(this.addressFor(wanted), wanted);
  }

  /** Maps pages at the lowest place where free and unmapped ranges together have room. */
  private expand(pool: BlockPool, size: number): Range | null {
    pool.addressSpace(() => this.addressFor(pool.pageSize));
    let range = pool.lowestRoom(size);
    if (!range) return null;
    while (range.state === 'unmapped' || range.size < size) {
      const [gap, missing]: [Range, number] =
        range.state === 'unmapped' ? [range, size] : [range.next!, size - range.size];
      const pages = Math.min(roundUp(missing, pool.pageSize), gap.size);
      if (this.limit?.kind === 'card' && this.exceedsLimit(pages)) return null;
      this.reserve(pages);
      this.driverAllocations++;
      range = pool.map(gap, pages);
    }
    return range;
  }

  /** Above the threshold, releases idle large segments of more than average age until back under it. */
  private collectGarbage(): void {
    const share = this.settings.garbageCollectionThreshold;
    if (!share || this.settings.expandableSegments || this.limit?.kind !== 'process') return;
    const threshold = Math.floor(share * this.limit.bytes);
    if (this.reserved <= threshold) return;
    const age = (range: Range) => range.pool.sizeClass.searches - range.freeSince;
    let idle = [...this.sizeClassesOf(DEFAULT_POOL)[0].idle];
    while (idle.length > 0 && this.reserved > threshold) {
      const average = sumOf(idle, age) / idle.length;
      for (const range of idle) if (age(range) >= average) this.releaseSegment(range);
      idle = idle.filter((range) => age(range) < average);
    }
  }

  /** Releases just enough unsplittable segments for the request: the smallest that covers it, else the largest few. */
  private releaseOversized(pool: BlockPool, size: number): boolean {
    const { maxSplitSize } = this.settings;
    const wanted = Math.max(size, maxSplitSize);
    if (pool.pageSize || maxSplitSize === Infinity) return false;
    let single = pool.smallestFree(wanted);
    while (single && !single.isWholeSegment) single = pool.free.after(single);
    let released = 0;
    let range = single ?? pool.free.before({ size: wanted, address: -Infinity, segment: 0 });
    for (; range && range.size >= maxSplitSize && released < wanted; range = pool.free.before(range)) {
      if (!range.isWholeSegment) continue;
      released += range.size;
      this.releaseSegment(range);
    }
    return released >= wanted;
  }

  private releaseSegment(range: Range): void {
    range.pool.unlist(range);
    this.reserved -= range.size;
  }

  private exceedsLimit(more: number): boolean {
    return this.limit !== null && this.reserved + more > this.limit.bytes;
  }

  private reserve(size: number): void {
    this.reserved += size;
    this.peakReserved = Math.max(this.peakReserved, this.reserved);
  }
}

function reach(range: Range): number {
  return range.size + (range.next?.state === 'unmapped' ? range.next.size : 0);
}
