// Order through collectives. A log does not name communicators, so processes that make the same collectives in the
// same order are taken as the ranks of one, and each collective as a barrier between them.
import { countWhile } from './count-while.ts';
import type { Journal } from './journal.ts';
import type { Run } from './links.ts';
import type { RunStep } from './run-order.ts';

/** By timeline, rising in both fields. */
type Marks = Map<number, { tick: number; ordinal: number }[]>;

interface Rank {
  fellows: number[];
  /** Where its collectives lie. */
  places: Marks;
  /** The first collective that follows each tick. */
  followers: Marks;
}

function mark(marks: Marks, timeline: number, tick: number, ordinal: number): void {
  if (!marks.has(timeline)) marks.set(timeline, []);
  const list = marks.get(timeline)!;
  if (tick > (list.at(-1)?.tick ?? 0)) list.push({ tick, ordinal });
}

/** It reads ahead, since one rank may queue work behind a collective before another has come to that. */
export class Collectives {
  readonly #ranks = new Map<number, Rank>();

  constructor({ sharers }: Run, journals: readonly Journal[]) {
    for (const [made, fellows] of Map.groupBy(sharers.keys(), (process) => sharers.get(process)!.summary.collectives)) {
      if (made === null) continue;
      for (const process of fellows) {
        const rank: Rank = { fellows, places: new Map(), followers: new Map() };
        this.#ranks.set(process, rank);
        for (const entry of fellows.length > 1 ? journals[process]! : []) {
          if (entry.type !== 'collective') continue;
          mark(rank.places, entry.timeline, entry.tick, entry.ordinal);
          entry.clock.forEach((tick, timeline) => mark(rank.followers, timeline, tick, entry.ordinal));
        }
      }
    }
  }

  orders(first: RunStep, second: RunStep): boolean {
    const rank = this.#ranks.get(first.process);
    const followers = rank?.followers.get(first.timeline) ?? [];
    const next = followers[countWhile(followers, ({ tick }) => tick < first.tick)];
    if (rank === undefined || next === undefined) return false;
    return rank.fellows.some((fellow) =>
      [...this.#ranks.get(fellow)!.places].some(([timeline, places]) => {
        const reached = second.follows.get(fellow)?.[timeline] ?? 0;
        return (places[countWhile(places, ({ tick }) => tick <= reached) - 1]?.ordinal ?? 0) >= next.ordinal;
      }),
    );
  }

  /** Whether a collective of `waiter` may follow work of `other` without `orders` knowing. */
  mayHideOrder(waiter: number, other: number): boolean {
    const fellows = this.#ranks.get(waiter)?.fellows ?? [];
    return !fellows.includes(other) && (this.#ranks.has(other) || fellows.length > 1);
  }
}
