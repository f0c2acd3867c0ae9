// Packs a snapshot's frames, stacks and history entries the moment that the unpickler completes them.
import { type Address, type FrameId, NO_STACK, type StackId } from '../../../analysis/events.ts';
import { PairTable } from '../../tables/pair-table.ts';
import { clipName, StackTable } from '../../tables/stack-table.ts';
import {
  EMPTY_LIST,
  FIRST_PACKED,
  type Handle,
  handleOf,
  indexOf,
  type Items,
  kindOf,
  NUMBER,
  OBJECT,
  type Packer,
  STRING,
  Values,
  WIDE,
} from '../syntax/pickle/values.ts';
import { ACTIONS, EntryTable, Rows } from './entry-table.ts';
import { FrameLists } from './frame-lists.ts';

const FRAME = FIRST_PACKED;
const STACK = FIRST_PACKED + 1;
const ENTRY = FIRST_PACKED + 2;

/** Interned after the actions and before anything else, so that a string's index identifies a key. */
const KEYS = [
  ...ACTIONS,
  ...['action', 'addr', 'device_free', 'size', 'stream', 'time_us', 'frames', 'pool_id'],
  ...['user_metadata', 'compile_context', 'filename', 'name', 'line'],
];
const ACTION = KEYS.indexOf('action');
const ADDR = KEYS.indexOf('addr');
const DEVICE_FREE = KEYS.indexOf('device_free');
const SIZE = KEYS.indexOf('size');
const STREAM = KEYS.indexOf('stream');
const TIME_US = KEYS.indexOf('time_us');
const FRAMES = KEYS.indexOf('frames');
const POOL_ID = KEYS.indexOf('pool_id');
const USER_METADATA = KEYS.indexOf('user_metadata');
const COMPILE_CONTEXT = KEYS.indexOf('compile_context');
const FILENAME = KEYS.indexOf('filename');
const NAME = KEYS.indexOf('name');
const LINE = KEYS.indexOf('line');

const PYTHON_FILE = /\.py[cwix]?$|^<.*>(?:\.\d+)?$|ipykernel|ipython-input/;

class PackedFrame {
  readonly id: FrameId;

  constructor(id: FrameId) {
    this.id = id;
  }
}

export function asPoolKey(value: unknown): string | null {
  return Array.isArray(value) && value.length === 2 && value.every(Number.isSafeInteger) ? value.join(', ') : null;
}

export class SnapshotPacker implements Packer {
  readonly values = new Values();
  readonly entries = new EntryTable();
  readonly stacks = new StackTable();
  /** For each key, how far above `base` its value lies in the dict being packed; 0 where it has none. */
  private readonly slots = new Int32Array(KEYS.length);
  private base = 0;
  private readonly lastKeys: Handle[] = [];
  private readonly frameLists = new FrameLists(this.stacks, FRAME);
  private readonly tuples = new PairTable();
  private readonly frameIds = new Map<number, FrameId>();
  private readonly contextIds = new Map<number, number>();
  private readonly poolIds = new Map<number, Handle>();
  private readonly lists = new Map<StackId, PackedFrame[]>();
  private readonly listStacks = new Map<unknown[], StackId>();
  private readonly notApplicable: Handle;
  private readonly lastContext = { stream: NaN, label: 0, pool: 0, id: 0 };

  constructor() {
    for (const key of KEYS) this.values.string(key);
    this.notApplicable = this.values.string('N/A');
  }

  packDict(items: Items, from: number, to: number): Handle {
    this.findKeys(items.handles, from, to);
    if (kindOf(this.field(items, ACTION)) === STRING) return handleOf(ENTRY, this.addEntry(items));
    const file = this.field(items, FILENAME);
    const name = this.field(items, NAME);
    if (kindOf(file) !== STRING || kindOf(name) !== STRING || this.slots[LINE] === 0) return 0;
    const line = this.number(items, LINE) | 0;
    const key = this.tuples.id(this.tuples.id(file, name), line);
    let id = this.frameIds.get(key);
    if (id === undefined) {
      id = this.frameId(this.values.get(file, 0), this.values.get(name, 0), line);
      this.frameIds.set(key, id);
    }
    return handleOf(FRAME, id);
  }

  packList({ handles, numbers }: Items, from: number, to: number): Handle {
    if (to - from === 2 && handles[from] === NUMBER && handles[from + 1] === NUMBER) {
      return this.sharedPair(numbers[from]!, numbers[from + 1]!);
    }
    if (from === to) return EMPTY_LIST;
    const stack = this.frameLists.stackOf(handles, from, to);
    return stack === NO_STACK ? 0 : handleOf(STACK, stack);
  }

  unpack(handle: Handle): unknown {
    const index = indexOf(handle);
    if (kindOf(handle) === ENTRY) return new Rows(index);
    if (kindOf(handle) === FRAME) return new PackedFrame(index);
    let list = this.lists.get(index);
    if (!list) this.lists.set(index, (list = this.stacks.frameIdsOf(index).map((id) => new PackedFrame(id))));
    return list;
  }

  append(list: unknown[], packed: Handle): void {
    const last = list[list.length - 1];
    if (kindOf(packed) === ENTRY && last instanceof Rows && last.first + last.count === indexOf(packed)) last.count++;
    else list.push(this.unpack(packed));
  }

  /** The stack of a `frames` list inside an ordinary container. */
  stackOf(frames: unknown): StackId {
    if (!Array.isArray(frames) || frames.length === 0) return NO_STACK;
    let stack = this.listStacks.get(frames);
    if (stack === undefined) {
      stack = NO_STACK;
      for (const frame of frames.toReversed() as unknown[]) {
        if (frame instanceof PackedFrame) stack = this.stacks.push(stack, frame.id);
        if (!(frame instanceof Map)) continue;
        stack = this.stacks.push(stack, this.frameId(frame.get('filename'), frame.get('name'), frame.get('line')));
      }
      this.listStacks.set(frames, stack);
    }
    return stack;
  }

