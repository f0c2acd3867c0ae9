import type { Records } from './layout.ts';

/** Records that grow at the end. */
export class RecordList {
  /** Replaced when it fills, so read it after `append`. */
  data: Records;
  /** In numbers, not records. */
  length = 0;
  readonly width: number;

  constructor(width: number) {
    this.width = width;
    this.data = new Float64Array(width * 16);
  }

  /** Makes room for one record and returns its index in `data`. */
  append(): number {
    if (this.length === this.data.length) {
      const larger = new Float64Array(this.length * 2);
      larger.set(this.data);
      this.data = larger;
    }
    this.length += this.width;
    return this.length - this.width;
  }

  appendFrom(source: Records, index: number): number {
    const at = this.append();
    for (let field = 0; field < this.width; field++) this.data[at + field] = source[index + field]!;
    return at;
  }

  get count(): number {
    return this.length / this.width;
  }

  get records(): Records {
    return this.data.subarray(0, this.length);
  }
}
