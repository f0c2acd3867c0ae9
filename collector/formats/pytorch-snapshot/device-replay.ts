// Turns one device's starting state and history into events.
import {
  type Address,
  type Emit,
  HOST,
  NO_STACK,
  type PoolId,
  type StreamId,
  type Time,
} from '../../../analysis/events.ts';
import type { StreamTable } from '../../tables/stream-table.ts';
import {
  ALLOC,
  ANNOTATE,
  type Context,
  type EntryTable,
  FREE_COMPLETED,
  FREE_REQUESTED,
  OOM,
  SEGMENT_ALLOC,
  SEGMENT_FREE,
  SEGMENT_MAP,
  SEGMENT_UNMAP,
} from './entry-table.ts';
import { type Block, DEFAULT_POOL, type DeviceSnapshot, type Segment } from './layout.ts';
import { SegmentMap } from './segment-map.ts';
import { segmentOf, type StartingState } from './starting-state.ts';

const GONE = 0;
const LIVE = 1;
const PENDING = 2;

export interface ReplayTarget {
  emit: Emit;
  streams: StreamTable;
  pool(device: number, key: string): PoolId;
}

export class DeviceReplay {
  /** The next entry, or -1 at the end. */
  row: number;
  /** How many entries lie behind. */
  done = 0;
  /** Entries that contradicted what came before them, as after a pause in recording. */
  private gaps = 0;
  private run = 0;
  private readonly entries: EntryTable;
  private readonly final: DeviceSnapshot;
  private readonly start: StartingState;
  private readonly target: ReplayTarget;
  private readonly device: number;
  private readonly segments = new SegmentMap();
  /** The state of the block at each address id. */
  private readonly blocks: Uint8Array;
  private hasPrivatePools = false;
  private lastContext: Context | null = null;
  private lastStream: StreamId | null = null;
  private defaultPool = 0;

  constructor(entries: EntryTable, final: DeviceSnapshot, start: StartingState, target: ReplayTarget) {
    this.entries = entries;
    this.final = final;
    this.start = start;
    this.target = target;
    this.device = final.device;
    this.blocks = new Uint8Array(entries.addressCount);
    this.row = final.history[0]?.first ?? -1;
  }

  begin(): void {
    this.defaultPool = this.target.pool(this.device, DEFAULT_POOL);
    for (const segment of this.start.segments) this.addSegment(segment, 0, true);
    // Pending blocks go first so that they never count as allocated beside the live ones.
    const order = (block: Block) => (block.pending ? 0 : block.size === null ? 2 : 1);
    for (const block of this.start.blocks.toSorted((a, b) => order(a) - order(b))) this.addEarlierBlock(block);
  }

  /** Emits the next entry. */
  step(time: Time): void {
    const { entries, device, row } = this;
    const { emit } = this.target;
    this.advance();
    const addressId = entries.addressId(row);
    const address = entries.addressOf(addressId);
    const stack = entries.stack(row);
    switch (entries.action(row)) {
      case ALLOC: {
        this.dropLostBlock(addressId, time);
        this.blocks[addressId] = LIVE;
        const context = entries.context(row);
        emit({
          type: 'alloc',
          time,
          address,
          requestedSize: this.start.sizesAreRounded ? null : entries.size(row),
          size: device === HOST ? this.pinnedSize(address, entries.size(row)) : null,
          device,
          pool: this.poolAt(address),
          stream: this.streamOf(context),
          stack,
          label: context.label,
        });
        break;
      }
      case ANNOTATE: {
        const { label } = entries.context(row);
        if (label !== undefined && this.blocks[addressId] === LIVE) emit({ type: 'label', address, device, label });
        break;
      }
      case FREE_REQUESTED: {
        if (this.blocks[addressId] !== LIVE) return void this.gaps++;
        const completes =
          this.row >= 0 && entries.action(this.row) === FREE_COMPLETED && entries.addressId(this.row) === addressId;
        if (completes) this.advance();
        const reusable = completes || this.start.skipped.freeCompletions;
        this.blocks[addressId] = reusable ? GONE : PENDING;
        emit({ type: 'free', time, address, device, reusable, stack });
        break;
      }
      case FREE_COMPLETED:
        if (!this.endBlock(addressId, time, stack)) this.gaps++;
        break;
      case SEGMENT_ALLOC:
      case SEGMENT_MAP: {
        const segment = segmentOf(entries, row);
        this.addSegment({ ...segment, pool: this.start.segmentPools.get(row) ?? segment.pool }, time, false);
        break;
      }
      case SEGMENT_FREE:
      case SEGMENT_UNMAP: {
        const size = entries.size(row);
        if (this.segments.remove(address, size).length === 0) break;
        emit({ type: 'segment-remove', time, address, size, device, stack });
        break;
      }
      case OOM: {
        const deviceFreeBytes = addressId === 0 || address >> 53n ? null : Number(address);
        const stream = this.streamOf(entries.context(row));
        emit({
          type: 'oom',
          time,
          device,
          size: entries.size(row),
          deviceFreeBytes,
          pool: this.defaultPool,
          stream,
          stack,
        });
      }
    }
  }

