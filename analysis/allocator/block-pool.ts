// The ranges that one pool, stream and size class have reserved, and the best-fit list of the free ones.
import { FirstFit } from './first-fit.ts';
import { roundUp, SMALL_SEGMENT_SIZE } from './rounding.ts';
import { SortedList } from './sorted-list.ts';

/** Stands for the address space behind an expandable segment, which is larger than any card. */
const ADDRESS_SPACE = 2 ** 50;

/** A piece of a segment, linked to its neighbours there. */
export class Range {
  prev: Range | null = null;
  next: Range | null = null;
  /** The allocator's count of searches when it last became free. */
  freeSince = 0;
  /** Its index among the idle ranges, if it is one. */
  idleIndex = -1;
  /** For an unmapped range: its neighbours have changed since its room was measured. */
  isUnmeasured = false;
  readonly pool: BlockPool;
  /** Tells apart segments that were given the same address. */
  readonly segment: number;
  address: number;
  size: number;
  state: 'free' | 'used' | 'unmapped' | 'absorbed';

  constructor(pool: BlockPool, segment: number, address: number, size: number, state: Range['state']) {
    this.pool = pool;
    this.segment = segment;
    this.address = address;
    this.size = size;
    this.state = state;
  }

  get isWholeSegment(): boolean {
    return !this.prev && !this.next;
  }

  /** Keeps the first `size` bytes and returns the rest. */
  cut(size: number): Range {
    const rest = new Range(this.pool, this.segment, this.address + size, this.size - size, this.state);
    rest.prev = this;
    rest.next = this.next;
    if (this.next) this.next.prev = rest;
    this.next = rest;
    this.size = size;
    return rest;
  }

  absorbNext(): void {
    const next = this.next!;
    this.size += next.size;
    this.next = next.next;
    next.state = 'absorbed';
    if (this.next) this.next.prev = this;
  }
}

/** What all streams of one pool and size class share. */
export interface SizeClass {
  /** The age of a free range is counted in these. */
  searches: number;
  /** The free ranges that could go back to the driver, whole or in part, in no order. */
  idle: Range[];
}

type SortKey = Pick<Range, 'size' | 'address' | 'segment'>;

const bySizeThenAddress = (a: SortKey, b: SortKey): number =>
  a.size - b.size || a.address - b.address || a.segment - b.segment;

export class BlockPool {
  readonly free = new SortedList<SortKey, Range>(bySizeThenAddress);
  readonly sizeClass: SizeClass;
  readonly id: number;
  readonly small: boolean;
  /** The unit of mapping, or 0 for a pool of ordinary segments. */
  readonly pageSize: number;
  /** The lowest range of its expandable segment. */
  first: Range | null = null;
  private segments = 0;
  /** Each run of free and unmapped ranges has one here with no less room than the whole run. */
  private readonly gaps = new FirstFit<Range>(ADDRESS_SPACE / SMALL_SEGMENT_SIZE);
  private readonly probe = new Range(this, 0, -Infinity, 0, 'free');

  constructor(id: number, small: boolean, pageSize: number, sizeClass: SizeClass) {
    this.id = id;
    this.small = small;
    this.pageSize = pageSize;
    this.sizeClass = sizeClass;
  }

  /** The first free range of at least a size. */
  smallestFree(size: number): Range | undefined {
    this.probe.size = size;
    return this.free.from(this.probe);
  }

  list(range: Range): void {
    range.state = 'free';
    range.freeSince = this.sizeClass.searches;
    this.free.add(range);
    if (this.pageSize ? this.wholePages(range) > 0 : range.isWholeSegment) {
      range.idleIndex = this.sizeClass.idle.push(range) - 1;
    }
    this.measureAgain(range.prev);
    this.measureAgain(range.next);
  }

  unlist(range: Range): void {
    this.free.remove(range);
    this.measureAgain(range.prev);
    this.measureAgain(range.next);
    if (range.idleIndex < 0) return;
    const { idle } = this.sizeClass;
    const last = idle.pop()!;
    if (last !== range) idle[(last.idleIndex = range.idleIndex)] = last;
    range.idleIndex = -1;
  }

  /** Makes an unlisted range free, merged with its free neighbours. */
  release(range: Range): Range {
    if (range.next?.state === 'free') {
      this.unlist(range.next);
      range.absorbNext();
    }
    if (range.prev?.state === 'free') {
      range = range.prev;
      this.unlist(range);
      range.absorbNext();
    }
    this.list(range);
    return range;
  }

  /** Hands out `size` bytes of a free range, from `offset`. */
  take(range: Range, size: number, offset = 0): Range {
    this.unlist(range);
    const block = offset > 0 ? range.cut(offset) : range;
    if (offset > 0) this.list(range);
    if (block.size > size) this.list(block.cut(size));
    block.state = 'used';
    return block;
  }

  addSegment(address: number, size: number): Range {
    return this.release(new Range(this, ++this.segments, address, size, 'used'));
  }

  /** The first range of its expandable segment, which is placed at `address` if there is none yet. */
  addressSpace(address: () => number): Range {
    if (this.first) return this.first;
    this.first = new Range(this, ++this.segments, address(), ADDRESS_SPACE, 'unmapped');
    this.measureAgain(this.first);
    return this.first;
  }

  /** The start of the lowest run of free and unmapped ranges that has room, and some of it unmapped. */
  lowestRoom(size: number): Range | null {
    for (let gap; (gap = this.gaps.first(size));) {
      this.setRoom(gap, 0);
      if (gap.state !== 'unmapped') continue;
      let start = gap;
      while (start.prev && start.prev.state !== 'used') start = start.prev;
      let room = 0;
      for (let range: Range | null = start; range && range.state !== 'used' && room < size; range = range.next) {
        room += range.size;
      }
      this.setRoom(start.state === 'unmapped' ? start : start.next!, room < size ? room : Infinity);
      if (room >= size) return start;
    }
    return null;
  }

  /** Maps the first `size` bytes of an unmapped range and returns the free range that they join. */
  map(range: Range, size: number): Range {
    if (range.size > size) range.cut(size);
    this.setRoom(range, 0);
    return this.release(range);
  }

  /** Unmaps the whole pages of an idle range and returns their size. */
  unmap(range: Range): number {
    const size = this.wholePages(range);
    const pages = this.take(range, size, roundUp(this.offsetOf(range), this.pageSize) - this.offsetOf(range));
    pages.state = 'unmapped';
    if (pages.next?.state === 'unmapped') pages.absorbNext();
    const gap = pages.prev?.state === 'unmapped' ? pages.prev : pages;
    if (gap !== pages) gap.absorbNext();
    this.measureAgain(gap);
    return size;
  }

  private offsetOf(range: Range): number {
    return range.address - this.first!.address;
  }

  private wholePages(range: Range): number {
    const { pageSize } = this;
    const offset = this.offsetOf(range);
    return Math.floor((offset + range.size) / pageSize) * pageSize - roundUp(offset, pageSize);
  }

  private measureAgain(range: Range | null): void {
    if (range?.state === 'unmapped' && !range.isUnmeasured) this.setRoom(range, Infinity);
  }

  private setRoom(gap: Range, room: number): void {
    gap.isUnmeasured = room === Infinity;
    this.gaps.set(Math.floor(this.offsetOf(gap) / SMALL_SEGMENT_SIZE), gap, room);
  }
}
