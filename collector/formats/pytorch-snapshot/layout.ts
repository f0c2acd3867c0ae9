// Makes one shape of the layouts that PyTorch has written since 1.13.
import { type Address, HOST, type StackId } from '../../../analysis/events.ts';
import { formatAddress } from '../../../analysis/units.ts';
import { InputError } from '../../input-error.ts';
import { LIMITS } from '../../limits.ts';
import { clipName } from '../../tables/stack-table.ts';
import { asAddress, isDevice, isSize } from '../syntax/numbers.ts';
import { Rows } from './entry-table.ts';
import { asPoolKey, type SnapshotPacker } from './packer.ts';

export const DEFAULT_POOL = '0, 0';

export interface Segment {
  address: Address;
  size: number;
  stream: Address | null;
  pool: string;
  expandable: boolean;
  stack: StackId;
}

export interface Block {
  address: Address;
  addressId: number;
  size: number | null;
  requestedSize: number | null;
  /** Freed, but still waiting for another stream. */
  pending: boolean;
  stream: Address | null;
  stack: StackId;
}

/** One device's history, and its segments and blocks in use when the snapshot was taken. */
export interface DeviceSnapshot {
  device: number;
  history: Rows[];
  segments: Segment[];
  blocks: Block[];
}

export interface Annotation {
  name: string;
  starts: boolean;
  timeUs: number;
}

export interface Snapshot {
  devices: DeviceSnapshot[];
  annotations: Annotation[];
  settings: Dict | null;
  rank: number | null;
}

export type Dict = Map<unknown, unknown>;

export class LayoutReader {
  private readonly path: string;
  private readonly packer: SnapshotPacker;
  private readonly devices = new Map<number, DeviceSnapshot>();
  /** Shared lists can spell out far more items than the file has bytes; a real snapshot never does. */
  private itemsLeft: number;

  constructor(path: string, packer: SnapshotPacker, pickleBytes: number) {
    this.path = path;
    this.packer = packer;
    this.itemsLeft = pickleBytes;
  }

  read(root: unknown): Snapshot {
    // torch.cuda.memory_snapshot() gives the segments alone.
    const bare = Array.isArray(root) && root[0] instanceof Map && root[0].has('total_size');
    const top = bare ? new Map([['segments', root]]) : root;
    if (!(top instanceof Map) || !top.has('segments')) {
      throw new InputError(this.path, 'a pickle, but not a PyTorch memory snapshot: it has no "segments"', 0);
    }
    for (const segment of this.dicts(top, 'segments')) this.addSegment(segment, segment.get('device') ?? 0);
    for (const segment of this.dicts(top, 'host_segments')) this.addSegment(segment, HOST);
    this.list(top.get('device_traces'), 'device_traces').forEach((trace, device) => this.addHistory(trace, device));
    const host = this.list(top.get('host_traces'), 'host_traces');
    for (const trace of Array.isArray(host[0]) ? host : [host]) this.addHistory(trace, HOST);

    const settings: unknown = top.get('allocator_settings');
    const rank: unknown = top.get('rank');
    return {
      devices: [...this.devices.values()].sort((a, b) => a.device - b.device),
      annotations: this.dicts(top, 'external_annotations').flatMap(asAnnotation),
      settings: settings instanceof Map ? settings : null,
      rank: isSize(rank) ? rank : null,
    };
  }

  private addSegment(dict: Dict, device: unknown): void {
    const address = asAddress(dict.get('address'));
    const size = dict.get('total_size') ?? dict.get('size');
    if (address === null || !isSize(size) || address + BigInt(size) > 1n << 64n) {
      throw this.damaged('a segment has no valid address and size');
    }
    const { segments, blocks } = this.device(device);
    const stream = asAddress(dict.get('stream'));
    segments.push({
      address,
      size,
      stream,
      pool: asPoolKey(dict.get('segment_pool_id')) ?? DEFAULT_POOL,
      expandable: dict.get('is_expandable') === true,
      stack: this.packer.stackOf(dict.get('frames')),
    });
    let next = address;
    for (const block of this.dicts(dict, 'blocks')) {
      const blockSize = block.get('size');
      const start = asAddress(block.get('address')) ?? next;
      if (!isSize(blockSize) || start < next || start + BigInt(blockSize) > address + BigInt(size)) {
        throw this.damaged(`the blocks of segment ${formatAddress(address)} do not fit in it`);
      }
      next = start + BigInt(blockSize);
      const state = block.get('state');
      if (typeof state !== 'string' || !state.startsWith('active')) continue;
      const [tenant] = this.dicts(block, 'history');
      const requested = block.get('requested_size') ?? tenant?.get('real_size');
      blocks.push({
        address: start,
        addressId: this.packer.addressId(start),
        size: blockSize,
        requestedSize: isSize(requested) ? requested : null,
        pending: state.endsWith('_free'),
        stream,
        stack: this.packer.stackOf(block.get('frames') ?? tenant?.get('frames')),
      });
    }
  }

  private addHistory(trace: unknown, device: number): void {
    for (const item of this.list(trace, 'a history')) {
      const rows = item instanceof Map ? this.packer.packLate(item) : item;
      if (!(rows instanceof Rows)) throw this.damaged('a history holds something that is no entry');
      this.spend(rows.count);
      this.device(device).history.push(rows);
    }
  }

  private device(device: unknown): DeviceSnapshot {
    if (device !== HOST && !isDevice(device)) {
      throw this.damaged(`a device's number is not between 0 and ${LIMITS.device}`);
    }
    let snapshot = this.devices.get(device);
    if (!snapshot) this.devices.set(device, (snapshot = { device, history: [], segments: [], blocks: [] }));
    return snapshot;
  }

  private dicts(parent: Dict, key: string): Dict[] {
    const items = this.list(parent.get(key), key);
    if (!items.every((item) => item instanceof Map)) throw this.damaged(`${key} holds something that is no dict`);
    return items;
  }

  private list(value: unknown, what: string): unknown[] {
    const items = value ?? [];
    if (!Array.isArray(items)) throw this.damaged(`${what} is no list`);
    this.spend(items.length);
    return items;
  }

  private spend(items: number): void {
    this.itemsLeft -= items;
    if (this.itemsLeft < 0) throw this.damaged('its shared lists spell out more items than the file has bytes');
  }

  private damaged(cause: string): InputError {
    return new InputError(this.path, `the snapshot is damaged: ${cause}`);
  }
}

function asAnnotation(dict: Dict): Annotation[] {
  const [name, stage, timeUs] = [dict.get('name'), dict.get('stage'), dict.get('time_us')];
  if (typeof name !== 'string' || !isSize(timeUs) || (stage !== 'START' && stage !== 'END')) return [];
  return [{ name: clipName(name), starts: stage === 'START', timeUs }];
}
