import { blamedFrame, isCalledByPool, isLibraryFrame } from '../../analysis/blame.ts';
import {
  HOST,
  type DeviceEvent,
  type ExitEvent,
  type Frame,
  type StackEvent,
  type StackId,
  type StreamEvent,
  type StreamId,
  type PoolId,
} from '../../analysis/events.ts';
import type { Declaration } from '../../analysis/records.ts';
import { formatAddress } from '../../analysis/units.ts';
import { globalId } from '../ids.ts';
import { scaleOf } from '../tiles/layout.ts';
import type { Tables, Value } from './tables.ts';

interface StoredFrame extends Frame {
  id: number;
  library: boolean;
}

interface StoredStack {
  id: number;
  frame: StoredFrame;
  parent: StoredStack | undefined;
  site: StoredFrame;
}

const UNKNOWN_FRAME = { type: 'frame', file: '', line: null, function: '', language: 'native' } as const;
const MAX_POOL_FRAMES = 16;
/** Profilers number their streams; anything larger is a pointer, which makes a poor name. */
const MAX_STREAM_NUMBER = 1n << 16n;

/** Stores what a process declares, and translates its sparse ids into the dense ones of those rows. */
export class Declarations {
  readonly devices = new Map<number, DeviceEvent>();
  worldSize: number | null = null;
  exit: ExitEvent | null = null;
  private readonly tables: Tables;
  private readonly process: number;
  private readonly counts = new Map<string, number>();
  private readonly frames = new Map<number, StoredFrame>();
  private readonly stacks = new Map<StackId, StoredStack>();
  private readonly streams = new Map<StreamId, { id: number; device: number }>();
  private readonly streamNames = new Map<string, number>();
  private readonly pools = new Map<PoolId, number>();
  private readonly activityTracks = new Map<string, number>();
  private readonly notes = new Set<string>();
  private numberedStreams = 0;

  constructor(tables: Tables, process: number) {
    this.tables = tables;
    this.process = process;
  }

  stack(id: StackId): number | null {
    return this.stacks.get(id)?.id ?? null;
  }

  stream(id: StreamId | null): number | null {
    return id === null ? null : (this.streams.get(id)?.id ?? null);
  }

  deviceOfStream(id: StreamId | null): number {
    return id === null ? HOST : (this.streams.get(id)?.device ?? HOST);
  }

  pool(id: PoolId | null): number | null {
    return id === null ? null : (this.pools.get(id) ?? null);
  }

  /** `now` dates the declarations that have no time of their own. */
  add(event: Declaration, now: number): void {
    switch (event.type) {
      case 'frame': {
        const { file, line, language } = event;
        const library = isLibraryFrame(event);
        const id = this.insert(
          '_frame',
          file,
          line,
          event.function,
          language,
          Number(library),
          event.className ?? null,
        );
        this.frames.set(event.id, { file, line, function: event.function, language, library, id });
        break;
      }
      case 'stack':
        this.addStack(event);
        break;
      case 'source':
        this.insert('_source', event.file, event.firstLine, JSON.stringify(event.lines));
        break;
      case 'device':
        if (event.uuid && !this.devices.has(event.device)) this.insert('_uuid', event.device, event.uuid);
        this.devices.set(event.device, event);
        break;
      case 'job':
        this.worldSize = event.worldSize;
        break;
      case 'exit':
        this.exit = event;
        break;
      case 'stream': {
        const { device, flavor, context, handle, thread } = event;
        const hex = handle === null ? null : formatAddress(handle);
        const id = this.insert('_stream', device, this.nameStream(event), flavor, context, hex, thread);
        this.streams.set(event.id, { id, device });
        break;
      }
      case 'pool':
        this.pools.set(event.id, this.insert('_pool', event.allocator, event.name, Number(event.graphPrivate)));
        break;
      case 'settings':
        this.insert('_settings', now, event.conf, event.device ?? null);
        break;
      case 'version':
        this.insert('_version', event.of, event.version);
        break;
      case 'note':
        if (!this.notes.has(event.kind + event.text)) this.insert('_note', event.kind, event.text);
        this.notes.add(event.kind + event.text);
        break;
      case 'oom': {
        const where = [this.pool(event.pool), this.stream(event.stream), this.stack(event.stack)];
        const peakBuffers = event.stated?.peakBuffers?.map((one) => ({ ...one, stack: this.stack(one.stack) ?? 0 }));
        const stated = event.stated ? JSON.stringify({ ...event.stated, peakBuffers }) : null;
        this.insert('_oom', event.time, event.device, event.size, event.deviceFreeBytes, ...where, stated);
        break;
      }
      case 'oom-count':
        this.insert('_oom_count', event.device, event.count);
        break;
      case 'holders':
        for (const { address, place, throughGraph, path, keeper, tensorBytes, stack } of event.holders) {
          const found = [place, Number(throughGraph), path, keeper, tensorBytes, this.stack(stack)];
          this.insert('_holder', event.time, event.device, formatAddress(address), ...found);
        }
        break;
      case 'card': {
        const { time, device, occasion, usedBytes, processBytes, otherProcesses, libraries } = event;
        const figures = [usedBytes, processBytes, otherProcesses, JSON.stringify(libraries)];
        this.insert('_card', time, device, occasion, ...figures);
        break;
      }
      case 'activity': {
        const { start, time, name, device, queue, queuedAt } = event;
        const key = `${device} ${queue}`;
        if (!this.activityTracks.has(key))
          this.activityTracks.set(key, this.insert('_activity_track', device, queue, 1));
        this.insert('_activity', this.activityTracks.get(key)!, scaleOf(time - start), start, time, name, queuedAt);
        break;
      }
      case 'range':
        this.insert('_range', scaleOf(event.time - event.start), event.start, event.time, event.name, event.thread);
        break;
    }
  }

  private addStack(event: StackEvent): void {
    if (!this.frames.has(event.frame)) this.add({ ...UNKNOWN_FRAME, id: event.frame }, 0);
    const frame = this.frames.get(event.frame)!;
    const parent = this.stacks.get(event.parent);
    // The blamed frame of the callers stands for them all, unless this frame rules out its own caller.
    const candidates = [frame];
    let outer = parent;
    for (; outer && isCalledByPool(candidates.at(-1)) && candidates.length < MAX_POOL_FRAMES; outer = outer.parent) {
      candidates.push(outer.frame);
    }
    if (outer) candidates.push(outer.site);
    const site = blamedFrame(candidates, ({ library }) => library)!;
    this.stacks.set(event.id, {
      id: this.insert('_stack', frame.id, parent?.id ?? null, site.id),
      frame,
      parent,
      site,
    });
  }

  /** Unique on its device. */
  private nameStream({ device, flavor, handle, thread }: StreamEvent): string {
    let name: string;
    if (flavor === 'legacy' || (flavor === 'unknown' && handle === 0n)) name = 'default stream';
    else if (flavor === 'per-thread') name = thread === null ? 'per-thread stream' : `stream of thread ${thread}`;
    else name = `stream ${handle !== null && handle < MAX_STREAM_NUMBER ? handle : ++this.numberedStreams}`;
    const uses = (this.streamNames.get(`${device} ${name}`) ?? 0) + 1;
    this.streamNames.set(`${device} ${name}`, uses);
    return uses === 1 ? name : `${name} (${uses})`;
  }

  private insert(table: `_${string}`, ...values: Value[]): number {
    const id = (this.counts.get(table) ?? 0) + 1;
    this.counts.set(table, id);
    this.tables.get(table).add(globalId(this.process, id), ...values);
    return id;
  }
}
