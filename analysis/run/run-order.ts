// Happens-before between processes, through interprocess events and what the hosts know.
import type { Stamp } from '../ordering/clock.ts';
import { countWhile } from './count-while.ts';
import type { Step } from './journal.ts';
import { laterTicks, type Ticks } from './ticks.ts';

/** A clock for each process. Those inside are never changed, so they can be shared. */
export type RunClock = ReadonlyMap<number, Ticks>;

/** A piece of work at its place in a run. */
export interface RunStep extends Stamp {
  process: number;
  sequence: number;
  follows: RunClock;
}

export const isBefore = (step: Stamp & { process: number }, clock: RunClock): boolean =>
  step.tick <= (clock.get(step.process)?.[step.timeline] ?? 0);

function joined(a: RunClock, b: RunClock): RunClock {
  const both = new Map(a);
  for (const [process, clock] of b) {
    const held = both.get(process);
    if (held !== clock) both.set(process, held ? laterTicks(held, clock) : clock);
  }
  return both;
}

/** Takes the entries of all processes in the order of their sequence numbers. */
export class RunOrder {
  #complete: RunClock = new Map();
  readonly #events = new Map<string, RunClock>();
  /** By process and timeline, the waits that may still be pending, each with all that it follows. */
  readonly #waits = new Map<number, Map<number, { tick: number; follows: RunClock }[]>>();

  /** Hosts talk through pipes and queues that no log shows, so what one knows, all are taken to know. */
  get complete(): RunClock {
    return this.#complete;
  }

  /** All that work with this clock follows, if it is queued now. */
  follows(process: number, clock: Ticks): RunClock {
    let follows = joined(this.#complete, new Map([[process, clock]]));
    for (const [timeline, waits] of this.#waits.get(process) ?? []) {
      const last = waits[countWhile(waits, ({ tick }) => tick <= (clock[timeline] ?? 0)) - 1];
      if (last) follows = joined(follows, last.follows);
    }
    return follows;
  }

  record(process: number, key: string, clock: Ticks): void {
    this.#events.set(key, this.follows(process, clock));
  }

  wait(process: number, key: string, { timeline, tick, clock }: Step): void {
    const recorded = this.#events.get(key);
    if (recorded === undefined) return;
    const follows = joined(this.follows(process, clock), recorded);
    if (!this.#waits.has(process)) this.#waits.set(process, new Map());
    const timelines = this.#waits.get(process)!;
    if (!timelines.has(timeline)) timelines.set(timeline, []);
    timelines.get(timeline)!.push({ tick, follows });
  }

  hostWait(key: string): void {
    this.#complete = joined(this.#complete, this.#events.get(key) ?? new Map());
  }

  hostKnows(process: number, clock: Ticks): void {
    this.#complete = this.follows(process, clock);
    for (const [timeline, waits] of this.#waits.get(process) ?? []) {
      const done = countWhile(waits, ({ tick }) => tick <= (clock[timeline] ?? 0));
      if (2 * done >= waits.length) waits.splice(0, done);
    }
  }
}
