import { ticks, tickStep } from 'd3';
import type { TimeWindow } from '../../db/queries/trace-source.ts';
import { spanOf } from '../state/time-window.ts';
import { formatTime } from '../ui/format.ts';

const TICK_SPACING = 110;

export interface TimeTicks {
  times: number[];
  /** Deep in a trace, labels count from this round moment, so that they stay short. */
  origin: number;
  label(time: number): string;
}

export function timeTicks(window: TimeWindow, width: number): TimeTicks {
  const count = Math.max(Math.min(width / TICK_SPACING, spanOf(window)), 1);
  const step = tickStep(window.from, window.to, count);
  const round = 10 ** Math.ceil(Math.log10(spanOf(window)));
  const origin = window.from > 100 * spanOf(window) ? Math.floor(window.from / round) * round : 0;
  return {
    times: ticks(window.from, window.to, count),
    origin,
    label: (time) => `${origin ? '+' : ''}${formatTime(time - origin, step)}`,
  };
}
