// Strings, frames, stacks, streams and pools: declared once, and checked at every use.
import { NO_STACK } from '../../analysis/events.ts';
import type { Emit, Frame, FrameId, HostSyncEvent, PoolEvent, PoolId } from '../../analysis/events.ts';
import type { StackId, StreamEvent, StreamId, SyncScope } from '../../analysis/events.ts';
import { DamagedRecord, type Fields } from './fields.ts';
import type { Symbols } from './sidecar.ts';

const SCOPES = ['stream', 'context', 'event'] as const;
const MAX_ID = 2 ** 31;

/** Pools that are compiled into the program, so that only their functions' names give them away. */
const INLINED_POOLS: [RegExp, string][] = [
  [/\brmm::(?:_RMM_\w+::)?mr::(?:detail::)?(?:pool|arena|binning|fixed_size|stream_ordered)/, 'RMM'],
  [/\bcubecl_(?:cuda|runtime|server)::/, 'CubeCL'],
];

/** What the log's ids of one kind stand for. They may have gaps, and 0 stands for none. */
class Table<Value> {
  private readonly what: string;
  private readonly values: Value[];

  constructor(what: string, none: Value) {
    this.what = what;
    this.values = [none];
  }

  get nextId(): number {
    return this.values.length;
  }

  get(id: number): Value {
    const value = this.values[id];
    if (value === undefined) throw new DamagedRecord(`${this.what} ${id} was never declared`);
    return value;
  }

  /** An id that is declared again keeps its meaning. */
  declare(id: number, create: () => Value): void {
    if (id > MAX_ID) throw new DamagedRecord(`${this.what} ${id} is out of range`);
    if (this.values[id] === undefined) this.values[id] = create();
  }
}

export class Declarations {
  readonly strings = new Table('string', '');
  /** A native frame of the log becomes several where functions were inlined, outermost first. */
  readonly frames = new Table<FrameId[]>('frame', []);
  readonly stacks = new Table('stack', NO_STACK);
  readonly streams = new Table<StreamId | null>('stream', null);
  readonly pools = new Table<PoolId | null>('pool', null);
  private readonly fields: Fields;
  private readonly emit: Emit;
  private readonly symbols: Symbols;
  private readonly poolsOfFrames = new Map<FrameId, string>();
  private readonly poolsOfStacks = new Map<StackId, string>();
  private frameCount = 0;
  private stackCount = 0;
  private streamCount = 0;
  private poolCount = 0;

  constructor(fields: Fields, emit: Emit, symbols: Symbols) {
    this.fields = fields;
    this.emit = emit;
    this.symbols = symbols;
  }

  string(): string {
    return this.strings.get(this.fields.number());
  }

  frame(): FrameId[] {
    return this.frames.get(this.fields.number());
  }

  stack(): StackId {
    return this.stacks.get(this.fields.number());
  }

  optionalStream(): StreamId | null {
    return this.streams.get(this.fields.number());
  }

  optionalPool(): PoolId | null {
    return this.pools.get(this.fields.number());
  }

  stream(): StreamId {
    return required(this.optionalStream(), 'stream');
  }

  pool(): PoolId {
    return required(this.optionalPool(), 'pool');
  }

  scope(): HostSyncEvent['scope'] {
    const kind = this.fields.oneOf(SCOPES, 'scope');
    if (kind === 'stream') return { stream: this.stream() };
    return kind === 'context' ? { context: this.fields.integer() } : { event: this.fields.integer() };
  }

  queue(): SyncScope {
    const scope = this.scope();
    if ('event' in scope) throw new DamagedRecord('an event stands where a stream or context belongs');
    return scope;
  }

  inlinedPoolOn(stack: StackId): string | undefined {
    return this.poolsOfStacks.get(stack);
  }

  declareString({ id, text }: { id: number; text: string }): void {
    this.strings.declare(id, () => text);
  }

  declareFrame({ id, ...frame }: { id: number } & Frame): void {
    this.frames.declare(id, () => [this.emitFrame(frame)]);
  }

  declareNativeFrame({ id, module, offset }: { id: number; module: string; offset: number }): void {
    const places = this.symbols.frames[module]?.[offset] ?? [[null, null, null]];
    const frames = places.map(([name, file, line]): Frame => ({
      file: file ?? module,
      line,
      function: name ?? `0x${offset.toString(16)}`,
      language: 'native',
    }));
    this.frames.declare(id, () => frames.map((frame) => this.emitFrame(frame)).reverse());
  }

  declareStack({ id, caller, frame }: { id: number; caller: StackId; frame: FrameId[] }): void {
    this.stacks.declare(id, () => frame.reduce((parent, each) => this.emitStack(parent, each), caller));
  }

  declareStream({ id, stack, ...stream }: Omit<StreamEvent, 'type'>): void {
    this.streams.declare(id, () => {
      this.emit({ type: 'stream', id: ++this.streamCount, ...stream, ...(stack ? { stack } : {}) });
      return this.streamCount;
    });
  }

  declarePool({ id, ...pool }: Omit<PoolEvent, 'type'>): void {
    this.pools.declare(id, () => {
      this.emit({ type: 'pool', id: ++this.poolCount, ...pool });
      return this.poolCount;
    });
  }

  private emitFrame(frame: Frame): FrameId {
    const id = ++this.frameCount;
    this.emit({ type: 'frame', id, ...frame });
    const pool = INLINED_POOLS.find(([pattern]) => pattern.test(frame.function));
    if (pool) this.poolsOfFrames.set(id, pool[1]);
    return id;
  }

  private emitStack(parent: StackId, frame: FrameId): StackId {
    const id = ++this.stackCount;
    this.emit({ type: 'stack', id, frame, parent });
    const pool = this.poolsOfFrames.get(frame) ?? this.poolsOfStacks.get(parent);
    if (pool) this.poolsOfStacks.set(id, pool);
    return id;
  }
}

function required(id: number | null, what: string): number {
  if (id === null) throw new DamagedRecord(`a record lacks its ${what}`);
  return id;
}
