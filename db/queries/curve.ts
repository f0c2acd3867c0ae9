import { LEVEL_NAMES } from '../tiles/layout.ts';
import { asOutsidePools, firstPoolTime } from './first-pool.ts';
import { highestLevels } from './highest-levels.ts';
import { pixelTime } from './idle.ts';
import { bucketed, storedLevels } from './series.ts';
import type { StoredTrace } from './stored-trace.ts';
import type { DeviceRef, DrawnWindow, LevelSeries } from './trace-source.ts';

/** A device's levels over a window, with what came before its first pool counted as outside pools. */
export function levels(trace: StoredTrace, request: DeviceRef & DrawnWindow): LevelSeries {
  const series = storedLevels(trace, request);
  const { offset } = trace.clock(request.process);
  const pooledAt = firstPoolTime(trace, request) + offset;
  const { width } = bucketed(request, offset, pixelTime(trace, request));
  for (let at = 0; series.times[at]! <= pooledAt; at++) {
    const from = series.times[at]!;
    const bucketEnd = (Math.floor((from - offset) / width) + 1) * width + offset;
    const to = Math.min(series.times[at + 1] ?? Infinity, bucketEnd) - 1;
    // The bucket in which the first pool begins mixes both ways to count.
    const counted =
      to < pooledAt ? asOutsidePools(series.reserved[at]!) : highestLevels(trace, { ...request, from, to });
    for (const name of LEVEL_NAMES) series[name][at] = counted[name];
  }
  return series;
}