  /** Packs an entry that its pickler wrote one key at a time. */
  packLate(entry: Map<unknown, unknown>): Rows | null {
    const items = { handles: new Int32Array(2 * KEYS.length), numbers: new Float64Array(2 * KEYS.length) };
    KEYS.forEach((key, index) => {
      const value = entry.get(key);
      items.handles[2 * index] = this.values.string(key);
      items.handles[2 * index + 1] = this.handleOfValue(key, value);
      if (typeof value === 'number') items.numbers[2 * index + 1] = value;
    });
    const packed = this.packDict(items, 0, items.handles.length);
    return kindOf(packed) === ENTRY ? new Rows(indexOf(packed)) : null;
  }

  addressId(address: Address): number {
    return this.entries.internAddress(Number(address & 0xffffffffn), Number(address >> 32n));
  }

  /** Entries come one after another with the same keys in the same order, so the last answer usually stands. */
  private findKeys(handles: Int32Array, from: number, to: number): void {
    const { slots, lastKeys } = this;
    this.base = from;
    let slot = from;
    if (to - from === 2 * lastKeys.length)
      while (slot < to && handles[slot] === lastKeys[(slot - from) >> 1]) slot += 2;
    if (slot === to) return;
    slots.fill(0);
    lastKeys.length = 0;
    for (slot = from; slot < to; slot += 2) {
      const key = handles[slot]!;
      lastKeys.push(key);
      if (kindOf(key) === STRING && indexOf(key) < slots.length) slots[indexOf(key)] = slot - from + 1;
    }
  }

  private handleOfValue(key: string, value: unknown): Handle {
    if (key === 'frames') return handleOf(STACK, this.stackOf(value));
    if (typeof value === 'number') return NUMBER;
    if (typeof value === 'string') return this.values.string(value);
    if (typeof value !== 'bigint') return value === undefined ? 0 : this.values.object(value);
    return handleOf(WIDE, this.values.wides.id(Number(value & 0xffffffffn), Number(value >> 32n)));
  }

  private addEntry(items: Items): number {
    const action = indexOf(this.field(items, ACTION));
    const frames = this.field(items, FRAMES);
    let stack = kindOf(frames) === STACK ? indexOf(frames) : NO_STACK;
    if (kindOf(frames) === OBJECT) stack = this.stackOf(this.values.get(frames, 0));
    return this.entries.add(
      action < ACTIONS.length ? action : 0,
      this.addressField(items, this.field(items, DEVICE_FREE) === NUMBER ? DEVICE_FREE : ADDR),
      this.number(items, SIZE),
      this.number(items, TIME_US) || 0,
      stack,
      this.contextId(items),
    );
  }

  private addressField(items: Items, key: number): number {
    const handle = this.field(items, key);
    if (kindOf(handle) === WIDE) {
      const { wides } = this.values;
      return this.entries.internAddress(wides.first(indexOf(handle)), wides.second(indexOf(handle)));
    }
    const address = this.number(items, key);
    if (!Number.isSafeInteger(address)) return 0;
    return this.entries.internAddress(address | 0, Math.floor(address / 2 ** 32) | 0);
  }

  private contextId(items: Items): number {
    const metadata = this.field(items, USER_METADATA);
    const named = kindOf(metadata) === STRING && indexOf(metadata) !== 0;
    const label = named ? metadata : this.field(items, COMPILE_CONTEXT);
    const pool = this.field(items, POOL_ID);
    const stream = this.number(items, STREAM);
    const last = this.lastContext;
    if (stream === last.stream && label === last.label && pool === last.pool) return last.id;

    const streamId = this.addressField(items, STREAM);
    const key = this.tuples.id(this.tuples.id(label, pool), streamId);
    let id = this.contextIds.get(key);
    if (id === undefined) {
      const text = kindOf(label) === STRING && label !== this.notApplicable ? this.values.strings[indexOf(label)] : '';
      const context = {
        stream: streamId === 0 ? null : this.entries.addressOf(streamId),
        label: text ? clipName(text) : undefined,
        pool: kindOf(pool) === OBJECT ? asPoolKey(this.values.get(pool, 0)) : null,
      };
      this.contextIds.set(key, (id = this.entries.contexts.push(context) - 1));
    }
    last.stream = stream;
    last.label = label;
    last.pool = pool;
    return (last.id = id);
  }

  /** Recent entries each carry a pool id, in a tuple of their own. */
  private sharedPair(first: number, second: number): Handle {
    if (first !== (first | 0) || second !== (second | 0)) return 0;
    const key = this.tuples.id(first, second);
    let handle = this.poolIds.get(key);
    if (handle === undefined) this.poolIds.set(key, (handle = this.values.object([first, second])));
    return handle;
  }

  private frameId(filename: unknown, name: unknown, line: unknown): FrameId {
    const file = typeof filename === 'string' ? clipName(filename) : '';
    return this.stacks.frameId({
      file,
      line: typeof line === 'number' ? line : null,
      function: typeof name === 'string' ? name : '',
      language: PYTHON_FILE.test(file) ? 'python' : 'native',
    });
  }

  private field({ handles }: Items, key: number): Handle {
    const slot = this.slots[key]!;
    return slot === 0 ? 0 : handles[this.base + slot]!;
  }

  /** NaN where the key is missing or holds something else. */
  private number(items: Items, key: number): number {
    return this.field(items, key) === NUMBER ? items.numbers[this.base + this.slots[key]!]! : NaN;
  }
}
