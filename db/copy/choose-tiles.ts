import { referenced } from '../ids.ts';
import { overview } from '../queries/overview.ts';
import type { StoredTrace } from '../queries/stored-trace.ts';
import { CLUSTER, KEPT, MARK, SPAN, type TrackContent } from '../tiles/layout.ts';
import type { Tile } from '../tiles/tile-reader.ts';

/** What a reduced copy holds, by global id. */
export interface Kept {
  /** By track. A track that is absent is dropped whole. */
  finestLevels: Map<number, number>;
  dropsBlocks: boolean;
  blocks: Set<number>;
  segments: Set<number>;
  operations: Set<number>;
  classes: Set<number>;
  calls: Set<number>;
}

/** A leaf's records can be selected, so their rows come with it. */
const ROW_BYTES: Record<TrackContent, number> = { blocks: 100, segments: 80, operations: 100, levels: 0 };

function levelBytes(trace: StoredTrace, { track, total }: Tile, level: number): number {
  const [row] = trace.driver.all<{ tiles: number; bytes: number }>(
    'SELECT count(*) AS tiles, total(length(data)) AS bytes FROM _tile WHERE track = ? AND level = ?',
    track.id,
    level,
  );
  if (!row?.tiles) return Infinity;
  return row.bytes + (level === 0 ? total * ROW_BYTES[track.content] : 0);
}

/** Keeps the cheapest further level of any track, again and again. */
function finestLevels(trace: StoredTrace, roots: Tile[], budget: number): Map<number, number> {
  const steps = roots.flatMap((root) => {
    // Without summaries, all of a track is kept or none.
    const top = root.records === null ? 0 : root.level;
    let order = 0;
    return Array.from({ length: top + 1 }, (_, depth) => {
      const level = top - depth;
      const bytes = levelBytes(trace, root, level);
      const required = level === top && (root.records !== null || root.track.scale === KEPT);
      order = required ? 0 : Math.max(order, bytes);
      return { track: root.track.id, level, bytes, required, order };
    });
  });
  const finest = new Map<number, number>();
  let spent = 0;
  for (const { track, level, bytes, required } of steps
    .filter(({ bytes }) => bytes < Infinity)
    .sort((a, b) => a.order - b.order)) {
    spent += bytes;
    if (!required && spent > budget) break;
    finest.set(track, level);
  }
  return finest;
}

function keepReferenced(trace: StoredTrace, tile: Tile, kept: Kept): void {
  const { track, level } = tile;
  if (track.content === 'levels' || level < (kept.finestLevels.get(track.id) ?? Infinity)) return;
  const keep = (ids: Set<number>, field: number, width: number) => {
    const records = tile.records === null ? [] : trace.tiles.read(tile);
    for (let i = field; i < records.length; i += width) ids.add(referenced(track.id, records[i]!));
  };
  if (track.content === 'operations') {
    keep(kept.calls, MARK.call, MARK.width);
    if (level === 0) keep(kept.operations, MARK.id, MARK.width);
  } else if (level === 0) {
    keep(kept[track.content], SPAN.id, SPAN.width);
  } else if (track.content === 'blocks') {
    keep(kept.classes, CLUSTER.class, CLUSTER.width);
  }
  for (const child of trace.tiles.children(tile)) keepReferenced(trace, child, kept);
}

/** The zoom levels that fit a budget, and the rows that they refer to. */
export function chooseTiles(trace: StoredTrace, budget: number): Kept {
  const roots = overview(trace).processes.flatMap(({ id }) => trace.tiles.allRoots(id));
  const finest = finestLevels(trace, roots, budget);
  const kept: Kept = {
    finestLevels: finest,
    dropsBlocks: roots.some(({ track }) => track.content === 'blocks' && finest.get(track.id) !== 0),
    blocks: new Set(),
    segments: new Set(),
    operations: new Set(),
    classes: new Set(),
    calls: new Set(),
  };
  for (const root of roots) keepReferenced(trace, root, kept);
  return kept;
}
