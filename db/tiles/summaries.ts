// How a tile's summary follows from its children. An import stores these; a filter works out its own on demand.
import { LevelBuckets, MarkBuckets, tileBucketWidth } from './buckets.ts';
import type { Extents } from './extents.ts';
import { SPAN, type Records } from './layout.ts';
import { Occupancy } from './occupancy.ts';
import type { Tile, TileReader } from './tile-reader.ts';

export type Summarise = (tile: Tile, children: { leaf: boolean; records: Records }[]) => Records;
export type BlockTest = (blockClass: number, size: number) => boolean;

export const COLUMNS_PER_TILE = 32;
const CLUSTERS_PER_TILE = 384;

export const summariseBuckets: Summarise = (tile, children) => {
  const buckets = new (tile.track.content === 'levels' ? LevelBuckets : MarkBuckets)(tileBucketWidth(tile));
  for (const { leaf, records } of children) buckets.add(records, leaf, -Infinity, Infinity);
  return buckets.list.records;
};

export function summariseBlocks(extents: Extents, endTime: number, accepts?: BlockTest): Summarise {
  return (tile, children) => {
    const area = { start: tile.start, end: Math.min(tile.end, endTime), bottom: 0, top: extents.height };
    const occupancy = new Occupancy(area, COLUMNS_PER_TILE);
    for (const { leaf, records } of children) {
      if (!leaf) {
        occupancy.addClusters(records);
        continue;
      }
      for (let i = 0; i < records.length; i += SPAN.width) {
        const size = records[i + SPAN.size]!;
        const blockClass = records[i + SPAN.class]!;
        if (accepts && !accepts(blockClass, size)) continue;
        const offset = extents.offsetOf(records[i + SPAN.position]!);
        occupancy.addBlock(records[i + SPAN.start]!, records[i + SPAN.end]!, offset, size, blockClass);
      }
    }
    return occupancy.finish(CLUSTERS_PER_TILE);
  };
}

export interface SummaryStore {
  get(tile: Tile): Records | undefined;
  set(tile: Tile, summary: Records): void;
}

/** A tile's summary, working out those beneath it that `store` lacks. */
export function summaryOf(tile: Tile, reader: TileReader, summarise: Summarise, store: SummaryStore): Records {
  let summary = store.get(tile);
  if (!summary) {
    const children = reader.children(tile).map((child) => ({
      leaf: child.level === 0,
      records: child.level === 0 ? reader.readOnce(child) : summaryOf(child, reader, summarise, store),
    }));
    store.set(tile, (summary = summarise(tile, children)));
  }
  return summary;
}
