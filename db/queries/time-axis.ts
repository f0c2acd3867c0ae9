// Where a time lies along the timeline. The queries and the page both use this, so it imports only types.
import type { Fold, TimeWindow } from './trace-source.ts';

/** Positions are in nanoseconds too: outside a fold, a position moves as far as the time does. */
export class TimeAxis {
  readonly folds: readonly Fold[];
  /** Where each fold starts. */
  readonly #starts: number[] = [];

  /** The folds are in order, and apart. */
  constructor(folds: readonly Fold[] = []) {
    this.folds = folds;
    let saved = 0;
    for (const { from, to, length } of folds) {
      this.#starts.push(from - saved);
      saved += to - from - length;
    }
  }

  positionOf(time: number): number {
    const index = this.#lastFold((at) => this.folds[at]!.from <= time);
    if (index < 0) return time;
    const { from, to, length } = this.folds[index]!;
    return this.#starts[index]! + (time < to ? ((time - from) / (to - from)) * length : length + (time - to));
  }

  timeAt(position: number): number {
    const index = this.#lastFold((at) => this.#starts[at]! <= position);
    if (index < 0) return position;
    const { from, to, length } = this.folds[index]!;
    const into = position - this.#starts[index]!;
    return into < length ? from + (into / length) * (to - from) : to + (into - length);
  }

  positionsOf({ from, to }: TimeWindow): TimeWindow {
    return { from: this.positionOf(from), to: this.positionOf(to) };
  }

  timesAt({ from, to }: TimeWindow): TimeWindow {
    return { from: this.timeAt(from), to: this.timeAt(to) };
  }

  lengthOf({ from, to }: TimeWindow): number {
    return this.positionOf(to) - this.positionOf(from);
  }

  #lastFold(hasBegun: (index: number) => boolean): number {
    let [low, high] = [0, this.folds.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (hasBegun(middle)) low = middle + 1;
      else high = middle;
    }
    return low - 1;
  }
}

export const PLAIN_AXIS = new TimeAxis();
