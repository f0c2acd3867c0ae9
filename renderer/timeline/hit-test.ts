// What lies under the pointer.
import { least } from 'd3';
import type {
  ActivityView,
  BlockCluster,
  BlockSpan,
  DeviceView,
  LaneWindow,
  OomView,
  OperationMark,
  RangeView,
  TimeWindow,
} from '../../db/queries/trace-source.ts';
import { peakOf, sameDevice } from '../state/devices.ts';
import { spanOf } from '../state/time-window.ts';
import type { Box } from '../ui/canvas.ts';
import { sharedTop, yScale } from './draw-levels.ts';
import { depthsIn, LABELLED_HEIGHT, type LaneRow } from './rows.ts';
import { blockBox, extentBox, laneArea, rangeBox, rowBox, timeAt, xOf, type Scene, type Track } from './scene.ts';
import type { Point } from './shapes.ts';

export type Hit =
  | { type: 'block'; block: BlockSpan }
  | { type: 'cluster'; cluster: BlockCluster; lane: number; thin: boolean }
  | { type: 'operation'; mark: OperationMark }
  | { type: 'range'; range: RangeView | ActivityView }
  | LevelsHit;

export interface LevelsHit {
  type: 'levels';
  device: DeviceView;
  /** The pixel's times, or the one moment of a mark. The hit stands for the fullest moment among them. */
  window: TimeWindow;
  /** The pointer's height on the curve's scale. */
  bytes: number;
  stacked: boolean;
  atPeak: boolean;
  oom: OomView | undefined;
}

/** How far the pointer may miss a thin shape, in pixels. */
const REACH = 3;
/** How far the pointer may miss the mark of a peak. */
const PEAK_REACH = 6;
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
  return scene.tracks.find(({ row }) => y <= rowBox(scene, row).y + row.height - 1);
}

export function hitTest(scene: Scene, point: Point): Hit | undefined {
  const track = trackAt(scene, point.y);
  if (!track) return undefined;
  const { row, lane, ranges, levels, usage } = track;
  if (row.type === 'lane') return lane && hitLane(scene, row, lane, point);
  if (row.type === 'ranges' || row.type === 'activities') {
    const shown = ranges?.filter(({ depth }) => depth < depthsIn(row)) ?? [];
    const range = nearest(shown, (candidate) => distance(rangeBox(scene, row, candidate), point), 1);
    return range && { type: 'range', range };
  }
  const { device } = row;
  if (!device || !levels) return undefined;
  const away = ({ time }: { time: number }) => Math.abs(xOf(scene, time) - point.x);
  const ooms = scene.overview.ooms.filter((oom) => sameDevice(oom, device));
  const oom = nearest(ooms, away);
  const peak = peakOf(device);
  const atPeak = !oom && peak !== null && away(peak) <= PEAK_REACH;
  const mark = oom ?? (atPeak ? peak : undefined);
  const edge = (x: number) => mark?.time ?? Math.min(timeAt(scene, x), scene.overview.duration);
  const box = rowBox(scene, row);
  const scale = yScale({ box, top: sharedTop(scene.overview, device), labelled: box.height >= LABELLED_HEIGHT });
  const window = { from: edge(Math.floor(point.x)), to: edge(Math.floor(point.x) + 1) };
  return { type: 'levels', device, window, bytes: scale.invert(point.y), stacked: usage !== undefined, atPeak, oom };
}
