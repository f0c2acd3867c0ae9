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

/** Up to here an address is exact as a number. No device has any that are higher. */
export const LARGEST_EXACT = BigInt(Number.MAX_SAFE_INTEGER);

/** An end may lie past the last address, where a key would wrap around. */
const endKeyOf = (end: Address): number => (end > LARGEST_EXACT ? Infinity : keyOf(end));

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

interface Page {
  /** Each start as a number. Those compare far faster, and only equal ones need the exact address. */
  keys: number[];
  slots: number[];
}

const HINT_BITS = 14;
/** By a hash of a map and an address, the slot that last held it. A hint is checked before use, so none is withdrawn. */
const hints = new Int32Array(1 << HINT_BITS);
let maps = 0;

const isExact = (key: number): boolean => key <= Number.MAX_SAFE_INTEGER;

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
  /** By slot. Pages move only numbers, since the collector has to be told of each object that moves. */
  readonly #ranges: (R | undefined)[] = [];
  readonly #startKeys: number[] = [];
  readonly #endKeys: number[] = [];
  readonly #spareSlots: number[] = [];
  /** Only a sole page may be empty. */
  readonly #pages: Page[] = [{ keys: [], slots: [] }];
  /** The first key of each page after the first. */
  readonly #borders: number[] = [];
  /** Where `#seek` stopped: at the last range that starts at or below its address, or at index -1. */
  #pageIndex = 0;
  #index = -1;
  #key = NaN;
  readonly #salt = ++maps;

  /** Replaces a range with the same start. */
  add(range: R): void {
    const { start, end } = range;
    const held = this.#seek(start);
    const key = this.#key;
    const slot = this.#landedOnStart(held, start) ? held : this.#insert();
    this.#ranges[slot] = range;
    this.#startKeys[slot] = key;
    this.#endKeys[slot] = endKeyOf(end);
    hints[this.#hintPlace(key)] = slot;
  }

  remove({ start }: R): void {
    const slot = this.#seek(start);
    if (!this.#landedOnStart(slot, start)) return;
    this.#ranges[slot] = undefined;
    this.#endKeys[slot] = 0;
    this.#spareSlots.push(slot);
    const { keys, slots } = this.#pages[this.#pageIndex]!;
    for (let index = this.#index + 1; index < keys.length; index++) {
      keys[index - 1] = keys[index]!;
      slots[index - 1] = slots[index]!;
    }
    keys.pop();
    slots.pop();
    if (keys.length === 0 && this.#pages.length > 1) {
      this.#pages.splice(this.#pageIndex, 1);
      this.#borders.splice(Math.max(this.#pageIndex - 1, 0), 1);
    } else if (this.#pageIndex > 0) {
      this.#borders[this.#pageIndex - 1] = keys[0]!;
    }
    this.#key = NaN;
  }

  startingAt(address: Address): R | undefined {
    const slot = this.#seek(address);
    return this.#landedOnStart(slot, address) ? this.#ranges[slot] : undefined;
  }

  containing(address: Address): R | undefined {
    const key = keyOf(address);
    const place = this.#hintPlace(key);
    const hint = hints[place]!;
    if (hint < this.#ranges.length && this.#startKeys[hint]! <= key && key < this.#endKeys[hint]! && isExact(key)) {
      return this.#ranges[hint];
    }
    const slot = this.#slotContaining(address);
    if (slot < 0) return undefined;
    hints[place] = slot;
    return this.#ranges[slot];
  }

  #hintPlace(key: number): number {
    return Math.imul((key | 0) + this.#salt, 0x9e3779b1) >>> (32 - HINT_BITS);
  }

  #slotContaining(address: Address): number {
    const slot = this.#seek(address);
    if (slot < 0) return slot;
    const isInside = isExact(this.#key) ? this.#key < this.#endKeys[slot]! : address < this.#ranges[slot]!.end;
    return isInside ? slot : -1;
  }

  /** The first range that starts above an address. */
  above(address: Address): R | undefined {
    this.#seek(address);
    const slot = this.#pages[this.#pageIndex]!.slots[this.#index + 1] ?? this.#pages[this.#pageIndex + 1]?.slots[0];
    return slot === undefined ? undefined : this.#ranges[slot];
  }

  overlapping(start: Address, end: Address, most?: number): R[] {
    const first = this.#slotContaining(start);
    const found = first < 0 ? [] : [this.#ranges[first]!];
    const endKey = endKeyOf(end);
    let index = this.#index + 1;
    for (let pageIndex = this.#pageIndex; pageIndex < this.#pages.length; pageIndex++, index = 0) {
      for (const { keys, slots } = this.#pages[pageIndex]!; index < keys.length; index++) {
        const range = this.#ranges[slots[index]!]!;
        if ((isExact(endKey) ? keys[index]! >= endKey : range.start >= end) || found.length === most) return found;
        found.push(range);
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
    const { start, end } = added;
    const endKey = endKeyOf(end);
    const slot = this.#seek(start);
    if (!isExact(endKey) || !this.#landedOnStart(slot, start)) {
      this.carve(start, end);
    } else if (this.#endKeys[slot]! < endKey) {
      this.carve(this.#ranges[slot]!.end, end);
    } else if (this.#endKeys[slot]! > endKey) {
      this.add({ ...this.#ranges[slot]!, start: end });
    }
    this.add(added);
  }

  all(): R[] {
    return this.#pages.flatMap(({ slots }) => slots.map((slot) => this.#ranges[slot]!));
  }

  #trim(range: R, start: Address, end: Address): void {
    if (range.start < start) this.add({ ...range, end: start });
    else this.remove(range);
    if (range.end > end) this.add({ ...range, start: end });
  }

  /** Gives a slot to the address that was just sought. */
  #insert(): number {
    const slot = this.#spareSlots.pop() ?? this.#ranges.length;
    const { keys, slots } = this.#pages[this.#pageIndex]!;
    for (let index = keys.length; index > this.#index + 1; index--) {
      keys[index] = keys[index - 1]!;
      slots[index] = slots[index - 1]!;
    }
    keys[++this.#index] = this.#key;
    slots[this.#index] = slot;
    if (keys.length <= PAGE_LIMIT || keys.length * PAGES_PER_SLOT <= this.#pages.length) return slot;
    const half = keys.length >> 1;
    const upperHalf = { keys: keys.splice(half), slots: slots.splice(half) };
    this.#pages.splice(this.#pageIndex + 1, 0, upperHalf);
    this.#borders.splice(this.#pageIndex, 0, upperHalf.keys[0]!);
    this.#key = NaN;
    return slot;
  }

  #landedOnStart(slot: number, address: Address): boolean {
    if (slot < 0 || this.#pages[this.#pageIndex]!.keys[this.#index] !== this.#key) return false;
    return isExact(this.#key) || this.#ranges[slot]!.start === address;
  }

  /** Passes over the ranges that start above an address, but whose keys are rounded to its own. */
  #stepBackTo(address: Address): void {
    const pages = this.#pages;
    while (this.#index >= 0 && this.#ranges[pages[this.#pageIndex]!.slots[this.#index]!]!.start > address) {
      if (--this.#index < 0 && this.#pageIndex > 0) this.#index = pages[--this.#pageIndex]!.keys.length - 1;
    }
  }

  /** Returns a slot, or -1. Callers ask several things about one address in a row, so the last search is kept. */
  #seek(address: Address): number {
    const pages = this.#pages;
    const key = keyOf(address);
    if (key !== this.#key || !isExact(key)) {
      this.#pageIndex = countUpTo(this.#borders, key);
      this.#index = countUpTo(pages[this.#pageIndex]!.keys, key) - 1;
      this.#key = key;
      if (!isExact(key)) this.#stepBackTo(address);
    }
    return this.#index < 0 ? -1 : pages[this.#pageIndex]!.slots[this.#index]!;
  }
}
