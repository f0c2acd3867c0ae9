import type { Address } from '../events.ts';

/** The bytes from `start` up to, but not including, `end`. */
export interface Range {
  start: Address;
  end: Address;
}

const PAGE_LIMIT = 32;

interface Page<R> {
  ranges: R[];
  /** Each start as a number. Those compare far faster, and only equal ones need the exact address. */
  keys: number[];
}

function startsAtOrBelow({ ranges, keys }: Page<Range>, index: number, address: Address, key: number): boolean {
  const held = keys[index]!;
  return held < key || (held === key && (key <= Number.MAX_SAFE_INTEGER || ranges[index]!.start <= address));
}

/**
 * Ranges that do not overlap, in address order, as pages of sorted arrays. Every event passes through
 * here several times, and a general B-tree of bigints took a tenth of a whole import.
 */
export class RangeMap<R extends Range> {
  /** Only a sole page may be empty. */
  readonly #pages: Page<R>[] = [{ ranges: [], keys: [] }];
  /** Where `#seek` stopped: at the last range that starts at or below its address, or at index -1. */
  #pageIndex = 0;
  #index = -1;
  #key = 0;
  #sought: Address | null = null;

  /** Replaces a range with the same start. */
  add(range: R): void {
    const replaces = this.startingAt(range.start) !== undefined;
    const { ranges, keys } = this.#pages[this.#pageIndex]!;
    if (!replaces) {
      for (let slot = ranges.length; slot > this.#index + 1; slot--) {
        ranges[slot] = ranges[slot - 1]!;
        keys[slot] = keys[slot - 1]!;
      }
      keys[++this.#index] = this.#key;
    }
    ranges[this.#index] = range;
    if (ranges.length <= PAGE_LIMIT) return;
    const upperHalf = { ranges: ranges.splice(PAGE_LIMIT / 2), keys: keys.splice(PAGE_LIMIT / 2) };
    this.#pages.splice(this.#pageIndex + 1, 0, upperHalf);
    this.#sought = null;
  }

  remove({ start }: R): void {
    if (this.startingAt(start) === undefined) return;
    const { ranges, keys } = this.#pages[this.#pageIndex]!;
    for (let slot = this.#index + 1; slot < ranges.length; slot++) {
      ranges[slot - 1] = ranges[slot]!;
      keys[slot - 1] = keys[slot]!;
    }
    ranges.pop();
    keys.pop();
    if (ranges.length === 0 && this.#pages.length > 1) this.#pages.splice(this.#pageIndex, 1);
    this.#sought = null;
  }

  startingAt(address: Address): R | undefined {
    const range = this.#seek(address);
    return range !== undefined && range.start === address ? range : undefined;
  }

  containing(address: Address): R | undefined {
    const range = this.#seek(address);
    return range !== undefined && address < range.end ? range : undefined;
  }

  /** The first range that starts above an address. */
  above(address: Address): R | undefined {
    this.#seek(address);
    return this.#pages[this.#pageIndex]!.ranges[this.#index + 1] ?? this.#pages[this.#pageIndex + 1]?.ranges[0];
  }

  overlapping(start: Address, end: Address): R[] {
    const first = this.containing(start);
    const found = first === undefined ? [] : [first];
    let index = this.#index + 1;
    for (let pageIndex = this.#pageIndex; pageIndex < this.#pages.length; pageIndex++, index = 0) {
      for (const { ranges } = this.#pages[pageIndex]!; index < ranges.length; index++) {
        if (ranges[index]!.start >= end) return found;
        found.push(ranges[index]!);
      }
    }
    return found;
  }

  /** Empties a span, keeping the parts of ranges that stick out of it. */
  carve(start: Address, end: Address): void {
    for (const range of this.overlapping(start, end)) {
      this.remove(range);
      if (range.start < start) this.add({ ...range, end: start });
      if (range.end > end) this.add({ ...range, start: end });
    }
  }

  all(): R[] {
    return this.#pages.flatMap(({ ranges }) => ranges);
  }

  /** Callers ask several things about one address in a row, so the last search is kept. */
  #seek(address: Address): R | undefined {
    const pages = this.#pages;
    if (this.#sought === null || this.#sought !== address) {
      const key = Number(address);
      let low = 1;
      for (let high = pages.length; low < high;) {
        const middle = (low + high) >> 1;
        if (startsAtOrBelow(pages[middle]!, 0, address, key)) low = middle + 1;
        else high = middle;
      }
      this.#pageIndex = low - 1;
      const page = pages[low - 1]!;
      low = 0;
      for (let high = page.keys.length; low < high;) {
        const middle = (low + high) >> 1;
        if (startsAtOrBelow(page, middle, address, key)) low = middle + 1;
        else high = middle;
      }
      this.#index = low - 1;
      this.#key = key;
      this.#sought = address;
    }
    return this.#index < 0 ? undefined : pages[this.#pageIndex]!.ranges[this.#index];
  }
}
