import { globalId } from '../ids.ts';
import { ENDLESS, scaleOf, SPAN, type TrackContent } from '../tiles/layout.ts';
import type { Tables } from './tables.ts';
import { TrackWriter } from './track-writer.ts';

/** The tracks of one process. */
export class Tracks {
  private readonly tables: Tables;
  private readonly process: number;
  private readonly writers: TrackWriter[] = [];

  constructor(tables: Tables, process: number) {
    this.tables = tables;
    this.process = process;
  }

  create(content: TrackContent, owner: number, scale = 0): TrackWriter {
    const id = globalId(this.process, this.writers.length + 1);
    const writer = new TrackWriter(this.tables, { id, content, owner, scale });
    this.writers.push(writer);
    return writer;
  }

  save(): void {
    for (const writer of this.writers) writer.save();
  }
}

/** The blocks of a lane, or the segments of a device, in one track for each scale of duration. */
export class SpanTracks {
  private readonly byScale: (TrackWriter | undefined)[] = Array(ENDLESS + 1).fill(undefined);
  private readonly create: (scale: number) => TrackWriter;

  constructor(tracks: Tracks, content: 'blocks' | 'segments', owner: number) {
    this.create = (scale) => tracks.create(content, owner, scale);
  }

  add(id: number, spanClass: number, position: number, size: number, start: number, free: number, end: number): void {
    const scale = scaleOf(end - start);
    const track = (this.byScale[scale] ??= this.create(scale));
    const at = track.append();
    const { data } = track.leaf;
    data[at + SPAN.start] = start;
    data[at + SPAN.end] = end;
    data[at + SPAN.position] = position;
    data[at + SPAN.size] = size;
    data[at + SPAN.class] = spanClass;
    data[at + SPAN.id] = id;
    data[at + SPAN.free] = free;
  }

  /** Forgets the spans without an end, which a running recording states afresh each time. */
  clearEndless(): void {
    this.byScale[ENDLESS]?.clear();
  }
}
