import type { Connection } from '../database.ts';
import { globalId } from '../ids.ts';
import { createNodeDriver } from '../node-driver.ts';
import { packRecords } from '../tiles/codec.ts';
import { Extents } from '../tiles/extents.ts';
import { SUMMARY_WIDTH, type Records } from '../tiles/layout.ts';
import { summariseBlocks, summariseBuckets, summaryOf } from '../tiles/summaries.ts';
import { TileReader, type Tile } from '../tiles/tile-reader.ts';

/** Fills in a process's zoom levels. Called again, it redoes only those that the new records have changed. */
export function summaryWriter(db: Connection, process: number): (endTime: number) => void {
  const driver = createNodeDriver(db);
  const update = db.prepare('UPDATE _tile SET records = ?, data = ? WHERE track = ? AND level = ? AND ordinal = ?');
  const laneExtents = db.prepare<[number], Buffer>('SELECT extents FROM _lane WHERE id = ?').pluck();
  const lastExtentsByTrack = new Map<number, Buffer>();

  function set({ track, level, ordinal }: Tile, summary: Records): void {
    const width = SUMMARY_WIDTH[track.content];
    update.run(summary.length / width, packRecords(summary, width), track.id, level, ordinal);
  }

  return (endTime) => {
    const reader = new TileReader(driver);
    const stored = (tile: Tile) => (tile.records === null ? undefined : reader.readOnce(tile));
    for (const root of reader.allRoots(process)) {
      const { id, content, owner } = root.track;
      if (root.level === 0 || content === 'segments') continue;
      if (content !== 'blocks') {
        summaryOf(root, reader, summariseBuckets, { get: stored, set });
        continue;
      }
      // New addresses in a lane move everything above them.
      const extents = laneExtents.get(globalId(process, owner))!;
      const get = lastExtentsByTrack.get(id)?.equals(extents) ? stored : () => undefined;
      lastExtentsByTrack.set(id, extents);
      summaryOf(root, reader, summariseBlocks(Extents.unpack(extents), endTime), { get, set });
    }
  };
}
