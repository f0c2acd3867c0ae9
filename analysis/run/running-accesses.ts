// One process's accesses to one shared memory that may still be running, found by the bytes that they cover.
import { overlaps, type Span } from '../hazards/placed-access.ts';
import { countWhile } from './count-while.ts';

const FIRST_SWEEP = 256;

/** Alike in bytes and on one timeline, oldest first. */
type Series<A> = A[];

export class RunningAccesses<A extends Span> {
  /** By the power of two that bounds their length, then by their start in units of that, then by kind. */
  readonly #grids = new Map<number, Map<number, Map<string, Series<A>>>>();
  readonly #isComplete: (access: A) => boolean;
  #size = 0;
  #sweepAt = FIRST_SWEEP;

  constructor(isComplete: (access: A) => boolean) {
    this.#isComplete = isComplete;
  }

  get size(): number {
    return this.#size;
  }

  /** It takes the place of the last of its kind, if that one `isRepeated` by it. */
  add(access: A, kind: string, isRepeated: (last: A) => boolean): void {
    const unit = 2 ** Math.ceil(Math.log2(Math.max(1, access.to - access.from)));
    const cell = Math.floor(access.from / unit);
    if (!this.#grids.has(unit)) this.#grids.set(unit, new Map());
    const grid = this.#grids.get(unit)!;
    if (!grid.has(cell)) grid.set(cell, new Map());
    const kinds = grid.get(cell)!;
    if (!kinds.has(kind)) kinds.set(kind, []);
    const series = kinds.get(kind)!;
    if (series.length > 0 && isRepeated(series.at(-1)!)) series[series.length - 1] = access;
    else if (series.push(access) && ++this.#size >= this.#sweepAt) this.#sweep();
  }

  /** Complete ones are dropped as they are met, so that none is looked at twice. */
  *overlapping(span: Span): Generator<Series<A>> {
    for (const [unit, grid] of this.#grids) {
      const [first, last] = [Math.floor(span.from / unit) - 1, Math.floor(span.to / unit)];
      const cells =
        last - first < grid.size ? Array.from({ length: last - first + 1 }, (_, i) => first + i) : [...grid.keys()];
      for (const cell of cells) {
        const kinds = grid.get(cell);
        for (const [kind, series] of kinds ?? []) {
          if (this.#isComplete(series.at(-1)!)) {
            this.#size -= series.length;
            kinds!.delete(kind);
          } else if (overlaps(series[0]!, span)) yield series;
        }
        if (kinds?.size === 0) grid.delete(cell);
      }
    }
  }

  #sweep(): void {
    for (const grid of this.#grids.values()) {
      for (const [cell, kinds] of grid) {
        for (const [kind, series] of kinds) {
          this.#size -= series.splice(0, countWhile(series, this.#isComplete)).length;
          if (series.length === 0) kinds.delete(kind);
        }
        if (kinds.size === 0) grid.delete(cell);
      }
    }
    this.#sweepAt = Math.max(FIRST_SWEEP, 2 * this.#size);
  }
}
