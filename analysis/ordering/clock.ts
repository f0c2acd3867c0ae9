/** For each timeline, how many of its operations are known to come before. */
export type Clock = number[];

/** One operation's place: the `tick`-th of a timeline. */
export interface Stamp {
  timeline: number;
  tick: number;
}

export function precedes(stamp: Stamp, clock: Readonly<Clock>): boolean {
  return stamp.tick <= (clock[stamp.timeline] ?? 0);
}

export function join(into: Clock, from: Readonly<Clock>): void {
  for (let timeline = 0; timeline < from.length; timeline++) {
    into[timeline] = Math.max(into[timeline] ?? 0, from[timeline] ?? 0);
  }
}
