const BOUND_BYTES = 8;
const MIN_PENDING = 256;

/** The positions that a lane's blocks ever used. Laid end to end, they are its vertical axis. */
export class Extents {
  // Sorted and disjoint.
  private starts: number[] = [];
  private ends: number[] = [];
  private offsets: number[] = [];
  private pending: [start: number, end: number][] = [];

  static unpack(packed: Uint8Array): Extents {
    const view = new DataView(packed.buffer, packed.byteOffset, packed.byteLength);
    const extents = new Extents();
    for (let at = 0; at + 2 * BOUND_BYTES <= packed.length; at += 2 * BOUND_BYTES) {
      extents.pending.push([view.getFloat64(at, true), view.getFloat64(at + BOUND_BYTES, true)]);
    }
    extents.settle();
    return extents;
  }

  add(start: number, end: number): void {
    const index = this.indexAt(start);
    if (index >= 0 && end <= this.ends[index]!) return;
    if (this.pending.push([start, end]) > MIN_PENDING + this.starts.length) this.settle();
  }

  pack(): Uint8Array {
    this.settle();
    const view = new DataView(new ArrayBuffer(this.starts.length * 2 * BOUND_BYTES));
    this.starts.forEach((start, index) => {
      view.setFloat64(index * 2 * BOUND_BYTES, start, true);
      view.setFloat64((index * 2 + 1) * BOUND_BYTES, this.ends[index]!, true);
    });
    return new Uint8Array(view.buffer);
  }

  get height(): number {
    this.settle();
    return this.offsetOf(Infinity);
  }

  /** How many of the lane's bytes lie below a position. */
  offsetOf(position: number): number {
    const index = this.indexAt(position);
    return index < 0 ? 0 : this.offsets[index]! + (Math.min(position, this.ends[index]!) - this.starts[index]!);
  }

  private indexAt(position: number): number {
    const { starts } = this;
    let low = 0;
    let high = starts.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (starts[middle]! <= position) low = middle + 1;
      else high = middle;
    }
    return low - 1;
  }

  private settle(): void {
    if (this.pending.length === 0) return;
    const all = this.starts.map((start, index): [number, number] => [start, this.ends[index]!]).concat(this.pending);
    [this.starts, this.ends, this.offsets, this.pending] = [[], [], [], []];
    for (const [start, end] of all.sort((a, b) => a[0] - b[0])) {
      const last = this.ends.length - 1;
      if (last >= 0 && start <= this.ends[last]!) {
        this.ends[last] = Math.max(this.ends[last]!, end);
        continue;
      }
      this.offsets.push(last < 0 ? 0 : this.offsets[last]! + (this.ends[last]! - this.starts[last]!));
      this.starts.push(start);
      this.ends.push(end);
    }
  }
}
