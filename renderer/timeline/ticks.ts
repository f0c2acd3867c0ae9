import { tickStep } from 'd3';
import { PLAIN_AXIS, type TimeAxis } from '../../db/queries/time-axis.ts';
import type { TimeWindow } from '../../db/queries/trace-source.ts';
import { spanOf } from '../state/time-window.ts';
import { formatTime } from '../ui/format.ts';

const TICK_SPACING = 110;
/** Among folds, ticks are unevenly spaced. */
const LEAST_SPACING = 90;

export interface TimeTicks {
  times: number[];
  /** Deep in a trace, labels count from this round moment, so that they stay short. */
  origin: number;
  label(time: number): string;
}

/** Round times, none of them inside a fold. */
export function timeTicks(window: TimeWindow, width: number, axis: TimeAxis = PLAIN_AXIS): TimeTicks {
  const length = axis.lengthOf(window);
  const folds = axis.folds.filter(({ from, to }) => to > window.from && from < window.to);
  // The stretches between folds are short, so a round time falls in fewer of them.
  const count = Math.max(width / TICK_SPACING, 1) * (folds.length > 2 ? 3 : 1);
  const step = Math.max(tickStep(0, length, count), 1);
  const times: number[] = [];
  const nextFrom = (time: number) => Math.ceil(time / step) * step;
  for (let time = nextFrom(window.from); time <= window.to;) {
    const fold = folds.find(({ from, to }) => from < time && time < to);
    const room = (axis.lengthOf({ from: times.at(-1) ?? -Infinity, to: time }) / length) * width;
    if (!fold && (room >= LEAST_SPACING || folds.length === 0)) times.push(time);
    time = fold ? nextFrom(fold.to) : time + step;
  }
  const round = 10 ** Math.ceil(Math.log10(spanOf(window)));
  const origin = window.from > 100 * spanOf(window) ? Math.floor(window.from / round) * round : 0;
  return { times, origin, label: (time) => `${origin ? '+' : ''}${formatTime(time - origin, step)}` };
}

/** Multiples of a power of two, which are round in every binary unit: at most `count`, and up to `top`. */
export function byteTicks(top: number, count: number): number[] {
  const step = 2 ** Math.max(Math.floor(Math.log2(top / (Math.min(count, 8) + 1))) + 1, 0);
  return Array.from({ length: Math.floor(top / step) }, (_, index) => (index + 1) * step);
}
