import { idRange } from '../ids.ts';
import { DamageError, type Driver } from '../queries/driver.ts';
import { RecentProcesses } from '../queries/recent-processes.ts';
import { unpackRecords } from './codec.ts';
import { FAN_OUT, LEAF_LAYOUT, SUMMARY_WIDTH, type Records, type TileBounds, type TrackContent } from './layout.ts';

export interface Track {
  id: number;
  content: TrackContent;
  /** The lane's local id, or the device. */
  owner: number;
  scale: number;
}

export interface Tile extends TileBounds {
  track: Track;
  /** 0 for a leaf. */
  level: number;
  ordinal: number;
  /** How many records it stores; null above the leaves of a track that has no summaries. */
  records: number | null;
  children?: Tile[];
}

const TILES = `SELECT level, ordinal, start_time AS start, end_time AS "end", low, high, total, records FROM _tile`;
const MAX_LEVEL = 24;
const MAX_RECORDS = 4096;
const CACHE_BYTES = 48 << 20;

/** Walks the tile trees of a database that does not change meanwhile. */
export class TileReader {
  private readonly driver: Driver;
  private readonly rootsByProcess = new RecentProcesses((process) => this.rootsOf(process));
  private readonly cache = new Map<Tile, Records>();
  private cachedBytes = 0;

  constructor(driver: Driver) {
    this.driver = driver;
  }

  /** The root tile of each of an owner's tracks. */
  roots(process: number, content: TrackContent, owner: number): Tile[] {
    return this.rootsByProcess.of(process).get(`${content} ${owner}`) ?? [];
  }

  allRoots(process: number): Tile[] {
    return [...this.rootsByProcess.of(process).values()].flat();
  }

  /** None for a leaf, nor where a reduced copy has dropped them. */
  children(tile: Tile): Tile[] {
    if (tile.level === 0) return [];
    const first = tile.ordinal * FAN_OUT;
    return (tile.children ??= this.select(
      tile.track,
      'AND level = ? AND ordinal BETWEEN ? AND ? ORDER BY ordinal',
      tile.level - 1,
      first,
      first + FAN_OUT - 1,
    ));
  }

  /** False where a reduced copy has dropped them. */
  hasLeaves(track: Track): boolean {
    return this.select(track, 'AND level = 0 LIMIT 1').length > 0;
  }

  /** The leaves under `tiles` that `wanted` accepts, along with all their ancestors. */
  *leaves(tiles: Tile[], wanted: (tile: Tile) => boolean): Generator<Tile> {
    for (const tile of tiles) {
      if (!wanted(tile)) continue;
      if (tile.level === 0) yield tile;
      else yield* this.leaves(this.children(tile), wanted);
    }
  }

  /** A tile's stored records, kept for the next call. */
  read(tile: Tile): Records {
    const cached = this.cache.get(tile);
    if (cached) return cached;
    const records = this.readOnce(tile);
    if (this.cachedBytes > CACHE_BYTES) {
      this.cache.clear();
      this.cachedBytes = 0;
    }
    this.cache.set(tile, records);
    this.cachedBytes += records.byteLength;
    return records;
  }

  /** As `read`, for a scan that would only flush the cache. */
  readOnce({ track, level, ordinal, records }: Tile): Records {
    const [row] = this.driver.all<{ data: Uint8Array }>(
      'SELECT data FROM _tile WHERE track = ? AND level = ? AND ordinal = ?',
      track.id,
      level,
      ordinal,
    );
    const width = level === 0 ? LEAF_LAYOUT[track.content].width : SUMMARY_WIDTH[track.content];
    if (!row || records === null || records > MAX_RECORDS) throw new DamageError('a tile is malformed');
    return unpackRecords(row.data, records, width);
  }

  private rootsOf(process: number): Map<string, Tile[]> {
    const tiles = this.driver
      .all<Track>('SELECT * FROM _track WHERE id BETWEEN ? AND ?', ...idRange(process))
      .flatMap((track) => this.select(track, 'AND level <= ? ORDER BY level DESC LIMIT 1', MAX_LEVEL));
    return Map.groupBy(tiles, ({ track }) => `${track.content} ${track.owner}`);
  }

  private select(track: Track, clauses: string, ...parameters: number[]): Tile[] {
    return this.driver
      .all<Omit<Tile, 'track'>>(`${TILES} WHERE track = ? ${clauses}`, track.id, ...parameters)
      .map((row) => ({ ...row, track }));
  }
}
