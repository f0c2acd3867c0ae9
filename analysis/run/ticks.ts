import type { Clock } from '../ordering/clock.ts';
import type { TickTree } from '../ordering/tick-tree.ts';

/** A clock as a plain list, with a number for each timeline. */
export type Ticks = readonly number[];

export function ticksOf(clock: Readonly<Clock>): Ticks {
  const list: number[] = [];
  const read = ({ ticks, branches, stride }: TickTree, first: number): void => {
    while (ticks.length > 0 && list.length < first) list.push(0);
    list.push(...ticks);
    branches.forEach((branch, index) => read(branch, first + index * stride));
  };
  read(clock.ticks, 0);
  return list;
}

export const laterTicks = (a: Ticks, b: Ticks): Ticks =>
  a.length < b.length ? laterTicks(b, a) : a.map((tick, timeline) => Math.max(tick, b[timeline] ?? 0));
