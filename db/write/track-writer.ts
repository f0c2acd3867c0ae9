import { packRecords } from '../tiles/codec.ts';
import { FAN_OUT, LEAF_LAYOUT, SPAN, type TileBounds, type TrackContent } from '../tiles/layout.ts';
import { RecordList } from '../tiles/record-list.ts';
import type { Track } from '../tiles/tile-reader.ts';
import type { Tables } from './tables.ts';

function union(tiles: TileBounds[]): TileBounds {
  return tiles.reduce((a, b) => ({
    start: Math.min(a.start, b.start),
    end: Math.max(a.end, b.end),
    low: Math.min(a.low, b.low),
    high: Math.max(a.high, b.high),
    total: a.total + b.total,
  }));
}

/** Writes a track's leaves as they fill, and the bounds of the tiles above them. Their summaries come later. */
export class TrackWriter {
  readonly leaf: RecordList;
  private readonly tables: Tables;
  private readonly id: number;
  private readonly content: TrackContent;
  private readonly fullLength: number;
  /** By level, then ordinal. */
  private bounds: TileBounds[][] = [[]];
  private ordinal = 0;
  private firstUnsaved = 0;
  private changed = false;

  constructor(tables: Tables, { id, content, owner, scale }: Track) {
    const { width, capacity } = LEAF_LAYOUT[content];
    this.tables = tables;
    this.id = id;
    this.content = content;
    this.leaf = new RecordList(width);
    this.fullLength = width * capacity;
    tables.get('_track').add(id, content, owner, scale);
  }

  /** Makes room for one record and returns its index in `leaf.data`. */
  append(): number {
    if (this.leaf.length === this.fullLength) {
      this.saveLeaf();
      this.leaf.length = 0;
      this.ordinal++;
    }
    this.changed = true;
    return this.leaf.append();
  }

  /** Writes the tree as it stands. More records may follow. */
  save(): void {
    if (!this.changed) return;
    this.saveLeaf();
    let first = this.firstUnsaved;
    for (let level = 1; this.bounds[level - 1]!.length > 1; level++) {
      const below = this.bounds[level - 1]!;
      first = Math.floor(first / FAN_OUT);
      for (let ordinal = first; ordinal * FAN_OUT < below.length; ordinal++) {
        this.saveTile(level, ordinal, union(below.slice(ordinal * FAN_OUT, (ordinal + 1) * FAN_OUT)), null);
      }
    }
    this.firstUnsaved = this.ordinal;
    this.changed = false;
  }

  clear(): void {
    this.tables.get('_tile').flush();
    this.tables.db.prepare('DELETE FROM _tile WHERE track = ?').run(this.id);
    this.bounds = [[]];
    this.leaf.length = this.ordinal = this.firstUnsaved = 0;
    this.changed = false;
  }

  private saveLeaf(): void {
    const { records, width, count } = this.leaf;
    const bounds = { start: records[0]!, end: records[records.length - width]!, low: 0, high: 0, total: count };
    if (this.content === 'blocks' || this.content === 'segments') {
      let { start, end } = bounds;
      let low = Infinity;
      let high = -Infinity;
      for (let i = 0; i < records.length; i += width) {
        start = Math.min(start, records[i + SPAN.start]!);
        end = Math.max(end, records[i + SPAN.end]!);
        low = Math.min(low, records[i + SPAN.position]!);
        high = Math.max(high, records[i + SPAN.position]! + records[i + SPAN.size]!);
      }
      Object.assign(bounds, { start, end, low, high });
    }
    this.saveTile(0, this.ordinal, bounds, packRecords(records, width));
  }

  private saveTile(level: number, ordinal: number, bounds: TileBounds, data: Uint8Array | null): void {
    (this.bounds[level] ??= [])[ordinal] = bounds;
    const { start, end, low, high, total } = bounds;
    this.tables.get('_tile').add(this.id, level, ordinal, start, end, low, high, total, data && total, data);
  }
}
