import type { Address } from '../events.ts';

/** The bytes from `start` up to, but not including, `end`. It is never empty. */
export interface Range {
  start: Address;
  end: Address;
}

const scratch = new DataView(new ArrayBuffer(8));

/** An address as a number, rounded above 2^53. `Number(address)` leaves compiled code, and costs several times more. */
function keyOf(address: Address): number {
  scratch.setBigUint64(0, address, true);
  return scratch.getUint32(4, true) * 2 ** 32 + scratch.getUint32(0, true);
}

/** Bytes from one address to another, where they are less than 2^53 apart. */
export function distance(from: Address, to: Address): number {
  scratch.setBigUint64(0, BigInt.asUintN(64, to - from), true);
  const low = scratch.getInt32(0, true);
  const high = scratch.getInt32(4, true);
  // The sum would be boxed however small it is, and then so would that field of every object that holds one.
  return high === low >> 31 ? low : high * 2 ** 32 + (low >>> 0);
}

const PAGE_LIMIT = 32;
/** Pages grow once they are this many times as numerous as they are long, since each new one moves those after it. */
const PAGES_PER_SLOT = 64;

interface Page<R> {
  ranges: R[];
  /** Each start as a number. Those compare far faster, and only equal ones need the exact address. */
  keys: number[];
}

/** How many of the sorted keys are at most `key`. It adds where it could branch, since such a branch cannot be predicted. */
function countUpTo(keys: number[], key: number): number {
  let low = 0;
  for (let left = keys.length; left > 0; left >>= 1) {
    const half = (left + 1) >> 1;
    low += half * +(keys[low + half - 1]! <= key);
  }
  return low;
}

/**
 * Ranges that do not overlap, in address order, as pages of sorted arrays. Every event passes through
 * here several times, and a general B-tree of bigints took a tenth of a whole import.
 */
export class RangeMap<R extends Range> {
  /** Only a sole page may be empty. */
  readonly #pages: Page<R>[] = [{ ranges: [], keys: [] }];
  /** The first key of each page after the first. */
  readonly #borders: number[] = [];
  /** Where `#seek` stopped: at the last range that starts at or below its address, or at index -1. */
  #pageIndex = 0;
  #index = -1;
  #key = NaN;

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
    if (ranges.length <= PAGE_LIMIT || ranges.length * PAGES_PER_SLOT <= this.#pages.length) return;
    const half = ranges.length >> 1;
    const upperHalf = { ranges: ranges.splice(half), keys: keys.splice(half) };
    this.#pages.splice(this.#pageIndex + 1, 0, upperHalf);
    this.#borders.splice(this.#pageIndex, 0, upperHalf.keys[0]!);
    this.#key = NaN;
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
    if (ranges.length === 0 && this.#pages.length > 1) {
      this.#pages.splice(this.#pageIndex, 1);
      this.#borders.splice(Math.max(this.#pageIndex - 1, 0), 1);
    } else if (this.#pageIndex > 0) {
      this.#borders[this.#pageIndex - 1] = keys[0]!;
    }
    this.#key = NaN;
  }

  startingAt(address: Address): R | undefined {
    const range = this.#seek(address);
    return range !== undefined && this.#landedOnStart(range, address) ? range : undefined;
  }

  containing(address: Address): R | undefined {
    const range = this.#seek(address);
    return range !== undefined && (this.#landedOnStart(range, address) || address < range.end) ? range : undefined;
  }

  /** The first range that starts above an address. */
  above(address: Address): R | undefined {
    this.#seek(address);
    return this.#pages[this.#pageIndex]!.ranges[this.#index + 1] ?? this.#pages[this.#pageIndex + 1]?.ranges[0];
  }

  overlapping(start: Address, end: Address, most?: number): R[] {
    const first = this.containing(start);
    const found = first === undefined ? [] : [first];
    let index = this.#index + 1;
    for (let pageIndex = this.#pageIndex; pageIndex < this.#pages.length; pageIndex++, index = 0) {
      for (const { ranges } = this.#pages[pageIndex]!; index < ranges.length; index++) {
        if (ranges[index]!.start >= end || found.length === most) return found;
        found.push(ranges[index]!);
      }
    }
    return found;
  }

  /** Empties a span, keeping the parts of ranges that stick out of it. */
  carve(start: Address, end: Address): void {
    for (const range of this.overlapping(start, end)) this.#trim(range, start, end);
  }

  /** Adds a range in place of whatever held its bytes. */
  overwrite(added: R): void {
    if (this.startingAt(added.start)?.end === added.end) return this.add(added);
    for (const range of this.overlapping(added.start, added.end)) {
      if (range.start !== added.start) this.#trim(range, added.start, added.end);
      else if (range.end > added.end) this.add({ ...range, start: added.end });
    }
    this.add(added);
  }

  all(): R[] {
    return this.#pages.flatMap(({ ranges }) => ranges);
  }

  #trim(range: R, start: Address, end: Address): void {
    if (range.start < start) this.add({ ...range, end: start });
    else this.remove(range);
    if (range.end > end) this.add({ ...range, start: end });
  }

  #landedOnStart(range: R, address: Address): boolean {
    if (this.#pages[this.#pageIndex]!.keys[this.#index] !== this.#key) return false;
    return this.#key <= Number.MAX_SAFE_INTEGER || range.start === address;
  }

  /** Passes over the ranges that start above an address, but whose keys are rounded to its own. */
  #stepBackTo(address: Address): void {
    const pages = this.#pages;
    while (this.#index >= 0 && pages[this.#pageIndex]!.ranges[this.#index]!.start > address) {
      if (--this.#index < 0 && this.#pageIndex > 0) this.#index = pages[--this.#pageIndex]!.ranges.length - 1;
    }
  }

  /** Callers ask several things about one address in a row, so the last search is kept. */
  #seek(address: Address): R | undefined {
    const pages = this.#pages;
    const key = keyOf(address);
    if (key !== this.#key || key > Number.MAX_SAFE_INTEGER) {
      this.#pageIndex = countUpTo(this.#borders, key);
      this.#index = countUpTo(pages[this.#pageIndex]!.keys, key) - 1;
      this.#key = key;
      if (key > Number.MAX_SAFE_INTEGER) this.#stepBackTo(address);
    }
    return this.#index < 0 ? undefined : pages[this.#pageIndex]!.ranges[this.#index];
  }
}
