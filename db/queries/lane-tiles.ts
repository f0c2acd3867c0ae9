// Chooses the tiles that answer a lane's window within a fixed amount of reading.
import { sumOf } from '../../analysis/sum.ts';
import { localId } from '../ids.ts';
import { FAN_OUT, KEPT, shortestOfScale, type Records } from '../tiles/layout.ts';
import type { Area } from '../tiles/occupancy.ts';
import { COLUMNS_PER_TILE, summariseBlocks, summaryOf, type BlockTest } from '../tiles/summaries.ts';
import type { Tile } from '../tiles/tile-reader.ts';
import { laneFilter } from './block-filter.ts';
import type { StoredLane, StoredTrace } from './stored-trace.ts';
import type { BlockFilter } from './trace-source.ts';

export interface LaneTiles {
  /** Unfiltered: test them with `accepts`. */
  spans: Records[];
  clusters: Records[];
  accepts: BlockTest | undefined;
}

const RECORDS_READ = 12_000;

const cost = (tiles: Tile[]) => sumOf(tiles, (tile) => tile.records ?? 0);

/** Goes down each track a level at a time, the cheapest first, so rare long blocks stay whole the longest. */
function descend(trace: StoredTrace, roots: Tile[], visible: (tile: Tile) => boolean, columnWidth: number): Tile[] {
  const below = (tiles: Tile[]) => {
    // Finer summaries would look the same, so they are only worth passing through on the way to whole blocks.
    const fineEnough = tiles.every(({ start, end }) => end - start <= columnWidth * COLUMNS_PER_TILE);
    if (fineEnough && sumOf(tiles, ({ total }) => total) > FAN_OUT * RECORDS_READ) return null;
    const children = tiles.flatMap((tile) => trace.tiles.children(tile));
    return children.length > 0 ? children.filter(visible) : null;
  };
  const tracks = roots.map((root) => ({ tiles: [root], next: below([root]) }));
  let spent = cost(roots);
  for (;;) {
    const [track] = tracks.filter(({ next }) => next).sort((a, b) => cost(a.next!) - cost(b.next!));
    if (!track) return tracks.flatMap(({ tiles }) => tiles);
    const extra = cost(track.next!) - cost(track.tiles);
    if (extra > 0 && spent + extra > RECORDS_READ) {
      track.next = null;
    } else {
      spent += extra;
      track.tiles = track.next!;
      track.next = below(track.tiles);
    }
  }
}

export function laneTiles(
  trace: StoredTrace,
  lane: StoredLane,
  area: Area,
  columnWidth: number,
  filter?: BlockFilter,
): LaneTiles {
  const { accepts, rejectsAll, summaries } = laneFilter(trace, lane, filter);
  if (rejectsAll) return { spans: [], clusters: [], accepts };
  const extents = trace.extents(lane.id);
  const visible = (tile: Tile) =>
    tile.start <= area.end &&
    tile.end >= area.start &&
    extents.offsetOf(tile.low) <= area.top &&
    extents.offsetOf(tile.high) >= area.bottom;
  const roots = trace.tiles.roots(lane.process, 'blocks', localId(lane.id)).filter(visible);

  // No zoom in time can thin out the blocks that outlast the window, so a vertical zoom reads all of those.
  const zoomedVertically = area.top - area.bottom < extents.height;
  const readWhole = ({ track }: Tile) =>
    track.scale === KEPT ||
    (zoomedVertically && shortestOfScale(track.scale) >= area.end - area.start && trace.tiles.hasLeaves(track));
  const tiles = [
    ...trace.tiles.leaves(roots.filter(readWhole), visible),
    ...descend(
      trace,
      roots.filter((root) => !readWhole(root)),
      visible,
      columnWidth,
    ),
  ];

  const summarise = summariseBlocks(extents, trace.clock(lane.process).end, accepts);
  return {
    accepts,
    spans: tiles.filter(({ level }) => level === 0).map((tile) => trace.tiles.read(tile)),
    clusters: tiles
      .filter(({ level }) => level > 0)
      .map((tile) => (accepts ? summaryOf(tile, trace.tiles, summarise, summaries) : trace.tiles.read(tile))),
  };
}
