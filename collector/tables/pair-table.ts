/** Numbers distinct pairs of 32-bit integers from 1 up, without the boxing and the size limit of a `Map`. */
export class PairTable {
  /** The highest id so far. */
  size = 0;
  private pairs = new Int32Array(256);
  private slots = new Int32Array(512);

  id(first: number, second: number): number {
    const slot = this.slotOf(first | 0, second | 0);
    return this.slots[slot] || this.add(slot, first, second);
  }

  first(id: number): number {
    return this.pairs[2 * id]!;
  }

  second(id: number): number {
    return this.pairs[2 * id + 1]!;
  }

  /** Reads a pair as the low and high halves of an unsigned 64-bit integer. */
  uint64(id: number): bigint {
    return (BigInt(this.second(id) >>> 0) << 32n) | BigInt(this.first(id) >>> 0);
  }

  private slotOf(first: number, second: number): number {
    const { pairs, slots } = this;
    const mask = slots.length - 1;
    const hash = Math.imul(Math.imul(first ^ (first >>> 15), 0x9e3779b1) + second, 0x85ebca6b);
    for (let slot = (hash ^ (hash >>> 15)) & mask; ; slot = (slot + 1) & mask) {
      const id = slots[slot]!;
      if (id === 0 || (pairs[2 * id] === first && pairs[2 * id + 1] === second)) return slot;
    }
  }

  private add(slot: number, first: number, second: number): number {
    const id = ++this.size;
    this.pairs[2 * id] = first;
    this.pairs[2 * id + 1] = second;
    this.slots[slot] = id;
    if (2 * id + 2 === this.pairs.length) this.grow();
    return id;
  }

  private grow(): void {
    this.pairs = doubled(this.pairs);
    this.slots = new Int32Array(2 * this.slots.length);
    for (let id = 1; id <= this.size; id++) this.slots[this.slotOf(this.first(id), this.second(id))] = id;
  }
}

/** A copy with twice the room. */
export function doubled<T extends Int32Array | Float64Array>(array: T): T {
  const larger = new (array.constructor as new (length: number) => T)(2 * array.length);
  larger.set(array);
  return larger;
}
