import { ACTIVITY_TRACK, processOf } from '../ids.ts';
import { RangeRows } from './range-rows.ts';
import { spansIn } from './ranges.ts';
import { shifted } from './records.ts';
import type { StoredTrace } from './stored-trace.ts';
import type { ActivityView, DrawnWindow } from './trace-source.ts';

/** By start. */
export function activities(trace: StoredTrace, request: DrawnWindow & { track: number }): ActivityView[] {
  const process = processOf(request.track);
  const { offset } = trace.clock(process);
  const table = {
    name: '_activity',
    columns: 'name, queued_time AS queuedAt',
    key: ACTIVITY_TRACK,
    value: request.track,
  };
  const rows = new RangeRows();
  return spansIn<Omit<ActivityView, 'depth'>>(trace, table, { ...request, process })
    .sort((a, b) => a.from - b.from || b.to - a.to)
    .flatMap(({ name, from, to, queuedAt }) => {
      const depth = rows.place(null, from, to);
      return depth === null
        ? []
        : { name, from: from + offset, to: to + offset, depth, queuedAt: shifted(queuedAt, offset) };
    });
}
