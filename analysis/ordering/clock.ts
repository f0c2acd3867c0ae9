import { firstAgreement, includes, NO_TICKS, tickAt, union, withTick } from './tick-tree.ts';

/** One operation's place: the `tick`-th of a timeline. */
export interface Stamp {
  timeline: number;
  tick: number;
}

/** For each timeline, how many of its operations are known to come before. */
export class Clock {
  ticks = NO_TICKS;

  at(timeline: number): number {
    return tickAt(this.ticks, timeline);
  }

  /** It costs the same however many timelines there are. */
  copy(): Clock {
    const copy = new Clock();
    copy.ticks = this.ticks;
    return copy;
  }

  /** Whether all that precedes the other precedes this one. */
  covers(other: Readonly<Clock>): boolean {
    return includes(this.ticks, other.ticks);
  }

  /** The first timeline on which both have come equally far, or -1. */
  firstLevelWith(other: Readonly<Clock>): number {
    return firstAgreement(this.ticks, other.ticks);
  }
}

export function precedes(stamp: Stamp, clock: Readonly<Clock>): boolean {
  return stamp.tick <= tickAt(clock.ticks, stamp.timeline);
}

export function join(into: Clock, from: Readonly<Clock> | undefined): void {
  if (from !== undefined) into.ticks = union(into.ticks, from.ticks);
}

export function joinStamp(into: Clock, stamp: Stamp): void {
  if (!precedes(stamp, into)) into.ticks = withTick(into.ticks, stamp.timeline, stamp.tick);
}

/** Not by way of a stamp: after one with so large a tick, V8 would box the tick of every stamp and access. */
export function joinWholeTimeline(into: Clock, timeline: number): void {
  into.ticks = withTick(into.ticks, timeline, Number.MAX_SAFE_INTEGER);
}
