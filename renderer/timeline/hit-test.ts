// What lies under the pointer.
import { bisectRight, least } from 'd3';
import type {
  BlockCluster,
  BlockSpan,
  DeviceView,
  LaneWindow,
  Levels,
  OomView,
  OperationMark,
  RangeView,
} from '../../db/queries/trace-source.ts';
import { sameDevice } from '../state/devices.ts';
import { spanOf } from '../state/time-window.ts';
import type { Box } from '../ui/canvas.ts';
import { MOST_RANGE_ROWS, type LaneRow } from './rows.ts';
import { blockBox, extentBox, laneArea, rangeBox, timeAt, xOf, type Scene, type Track } from './scene.ts';
import type { Point } from './shapes.ts';

export type Hit =
  | { type: 'block'; block: BlockSpan }
  | { type: 'cluster'; cluster: BlockCluster; lane: number; thin: boolean }
  | { type: 'operation'; mark: OperationMark }
  | { type: 'range'; range: RangeView }
  | { type: 'levels'; device: DeviceView; time: number; levels: Levels; oom: OomView | undefined };

/** How far the pointer may miss a thin shape, in pixels. */
const REACH = 3;
/** A cluster lower than this share of its lane needs a vertical zoom as well. */
const THIN = 0.05;

function distance(box: Box | null, { x, y }: Point): number {
  if (!box) return Infinity;
  return Math.max(box.x - x, x - box.x - box.width, box.y - y, y - box.y - box.height, 0);
}

function nearest<T>(items: T[], distanceOf: (item: T) => number, reach = REACH): T | undefined {
  // The last of equals is the one drawn on top.
  const best = least(items.toReversed(), distanceOf);
  return best !== undefined && distanceOf(best) <= reach ? best : undefined;
}

function hitLane(scene: Scene, row: LaneRow, data: LaneWindow, point: Point): Hit | undefined {
  const area = laneArea(scene, row);
  if (row.lane.operations > 0 && (point.y < area.y - 1 || row.lane.blocks === 0)) {
    const mark = nearest(data.operations, ({ time }) => Math.abs(xOf(scene, time) - point.x), 2 * REACH);
    return mark && { type: 'operation', mark };
  }
  const toBlock = (block: BlockSpan) => distance(blockBox(scene, area, block), point);
  const block = nearest(data.blocks, toBlock);
  if (block && toBlock(block) === 0) return { type: 'block', block };
  const cluster = nearest(
    data.clusters,
    ({ from, to, offset, size }) => distance(extentBox(scene, area, from, to, offset, size), point),
    block ? 0 : REACH,
  );
  if (!cluster) return block && { type: 'block', block };
  return { type: 'cluster', cluster, lane: row.lane.id, thin: cluster.size < THIN * spanOf(area.bytes) };
}

export function trackAt(scene: Scene, y: number): Track | undefined {
  return scene.tracks.find(({ row }) => y + scene.scrollTop < row.top + row.height);
}

export function hitTest(scene: Scene, point: Point): Hit | undefined {
  const track = trackAt(scene, point.y);
  if (!track) return undefined;
  const { row, lane, ranges, levels: series } = track;
  if (row.type === 'lane') return lane && hitLane(scene, row, lane, point);
  if (row.type === 'ranges') {
    const shown = ranges?.filter(({ depth }) => depth < MOST_RANGE_ROWS) ?? [];
    const range = nearest(shown, (candidate) => distance(rangeBox(scene, row, candidate), point), 1);
    return range && { type: 'range', range };
  }
  const { device } = row;
  if (!device || !series) return undefined;
  const ooms = scene.overview.ooms.filter((oom) => sameDevice(oom, device));
  const oom = nearest(ooms, ({ time }) => Math.abs(xOf(scene, time) - point.x));
  const time = oom?.time ?? Math.min(timeAt(scene, point.x), scene.overview.duration);
  const at = (level: keyof Levels) => series[level][bisectRight(series.times, time) - 1] ?? 0;
  const levels = {
    requested: at('requested'),
    allocated: at('allocated'),
    pendingFree: at('pendingFree'),
    reserved: at('reserved'),
    outOfPool: at('outOfPool'),
  };
  return { type: 'levels', device, time, levels, oom };
}
