import type { Connection } from '../database.ts';
import { globalId } from '../ids.ts';
import { createNodeDriver } from '../node-driver.ts';
import { packRecords } from '../tiles/codec.ts';
import { Extents } from '../tiles/extents.ts';
import { SUMMARY_WIDTH } from '../tiles/layout.ts';
import { summariseBlocks, summariseBuckets, summaryOf, type SummaryStore } from '../tiles/summaries.ts';
import { TileReader } from '../tiles/tile-reader.ts';

/** Fills in a finished process's zoom levels, which need the final height of each lane. */
export function storeSummaries(db: Connection, process: number, endTime: number): void {
  const reader = new TileReader(createNodeDriver(db));
  const update = db.prepare('UPDATE _tile SET records = ?, data = ? WHERE track = ? AND level = ? AND ordinal = ?');
  const laneExtents = db.prepare<[number], Uint8Array>('SELECT extents FROM _lane WHERE id = ?').pluck();
  const store: SummaryStore = {
    get: () => undefined,
    set({ track, level, ordinal }, summary) {
      const width = SUMMARY_WIDTH[track.content];
      update.run(summary.length / width, packRecords(summary, width), track.id, level, ordinal);
    },
  };
  for (const root of reader.allRoots(process)) {
    const { content, owner } = root.track;
    if (root.level === 0 || content === 'segments') continue;
    const summarise =
      content === 'blocks'
        ? summariseBlocks(Extents.unpack(laneExtents.get(globalId(process, owner))!), endTime)
        : summariseBuckets;
    summaryOf(root, reader, summarise, store);
  }
}
