// A model of PyTorch's caching allocator on one device, after the behaviour of c10/cuda/CUDACachingAllocator.cpp.
import { BlockPool, type Range } from './block-pool.ts';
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
  /** Pools whose cache may be released: the default one, and those of graphs that are gone. */
  private readonly releasable = new Set([DEFAULT_POOL]);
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
    pool.searches.count++;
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
    this.releasable.add(poolId);
  }

  emptyCache(): void {
    for (const ticket of this.pending.keys()) this.complete(ticket);
    for (const id of this.releasable) {
      for (const pool of this.poolsOf(id)) {
        for (const range of [...pool.free]) {
          if (pool.pageSize) this.reserved -= pool.unmap(range);
          else if (range.isWholeSegment) this.releaseSegment(range);
        }
      }
    }
  }

  /** Takes over a range that was reserved before the trace began. Give those of one pool in address order. */
  adopt(address: number, size: number, poolId: number, stream: number, small: boolean): Range {
    const pool = this.poolFor(poolId, stream, small);
    this.reserve(size);
    if (!pool.pageSize) return pool.addSegment(address, size);
    let tail = pool.addressSpace(() => address);
    while (tail.next) tail = tail.next;
    return pool.map(address > tail.address ? tail.cut(address - tail.address) : tail, size);
  }

  private poolFor(id: number, stream: number, small: boolean): BlockPool {
    let streams = this.pools.get(id);
    if (!streams) this.pools.set(id, (streams = new Map()));
    let pair = streams.get(stream);
    if (!pair) {
      const [sibling] = streams.values();
      const { expandableSegments, largeSegmentSize } = this.settings;
      const create = (index: 0 | 1, pageSize: number) =>
        new BlockPool(id, index === 1, expandableSegments ? pageSize : 0, sibling?.[index].searches ?? { count: 0 });
      streams.set(stream, (pair = [create(0, largeSegmentSize), create(1, SMALL_SEGMENT_SIZE)]));
    }
    return pair[small ? 1 : 0];
  }

  private poolsOf(id: number): BlockPool[] {
    return [...(this.pools.get(id)?.values() ?? [])].flat();
  }

  private bestFit(pool: BlockPool, size: number): Range | null {
    const { free, pageSize } = pool;
    let index = pool.lowerBound(size);
    if (index === free.length) return null;
    // A range that borders unmapped pages counts as large as it could grow.
    while (pageSize && index + 1 < free.length && reach(free[index + 1]!) < reach(free[index]!)) index++;
    const range = free[index]!;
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
    let range = lowestRoom(
      pool.addressSpace(() => this.addressFor(pool.pageSize)),
      size,
    );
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
    if (!share || this.limit?.kind !== 'process') return;
    const threshold = Math.floor(share * this.limit.bytes);
    if (this.reserved <= threshold) return;
    const age = (range: Range) => range.pool.searches.count - range.freeSince;
    let idle = this.poolsOf(DEFAULT_POOL).flatMap((pool) =>
      pool.small ? [] : pool.free.filter((range) => range.isWholeSegment),
    );
    while (idle.length > 0 && this.reserved > threshold) {
      const average = idle.reduce((sum, range) => sum + age(range), 0) / idle.length;
      for (const range of idle) if (age(range) >= average) this.releaseSegment(range);
      idle = idle.filter((range) => age(range) < average);
    }
  }

  /** Releases just enough unsplittable segments for the request: the smallest that covers it, else the largest few. */
  private releaseOversized(pool: BlockPool, size: number): boolean {
    const { maxSplitSize } = this.settings;
    const wanted = Math.max(size, maxSplitSize);
    const oversized = pool.free.filter((range) => range.size >= maxSplitSize && range.isWholeSegment);
    const single = oversized.find((range) => range.size >= wanted);
    let released = 0;
    for (const range of single ? [single] : oversized.reverse()) {
      if (released >= wanted) break;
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

function lowestRoom(first: Range, size: number): Range | null {
  for (let range: Range | null = first; range; range = range.next) {
    const start = range.prev?.state === 'free' ? range.prev : range;
    if (range.state === 'unmapped' && hasRoom(start, size)) return start;
  }
  return null;
}

function hasRoom(from: Range, size: number): boolean {
  let room = 0;
  for (let range: Range | null = from; range && range.state !== 'used' && room < size; range = range.next) {
    room += range.size;
  }
  return room >= size;
}