  /** Whether the history, replayed, failed to lead to the snapshot's final state. */
  hasGaps(): boolean {
    const inUse = this.blocks.filter((state) => state !== GONE).length;
    const { blocks } = this.final;
    const expected = this.start.skipped.freeCompletions ? blocks.filter(({ pending }) => !pending) : blocks;
    return this.gaps > 0 || inUse < expected.length || inUse > blocks.length;
  }

  private advance(): void {
    const { history } = this.final;
    const { first, count } = history[this.run]!;
    this.done++;
    if (++this.row === first + count) this.row = history[++this.run]?.first ?? -1;
  }

  private dropLostBlock(addressId: number, time: Time): void {
    if (this.endBlock(addressId, time, NO_STACK)) this.gaps++;
  }

  private endBlock(addressId: number, time: Time, stack: number): boolean {
    const state = this.blocks[addressId];
    if (state === GONE) return false;
    this.blocks[addressId] = GONE;
    const { device } = this;
    const address = this.entries.addressOf(addressId);
    if (state === PENDING) this.target.emit({ type: 'reusable', time, address, device });
    else this.target.emit({ type: 'free', time, address, device, reusable: true, stack });
    return true;
  }

  private addEarlierBlock({ address, addressId, size, requestedSize, pending, stream, stack }: Block): void {
    const { device } = this;
    this.blocks[addressId] = pending ? PENDING : LIVE;
    this.target.emit({
      type: 'alloc',
      time: 0,
      address,
      requestedSize: this.start.sizesAreRounded ? null : requestedSize,
      size: size ?? (device === HOST ? this.pinnedSize(address, requestedSize!) : null),
      device,
      pool: this.poolAt(address),
      stream: this.stream(stream),
      stack,
      preexisting: true,
    });
    if (pending)
      this.target.emit({ type: 'free', time: 0, address, device, reusable: false, stack: NO_STACK, preexisting: true });
  }

  private addSegment(segment: Segment, time: Time, preexisting: boolean): void {
    const { device } = this;
    const { emit } = this.target;
    if (segment.size === 0) return;
    for (const { address, size } of this.segments.add(segment)) {
      emit({ type: 'segment-remove', time, address, size, device, stack: NO_STACK });
    }
    this.hasPrivatePools ||= segment.pool !== DEFAULT_POOL;
    // A capture numbers its own pool in the first place; a pool that the program made may or may not serve graphs.
    const onDevice = segment.expandable ? 'virtual' : segment.pool.startsWith('0,') ? 'device' : 'graph-private';
    emit({
      type: 'segment-add',
      time,
      address: segment.address,
      size: segment.size,
      device,
      pool: this.target.pool(device, segment.pool),
      stream: this.stream(segment.stream),
      registration: device === HOST ? 'host-allocated' : onDevice,
      stack: segment.stack,
      preexisting,
    });
  }

  /** A pinned block fills its segment. */
  private pinnedSize(address: Address, requested: number): number {
    const segment = this.segments.at(address);
    return segment?.address === address ? Math.max(segment.size, requested) : requested;
  }

  private poolAt(address: Address): PoolId {
    const segment = this.hasPrivatePools ? this.segments.at(address) : undefined;
    return segment ? this.target.pool(this.device, segment.pool) : this.defaultPool;
  }

  private streamOf(context: Context): StreamId | null {
    if (context !== this.lastContext) this.lastStream = this.stream(context.stream);
    this.lastContext = context;
    return this.lastStream;
  }

  private stream(handle: Address | null): StreamId | null {
    return handle === null || this.device === HOST ? null : this.target.streams.id(this.device, handle);
  }
}
