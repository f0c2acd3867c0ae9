import type { StreamId } from '../../analysis/events.ts';
import { globalId } from '../ids.ts';
import { Extents } from '../tiles/extents.ts';
import type { ProcessScope } from './scope.ts';
import type { TrackWriter } from './track-writer.ts';
import { SpanTracks } from './tracks.ts';

export interface LaneState {
  id: number;
  device: number;
  stream: StreamId | null;
  extents: Extents;
  spans: SpanTracks;
  marks: TrackWriter | null;
  endedBlocks: number;
  liveBlocks: number;
  operations: number;
}

/** The lanes of one process, made on first use. */
export class Lanes {
  private readonly all: LaneState[] = [];
  private extentsBeforePreview: Extents[] = [];
  private readonly scope: ProcessScope;
  private readonly byKey = new Map<string, LaneState>();

  constructor(scope: ProcessScope) {
    this.scope = scope;
  }

  of(device: number, stream: StreamId | null): LaneState {
    const key = `${device} ${stream}`;
    let lane = this.byKey.get(key);
    if (!lane) {
      const id = this.all.length + 1;
      const spans = new SpanTracks(this.scope.tracks, 'blocks', id);
      const counts = { endedBlocks: 0, liveBlocks: 0, operations: 0 };
      lane = { id, device, stream, extents: new Extents(), spans, marks: null, ...counts };
      this.byKey.set(key, lane);
      this.all.push(lane);
    }
    return lane;
  }

  inUse(): LaneState[] {
    return this.all.filter((lane) => lane.endedBlocks + lane.liveBlocks + lane.operations > 0);
  }

  /** Blocks added from here to `endPreview` take no lasting room in their lanes. */
  beginPreview(): void {
    this.extentsBeforePreview = this.all.map(({ extents }) => Extents.unpack(extents.pack()));
  }

  endPreview(): void {
    this.all.forEach((lane, index) => (lane.extents = this.extentsBeforePreview[index] ?? new Extents()));
  }

  clearLive(): void {
    for (const lane of this.all) {
      lane.spans.clearEndless();
      lane.liveBlocks = 0;
    }
  }

  save(): void {
    const { tables, process, declared } = this.scope;
    for (const { id, device, stream, endedBlocks, liveBlocks, operations, extents } of this.all) {
      const contents = [endedBlocks + liveBlocks, operations, extents.height, extents.pack()];
      tables.get('_lane').add(globalId(process, id), device, declared.stream(stream), ...contents);
    }
  }
}
