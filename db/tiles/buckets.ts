// Summaries of time-ordered records. Bucket widths are powers of two and start at their own multiples, so the
// buckets of a finer summary nest exactly inside those of a coarser one.
import { LEVEL_NAMES, MARK, SAMPLE, SAMPLE_BUCKET, type Records, type TileBounds } from './layout.ts';
import { RecordList } from './record-list.ts';

const BUCKETS_PER_TILE = 512;
const LEVEL_COUNT = LEVEL_NAMES.length;

/** The narrowest width that divides `duration` into at most `count` buckets. */
export function bucketWidth(duration: number, count: number): number {
  return 2 ** Math.ceil(Math.log2(Math.max(duration / count, 1)));
}

export const tileBucketWidth = (tile: TileBounds): number => bucketWidth(tile.end - tile.start, BUCKETS_PER_TILE);

export interface Buckets {
  readonly list: RecordList;
  /** Takes the records of a leaf or of a summary that lie in [from, to), later than any before them. */
  add(records: Records, leaf: boolean, from: number, to: number): void;
}

export class LevelBuckets implements Buckets {
  readonly list = new RecordList(SAMPLE_BUCKET.width);
  private readonly width: number;
  private bucketEnd = -Infinity;

  constructor(width: number) {
    this.width = width;
  }

  add(records: Records, leaf: boolean, from: number, to: number): void {
    const { list, width } = this;
    const stride = leaf ? SAMPLE.width : SAMPLE_BUCKET.width;
    const lastLevels = leaf ? SAMPLE.levels : SAMPLE_BUCKET.last;
    for (let i = 0; i < records.length && records[i]! < to; i += stride) {
      const time = records[i]!;
      if (time < from) continue;
      if (time >= this.bucketEnd) {
        this.bucketEnd = (Math.floor(time / width) + 1) * width;
        const added = list.append();
        list.data[added] = time;
      }
      const { data } = list;
      const at = list.length - SAMPLE_BUCKET.width;
      for (let level = 0; level < LEVEL_COUNT; level++) {
        const highest = records[i + SAMPLE_BUCKET.highest + level]!;
        if (highest > data[at + SAMPLE_BUCKET.highest + level]!) data[at + SAMPLE_BUCKET.highest + level] = highest;
        data[at + SAMPLE_BUCKET.last + level] = records[i + lastLevels + level]!;
      }
    }
  }
}

/** A bucket is shown by its first wait, as those explain the most, or else by its first operation. */
export class MarkBuckets implements Buckets {
  readonly list = new RecordList(MARK.width);
  private readonly width: number;
  private bucketEnd = -Infinity;

  constructor(width: number) {
    this.width = width;
  }

  add(records: Records, _leaf: boolean, from: number, to: number): void {
    const { list, width } = this;
    for (let i = 0; i < records.length && records[i]! < to; i += MARK.width) {
      const time = records[i]!;
      if (time < from) continue;
      if (time >= this.bucketEnd) {
        this.bucketEnd = (Math.floor(time / width) + 1) * width;
        list.appendFrom(records, i);
        continue;
      }
      const at = list.length - MARK.width;
      const count = list.data[at + MARK.count]! + records[i + MARK.count]!;
      if (records[i + MARK.waitStream] && !list.data[at + MARK.waitStream]) {
        list.length = at;
        list.appendFrom(records, i);
      }
      list.data[at + MARK.count] = count;
    }
  }
}
