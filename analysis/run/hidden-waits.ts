// Steps of one process that may have waited for another's, such as a kernel that spins on a shared flag.
import type { Stamp } from '../ordering/clock.ts';
import type { RunStep } from './run-order.ts';
import type { Ticks } from './ticks.ts';

export class HiddenWaits {
  readonly #process: number;
  /** By timeline, the ticks between which those lie that may still be waiting. */
  readonly #pending = new Map<number, { first: number; last: number }>();
  /** The sequence number at which one was last seen to end. */
  #lastEnd = 0;

  constructor(process: number) {
    this.#process = process;
  }

  add({ timeline, tick }: Stamp): void {
    const { first = tick, last = tick } = this.#pending.get(timeline) ?? {};
    this.#pending.set(timeline, { first: Math.min(first, tick), last: Math.max(last, tick) });
  }

  hostWaited(sequence: number): void {
    this.#lastEnd = sequence;
  }

  complete(clock: Ticks, sequence: number): void {
    for (const [timeline, pending] of this.#pending) {
      const done = clock[timeline] ?? 0;
      if (done < pending.first) continue;
      this.#lastEnd = sequence;
      if (done >= pending.last) this.#pending.delete(timeline);
      else pending.first = done + 1;
    }
  }

  /** Whether `waiter` follows one that was still waiting, for all the hosts knew, when `awaited` was queued. */
  mayOrder(awaited: RunStep, waiter: RunStep): boolean {
    if (this.#lastEnd > awaited.sequence) return true;
    const follows = waiter.follows.get(this.#process) ?? [];
    return [...this.#pending].some(([timeline, { first }]) => {
      const isOwn = waiter.process === this.#process && waiter.timeline === timeline;
      return first <= (follows[timeline] ?? 0) - Number(isOwn);
    });
  }
}
