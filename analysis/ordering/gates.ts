// A wait for a value or a semaphore may be queued before its signal. Work that is queued later then comes before work
// that was queued earlier, which clocks cannot say. So a conflict across such a wait is judged once the signal is known.
import { type Clock, join, precedes, type Stamp } from './clock.ts';

/** Beyond these, the oldest wait is given up, and a further conflict is left open. */
const MOST_GATES = 256;
const MOST_HELD = 4096;

interface Gate {
  stamp: Stamp;
  /** By timeline, the first tick that comes after it. */
  behind: Map<number, number>;
  /** A later wait was taken to follow it, so some of what seems to lie behind it may not. */
  isAssumed: boolean;
}

export interface Verdicts {
  /** Every signal is known, and none orders the two. */
  unordered(): void;
  /** A signal that was never seen may order them. */
  unknown(): void;
}

interface Held extends Verdicts {
  pair: [Stamp, Stamp];
}

const isBehind = (gate: Gate, { timeline, tick }: Stamp): boolean => tick >= (gate.behind.get(timeline) ?? Infinity);

function separates(gate: Gate, [a, b]: [Stamp, Stamp]): boolean {
  return gate.isAssumed ? isBehind(gate, a) || isBehind(gate, b) : isBehind(gate, a) !== isBehind(gate, b);
}

function putBehind({ behind }: Gate, timeline: number, tick: number): void {
  if (tick < (behind.get(timeline) ?? Infinity)) behind.set(timeline, tick);
}

/** The waits whose signals are still unknown. */
export class Gates {
  readonly #closed = new Map<number, Gate>();
  #held: Held[] = [];

  get any(): boolean {
    return this.#closed.size > 0;
  }

  add(id: number, stamp: Stamp): void {
    if (this.#closed.size === MOST_GATES) this.#giveUp(this.#closed.keys().next().value!);
    this.#closed.set(id, { stamp, behind: new Map(), isAssumed: false });
  }

  /** A wait for an unseen signal is taken to follow all that has been queued. */
  assumeAll(): void {
    for (const gate of this.#closed.values()) gate.isAssumed = true;
  }

  /** Told of each operation. */
  place({ timeline, tick }: Stamp, clock: Readonly<Clock>): void {
    for (const gate of this.#closed.values()) if (precedes(gate.stamp, clock)) putBehind(gate, timeline, tick);
  }

  holdsBack(stamp: Stamp): boolean {
    return this.any && [...this.#closed.values()].some((gate) => isBehind(gate, stamp));
  }

  mayOrder(a: Stamp, b: Stamp): boolean {
    return this.any && [...this.#closed.values()].some((gate) => separates(gate, [a, b]));
  }

  /** For two operations that `mayOrder`. Neither verdict is given if they turn out to be ordered. */
  hold(a: Stamp, b: Stamp, verdicts: Verdicts): void {
    if (this.#held.length === MOST_HELD) return verdicts.unknown();
    this.#held.push({ pair: [a, b], ...verdicts });
  }

  /** The wait ends once `signal` is complete. Those of `clocks` that follow the wait then follow the signal too. */
  open(id: number, signal: Readonly<Clock>, clocks: Iterable<Clock>): void {
    const gate = this.#closed.get(id);
    // A write that comes after the wait cannot be what ends it.
    if (gate === undefined || (!gate.isAssumed && precedes(gate.stamp, signal))) return;
    this.#closed.delete(id);
    for (const clock of clocks) if (precedes(gate.stamp, clock)) join(clock, signal);
    for (const earlier of this.#closed.values()) {
      if (!precedes(earlier.stamp, signal)) continue;
      earlier.isAssumed ||= gate.isAssumed;
      gate.behind.forEach((tick, timeline) => putBehind(earlier, timeline, tick));
    }
    const orders = (first: Stamp, second: Stamp) => precedes(first, signal) && isBehind(gate, second);
    this.#held = this.#held.filter(({ pair: [a, b], unordered }) => {
      if (orders(a, b) || orders(b, a)) return false;
      const isStillOpen = this.mayOrder(a, b);
      if (!isStillOpen) unordered();
      return isStillOpen;
    });
  }

  /** A wait that is over was ended by something unseen. */
  giveUpBefore(complete: Readonly<Clock>): void {
    for (const [id, { stamp }] of this.#closed) if (precedes(stamp, complete)) this.#giveUp(id);
  }

  #giveUp(id: number): void {
    const gate = this.#closed.get(id)!;
    this.#closed.delete(id);
    this.#held = this.#held.filter(({ pair, unknown }) => {
      const isConcerned = separates(gate, pair);
      if (isConcerned) unknown();
      return !isConcerned;
    });
  }
}
