// Strings, frames, stacks, streams and pools: numbered in the order written, and checked at every use.
import { NO_STACK } from '../../analysis/events.ts';
import type { Emit, Frame, FrameId, PoolId, StackId, StreamId } from '../../analysis/events.ts';
import { DamagedRecord, type Fields } from './fields.ts';
import type { Symbols } from './sidecar.ts';

const LANGUAGES = ['python', 'native', 'device', 'operator'] as const;
const FLAVORS = ['legacy', 'per-thread', 'blocking', 'non-blocking', 'unknown'] as const;
const ALLOCATORS = ['pytorch', 'pytorch-pinned', 'cupy', 'cupy-pinned', 'nvtx', 'bfc', 'rmm', 'other'] as const;

/** Pools that are compiled into the program, so that only their functions' names give them away. */
const INLINED_POOLS: [RegExp, string][] = [
  [/\brmm::mr::(?:detail::)?(?:pool|arena|binning|fixed_size|stream_ordered)/, 'RMM'],
  [/\bcubecl_(?:cuda|runtime)::/, 'CubeCL'],
];

export class Declarations {
  private readonly fields: Fields;
  private readonly emit: Emit;
  private readonly symbols: Symbols;
  private readonly strings = [''];
  /** A native frame of the log becomes several where functions were inlined, outermost first. */
  private readonly frames: FrameId[][] = [[]];
  private readonly stacks: StackId[] = [NO_STACK];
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
    return this.fields.oneOf(this.strings, 'string');
  }

  stack(): StackId {
    return this.fields.oneOf(this.stacks, 'stack');
  }

  optionalStream(): StreamId | null {
    return this.fields.upTo(this.streamCount, 'stream') || null;
  }

  optionalPool(): PoolId | null {
    return this.fields.upTo(this.poolCount, 'pool') || null;
  }

  stream(): StreamId {
    return required(this.optionalStream(), 'stream');
  }

  pool(): PoolId {
    return required(this.optionalPool(), 'pool');
  }

  inlinedPoolOn(stack: StackId): string | undefined {
    return this.poolsOfStacks.get(stack);
  }

  declareString(): void {
    this.strings.push(this.fields.text());
  }

  declareFrame(): void {
    const frame = {
      file: this.string(),
      line: this.fields.integer() || null,
      function: this.string(),
      language: this.fields.oneOf(LANGUAGES, 'language'),
    };
    this.frames.push([this.emitFrame(frame)]);
  }

  declareNativeFrame(): void {
    const module = this.string();
    const offset = this.fields.integer();
    const places = this.symbols.frames[module]?.[offset] ?? [[null, null, null]];
    const frames = places.map(([name, file, line]) =>
      this.emitFrame({ file: file ?? module, line, function: name ?? `0x${offset.toString(16)}`, language: 'native' }),
    );
    this.frames.push(frames.reverse());
  }

  declareStack(): void {
    let parent = this.stack();
    for (const frame of this.fields.oneOf(this.frames, 'frame')) {
      const id = ++this.stackCount;
      this.emit({ type: 'stack', id, frame, parent });
      const pool = this.poolsOfFrames.get(frame) ?? this.poolsOfStacks.get(parent);
      if (pool) this.poolsOfStacks.set(id, pool);
      parent = id;
    }
    this.stacks.push(parent);
  }

  declareStream(): void {
    this.emit({
      type: 'stream',
      id: ++this.streamCount,
      device: this.fields.device(),
      context: this.fields.integer(),
      flavor: this.fields.oneOf(FLAVORS, 'stream flavor'),
      handle: this.fields.address(),
      thread: this.fields.integer() || null,
    });
  }

  declarePool(): void {
    this.emit({
      type: 'pool',
      id: ++this.poolCount,
      allocator: this.fields.oneOf(ALLOCATORS, 'allocator'),
      name: this.fields.text(),
      graphPrivate: this.fields.flag(),
    });
  }

  private emitFrame(frame: Frame): FrameId {
    const id = ++this.frameCount;
    this.emit({ type: 'frame', id, ...frame });
    const pool = INLINED_POOLS.find(([pattern]) => pattern.test(frame.function));
    if (pool) this.poolsOfFrames.set(id, pool[1]);
    return id;
  }
}

function required(id: number | null, what: string): number {
  if (id === null) throw new DamagedRecord(`a record lacks its ${what}`);
  return id;
}
