// Replays the level of live memory with some of it given back sooner.
import { firstIndex } from '../../allocator/history.ts';
import { sumOf } from '../../sum.ts';
import { type CallSites } from '../call-sites.ts';

/** Bytes of a block that need not be held after `from` and before `to`. */
export interface Spare {
  block: number;
  bytes: number;
  from: number;
  to: number;
}

export const isSpareAt = (time: number, { from, to }: Spare): boolean => from < time && time < to;

export const bytesAt = (time: number, spares: Spare[]): number =>
  sumOf(spares, (spare) => (isSpareAt(time, spare) ? spare.bytes : 0));

/** The level only rises at an allocation, so it is kept as its change at each one. */
export class Levels {
  readonly #allocTime: Float64Array;
  readonly #changes: Float64Array;
  readonly #peak: number;

  constructor(sites: CallSites) {
    const { count, allocTime, freeTime, size } = sites.history.blocks;
    this.#allocTime = allocTime;
    this.#changes = new Float64Array(count + 1);
    for (let i = 0; i < count; i++) {
      if (!sites.counts(i)) continue;
      this.#changes[i]! += size[i]!;
      this.#changes[this.#firstAfter(freeTime[i]!)]! -= size[i]!;
    }
    this.#peak = highest(this.#changes);
  }

  /** By how much the peak falls, wherever the new one lies. */
  fall(spares: Spare[]): number {
    const changes = this.#changes.slice();
    for (const { bytes, from, to } of spares) {
      changes[this.#firstAfter(from)]! -= bytes;
      changes[this.#firstAfter(to)]! += bytes;
    }
    return this.#peak - highest(changes);
  }

  #firstAfter(time: number): number {
    return firstIndex(this.#allocTime.length, (i) => this.#allocTime[i]! > time);
  }
}

function highest(changes: Float64Array): number {
  let [level, most] = [0, 0];
  for (const change of changes) most = Math.max(most, (level += change));
  return most;
}
