// The ranges that one pool, stream and size class have reserved, and the best-fit list of the free ones.

/** Stands for the address space behind an expandable segment, which is larger than any card. */
const ADDRESS_SPACE = 2 ** 50;

/** A piece of a segment, linked to its neighbours there. */
export class Range {
  prev: Range | null = null;
  next: Range | null = null;
  /** The allocator's count of searches when it last became free. */
  freeSince = 0;
  readonly pool: BlockPool;
  /** Tells apart segments that were given the same address. */
  readonly segment: number;
  address: number;
  size: number;
  state: 'free' | 'used' | 'unmapped';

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
    if (this.next) this.next.prev = this;
  }
}

export class BlockPool {
  /** By size, then address. */
  readonly free: Range[] = [];
  /** Shared by all streams of one pool and size class; the age of a free range is counted in these. */
  readonly searches: { count: number };
  readonly id: number;
  readonly small: boolean;
  /** The unit of mapping, or 0 for a pool of ordinary segments. */
  readonly pageSize: number;
  /** The lowest range of its expandable segment. */
  first: Range | null = null;
  private segments = 0;

  constructor(id: number, small: boolean, pageSize: number, searches: { count: number }) {
    this.id = id;
    this.small = small;
    this.pageSize = pageSize;
    this.searches = searches;
  }

  /** The position of the first free range that does not sort before the key. */
  lowerBound(size: number, address = -Infinity, segment = 0): number {
    let low = 0;
    let high = this.free.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      const range = this.free[middle]!;
      if ((range.size - size || range.address - address || range.segment - segment) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  list(range: Range): void {
    range.state = 'free';
    range.freeSince = this.searches.count;
    const { free } = this;
    const position = this.lowerBound(range.size, range.address, range.segment);
    // Shifting by hand spares the array that `splice` allocates on every call.
    for (let i = free.length; i > position; i--) free[i] = free[i - 1]!;
    free[position] = range;
  }

  unlist(range: Range): void {
    const { free } = this;
    const last = free.length - 1;
    for (let i = this.lowerBound(range.size, range.address, range.segment); i < last; i++) free[i] = free[i + 1]!;
    free.pop();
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
    return (this.first ??= new Range(this, ++this.segments, address(), ADDRESS_SPACE, 'unmapped'));
  }

  /** Maps the first `size` bytes of an unmapped range and returns the free range that they join. */
  map(range: Range, size: number): Range {
    if (range.size > size) range.cut(size);
    return this.release(range);
  }

  /** Unmaps the whole pages of a free range and returns their size. */
  unmap(range: Range): number {
    const offset = range.address - this.first!.address;
    const from = Math.ceil(offset / this.pageSize) * this.pageSize;
    const size = Math.floor((offset + range.size) / this.pageSize) * this.pageSize - from;
    if (size <= 0) return 0;
    const pages = this.take(range, size, from - offset);
    pages.state = 'unmapped';
    if (pages.next?.state === 'unmapped') pages.absorbNext();
    if (pages.prev?.state === 'unmapped') pages.prev.absorbNext();
    return size;
  }
}
