import { globalId } from '../ids.ts';
import { CLUSTER, SPAN, type Records } from '../tiles/layout.ts';
import { Occupancy, type Area } from '../tiles/occupancy.ts';
import { RecordList } from '../tiles/record-list.ts';
import { axisOf } from './idle.ts';
import { laneTiles, type LaneTiles } from './lane-tiles.ts';
import { operationMarks } from './series.ts';
import type { StoredLane, StoredTrace } from './stored-trace.ts';
import type { BlockCluster, BlockSpan, LaneRequest, LaneWindow } from './trace-source.ts';

const BLOCKS_PER_PIXEL = 1.5;
/** Where the blocks are too many to list, the clusters take part of their room. */
const CROWDED_SHARE = 2 / 3;
const CLUSTERS_PER_PIXEL = 0.5;
const PIXELS_PER_COLUMN = 8;
const MIN_PIXELS = 256;
const MAX_PIXELS = 8192;
const AREA_GRADES = 256;

/** The spans that show in `area`, each with its offset in place of its position. */
function visibleSpans(trace: StoredTrace, lane: StoredLane, tiles: LaneTiles, area: Area): Records {
  const extents = trace.extents(lane.id);
  const visible = new RecordList(SPAN.width);
  for (const spans of tiles.spans) {
    for (let i = 0; i < spans.length; i += SPAN.width) {
      if (spans[i + SPAN.start]! > area.end || spans[i + SPAN.end]! < area.start) continue;
      const size = spans[i + SPAN.size]!;
      const offset = extents.offsetOf(spans[i + SPAN.position]!);
      if (offset > area.top || offset + size < area.bottom) continue;
      if (tiles.accepts && !tiles.accepts(spans[i + SPAN.class]!, size)) continue;
      const at = visible.appendFrom(spans, i);
      visible.data[at + SPAN.position] = offset;
    }
  }
  return visible.records;
}

/** From a process's own time to a position on the axis. */
type Along = (time: number) => number;

function clustersAlong(clusters: Records, along: Along): Records {
  const moved = clusters.slice();
  for (let i = 0; i < moved.length; i += CLUSTER.width) {
    moved[i + CLUSTER.start] = along(moved[i + CLUSTER.start]!);
    moved[i + CLUSTER.end] = along(moved[i + CLUSTER.end]!);
  }
  return moved;
}

/** Picks at most `limit` of the largest spans on screen. Those of like area go together, so that repeats look alike. */
function largest(spans: Records, area: Area, along: Along, limit: number): (index: number) => boolean {
  if (spans.length <= limit * SPAN.width) return () => true;
  const grades = new Uint8Array(spans.length / SPAN.width);
  const counts = new Uint32Array(AREA_GRADES);
  for (let index = 0, i = 0; index < grades.length; index++, i += SPAN.width) {
    const duration =
      Math.min(along(spans[i + SPAN.end]!), area.end) - Math.max(along(spans[i + SPAN.start]!), area.start);
    grades[index] = Math.min(2 * Math.log2(1 + duration * spans[i + SPAN.size]!), AREA_GRADES - 1);
    counts[grades[index]!]!++;
  }
  let least = AREA_GRADES;
  for (let room = limit * CROWDED_SHARE; least > 0 && counts[least - 1]! <= room; least--) room -= counts[least - 1]!;
  return (index) => grades[index]! >= least;
}

export function laneWindow(trace: StoredTrace, request: LaneRequest): LaneWindow {
  const lane = trace.lanes.get(request.lane);
  if (!lane) return { blocks: [], clusters: [], operations: [] };
  const { process } = lane;
  const { offset: shift, end } = trace.clock(process);
  const pixels = Math.min(Math.max(Math.round(request.pixels) || 0, MIN_PIXELS), MAX_PIXELS);
  const columns = Math.ceil(pixels / PIXELS_PER_COLUMN);
  const area: Area = {
    start: request.from - shift,
    end: request.to - shift,
    bottom: request.bytes?.from ?? 0,
    top: request.bytes?.to ?? trace.extents(lane.id).height,
  };
  // Clusters are formed along the axis, so that a fold takes few of the columns.
  const axis = axisOf(trace, request);
  const along = (time: number) => axis.positionOf(time + shift);
  const drawnArea = { ...area, start: along(area.start), end: along(area.end) };
  const tiles = laneTiles(trace, lane, area, (drawnArea.end - drawnArea.start) / columns, request.filter);
  const spans = visibleSpans(trace, lane, tiles, area);
  const isListed = largest(spans, drawnArea, along, pixels * BLOCKS_PER_PIXEL);
  const classOf = (local: number) => trace.classes.get(globalId(process, local));
  const timeOrNull = (time: number) => (time === Infinity ? null : time + shift);

  let occupancy: Occupancy | undefined;
  const rest = () => (occupancy ??= new Occupancy(drawnArea, columns));
  const blocks: BlockSpan[] = [];
  for (let index = 0, i = 0; i < spans.length; index++, i += SPAN.width) {
    const offset = spans[i + SPAN.position]!;
    const size = spans[i + SPAN.size]!;
    if (!isListed(index)) {
      rest().addBlock(
        along(spans[i + SPAN.start]!),
        along(Math.min(spans[i + SPAN.end]!, end)),
        offset,
        size,
        spans[i + SPAN.class]!,
      );
      continue;
    }
    const { registration, pool, allocStack } = classOf(spans[i + SPAN.class]!);
    blocks.push({
      id: globalId(process, spans[i + SPAN.id]!),
      lane: lane.id,
      offset,
      size,
      allocTime: spans[i + SPAN.start]! + shift,
      freeTime: timeOrNull(spans[i + SPAN.free]!),
      reusableTime: timeOrNull(spans[i + SPAN.end]!),
      registration,
      pool,
      stack: allocStack,
    });
  }
  for (const summary of tiles.clusters) rest().addClusters(clustersAlong(summary, along));

  const clusters: BlockCluster[] = [];
  const records = occupancy?.finish(pixels * CLUSTERS_PER_PIXEL) ?? [];
  for (let i = 0; i < records.length; i += CLUSTER.width) {
    const { registration, pool, allocStack } = classOf(records[i + CLUSTER.class]!);
    clusters.push({
      from: axis.timeAt(records[i + CLUSTER.start]!),
      to: axis.timeAt(records[i + CLUSTER.end]!),
      offset: records[i + CLUSTER.offset]!,
      size: records[i + CLUSTER.size]!,
      density: records[i + CLUSTER.density]!,
      registration,
      pool,
      stack: allocStack,
    });
  }
  return { blocks, clusters, operations: operationMarks(trace, lane, request) };
}
