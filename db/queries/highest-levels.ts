import { LEVEL_NAMES, SAMPLE, SAMPLE_BUCKET } from '../tiles/layout.ts';
import type { Tile } from '../tiles/tile-reader.ts';
import { asOutsidePools, firstPoolTime } from './first-pool.ts';
import { overview } from './overview.ts';
import { levelsBefore, levelsIn } from './series.ts';
import type { StoredTrace } from './stored-trace.ts';
import type { DeviceRef, LevelsAt, TimeWindow } from './trace-source.ts';

export function highestLevels(trace: StoredTrace, request: DeviceRef & TimeWindow): LevelsAt {
  const { process, device } = request;
  const { offset } = trace.clock(process);
  const [start, to] = [Math.round(request.from) - offset, Math.round(request.to) - offset];
  const pooledAt = firstPoolTime(trace, request);
  const from = to < pooledAt ? start : Math.max(start, pooledAt);
  const { peaks } = overview(trace).devices.find((one) => one.process === process && one.device === device) ?? {};
  const used = peaks?.allocated ? 'allocated' : peaks?.requested ? 'requested' : 'reserved';
  const roots = trace.tiles.roots(process, 'levels', device);
  const exact = roots.every(({ track }) => trace.tiles.hasLeaves(track));
  let best = { time: from, ...levelsIn(levelsBefore(trace, roots, from + 1)) };

  function search(tile: Tile): void {
    if (tile.end <= from || tile.start > to) return;
    const records = trace.tiles.read(tile);
    const [width, first] =
      tile.level === 0 ? [SAMPLE.width, SAMPLE.levels] : [SAMPLE_BUCKET.width, SAMPLE_BUCKET.highest];
    const column = first + LEVEL_NAMES.indexOf(used);
    const children = trace.tiles.children(tile);
    for (let at = 0; at < records.length && records[at]! <= to; at += width) {
      if (records[at + column]! <= best[used]) continue;
      if (children.length > 0) return children.forEach(search);
      if (records[at]! > from) best = { time: records[at]!, ...levelsIn(records, at + first) };
    }
  }
  roots.forEach(search);
  return { ...(to < pooledAt ? asOutsidePools(best.reserved) : best), time: best.time + offset, exact };
}
