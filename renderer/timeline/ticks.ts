import { tickStep } from 'd3';
import { PLAIN_AXIS, type TimeAxis } from '../../db/queries/time-axis.ts';
import type { TimeWindow } from '../../db/queries/trace-source.ts';
import { spanOf } from '../state/time-window.ts';
import { formatTime } from '../ui/format.ts';

const TICK_SPACING = 110;
/** Among folds, ticks are unevenly spaced. */
const LEAST_SPACING = 80;
/** Their finest step cuts the window into at least this many parts. */
const FINEST_PARTS = 50;

export interface TimeTicks {
  times: number[];
  /** Deep in a trace, labels count from this round moment, so that they stay short. */
  origin: number;
  label(time: number): string;
}

function multiplesOutsideFolds(step: number, window: TimeWindow, folds: readonly TimeWindow[]): number[] {
  const times: number[] = [];
  const nextFrom = (time: number) => Math.ceil(time / step) * step;
  for (let time = nextFrom(window.from); time <= window.to;) {
    const fold = folds.find(({ from, to }) => from < time && time < to);
    if (!fold) times.push(time);
    time = fold ? nextFrom(fold.to) : time + step;
  }
  return times;
}

/** Among folds no one step will do, so the roundest times choose their places first. */
function roundestTimes(finest: number, window: TimeWindow, folds: TimeWindow[], x: (time: number) => number): number[] {
  const kept = new Map<number, number>();
  for (let power = 10 ** Math.ceil(Math.log10(spanOf(window))); power >= finest; power /= 10) {
    for (const step of [power, power / 2].filter((each) => each >= finest)) {
      for (const time of multiplesOutsideFolds(step, window, folds)) {
        const at = x(time);
        if ([...kept.values()].every((other) => Math.abs(other - at) >= LEAST_SPACING)) kept.set(time, at);
      }
    }
  }
  return [...kept.keys()].sort((a, b) => a - b);
}

/** Round times, none of them inside a fold. */
export function timeTicks(window: TimeWindow, width: number, axis: TimeAxis = PLAIN_AXIS): TimeTicks {
  const length = axis.lengthOf(window);
  const folds = axis.folds.filter(({ from, to }) => to > window.from && from < window.to);
  const even = Math.max(tickStep(0, length, Math.max(width / TICK_SPACING, 1)), 1);
  const step = folds.length > 0 ? Math.max(10 ** Math.floor(Math.log10(length / FINEST_PARTS)), 1) : even;
  const x = (time: number) => (axis.positionOf(time) / length) * width;
  const times = folds.length > 0 ? roundestTimes(step, window, folds, x) : multiplesOutsideFolds(step, window, []);
  const round = 10 ** Math.ceil(Math.log10(spanOf(window)));
  const origin = window.from > 100 * spanOf(window) ? Math.floor(window.from / round) * round : 0;
  return { times, origin, label: (time) => `${origin ? '+' : ''}${formatTime(time - origin, step)}` };
}

/** Multiples of a power of two, which are round in every binary unit: at most `count`, and up to `top`. */
export function byteTicks(top: number, count: number): number[] {
  const step = 2 ** Math.max(Math.floor(Math.log2(top / (Math.min(count, 8) + 1))) + 1, 0);
  return Array.from({ length: Math.floor(top / step) }, (_, index) => (index + 1) * step);
}
