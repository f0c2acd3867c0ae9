import sortedBtree from 'sorted-btree';
import type { Address } from '../events.ts';

// The package is CommonJS, whose default export arrives wrapped in Node and bare in test runners.
const BTree = (sortedBtree as unknown as { default?: typeof sortedBtree }).default ?? sortedBtree;

/** The bytes from `start` up to, but not including, `end`. */
export interface Range {
  start: Address;
  end: Address;
}

const compare = (a: Address, b: Address): number => (a < b ? -1 : a > b ? 1 : 0);

/** Ranges that do not overlap, in address order. */
export class RangeMap<R extends Range> {
  readonly #tree = new BTree<Address, R>(undefined, compare);

  add(range: R): void {
    this.#tree.set(range.start, range);
  }

  remove(range: R): void {
    this.#tree.delete(range.start);
  }

  startingAt(address: Address): R | undefined {
    return this.#tree.get(address);
  }

  containing(address: Address): R | undefined {
    const range = this.#tree.getPairOrNextLower(address)?.[1];
    return range !== undefined && address < range.end ? range : undefined;
  }

  /** The first range that starts above an address. */
  above(address: Address): R | undefined {
    return this.#tree.nextHigherPair(address)?.[1];
  }

  overlapping(start: Address, end: Address): R[] {
    const found: R[] = [];
    let range = this.#tree.nextLowerPair(end)?.[1];
    while (range !== undefined && range.end > start) {
      found.push(range);
      range = range.start > start ? this.#tree.nextLowerPair(range.start)?.[1] : undefined;
    }
    return found.reverse();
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
    return this.#tree.valuesArray();
  }
}
