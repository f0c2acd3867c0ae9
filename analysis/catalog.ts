import { DEFAULT_SETTINGS, recordedSettings } from './allocator/settings.ts';
import { blamedFrame, isCalledByKernelStub, isLibraryFrame, startsBackwardPass } from './blame.ts';
import {
  type Allocator,
  type Frame,
  type FrameId,
  NO_STACK,
  type PoolEvent,
  type PoolId,
  type SourceEvent,
  type StackEvent,
  type StackId,
  type StreamEvent,
  type StreamId,
  type Time,
} from './events.ts';
import type { Declaration } from './records.ts';

/** Also ends the walk of a stack that a damaged trace made circular. */
const MAX_STACK_DEPTH = 4096;

/** What a process has declared, by id. */
export class Catalog {
  settings = DEFAULT_SETTINGS;
  /** The calls that added work to a graph. */
  readonly capturedStacks = new Set<StackId>();
  readonly #frames = new Map<FrameId, Frame>();
  readonly #stacks = new Map<StackId, StackEvent>();
  readonly #streams = new Map<StreamId, StreamEvent>();
  readonly #streamEnds = new Map<StreamId | null, Time>();
  readonly #pools = new Map<PoolId, PoolEvent>();
  readonly #sources = new Map<string, Map<number, string>>();
  readonly #allocators = new Set<Allocator>();
  readonly #sites = new Map<StackId, Frame | null>();
  readonly #defersToForward = new Map<StackId, boolean>();

  declare(event: Declaration): void {
    if (event.type === 'frame') this.#frames.set(event.id, event);
    else if (event.type === 'stack') this.#stacks.set(event.id, event);
    else if (event.type === 'stream') this.#streams.set(event.id, event);
    else if (event.type === 'pool') this.#addPool(event);
    else if (event.type === 'settings') this.settings = recordedSettings(event.conf);
    else if (event.type === 'source') this.#addSource(event);
  }

  #addPool(pool: PoolEvent): void {
    this.#pools.set(pool.id, pool);
    this.#allocators.add(pool.allocator);
  }

  #addSource({ file, firstLine, lines }: SourceEvent): void {
    const known = this.#sources.get(file) ?? new Map<number, string>();
    this.#sources.set(file, known);
    for (const [index, text] of lines.entries()) if (!known.has(firstLine + index)) known.set(firstLine + index, text);
  }

  /** Leaves out the host stub that nvcc puts between a launch and the runtime. */
  withoutKernelStub(node: StackEvent): StackEvent {
    if (!isCalledByKernelStub(this.#frames.get(node.frame))) return node;
    const caller = this.#stacks.get(node.parent);
    // A template's stubs nest, and the outer one has been dealt with already.
    if (caller === undefined || isCalledByKernelStub(this.#frames.get(caller.frame))) return node;
    return { ...node, parent: caller.parent };
  }

  stream(id: StreamId | null): StreamEvent | undefined {
    return id === null ? undefined : this.#streams.get(id);
  }

  /** As edits name it: from 1, in the order of declaration. */
  streamNumber(id: StreamId): number {
    return [...this.#streams.keys()].indexOf(id) + 1;
  }

  endStream(id: StreamId, time: Time): void {
    this.#streamEnds.set(id, time);
  }

  streamEndedBefore(id: StreamId | null, time: Time | null): boolean {
    return (this.#streamEnds.get(id) ?? Infinity) < (time ?? 0);
  }

  pool(id: PoolId | null): PoolEvent | undefined {
    return id === null ? undefined : this.#pools.get(id);
  }

  uses(allocator: Allocator): boolean {
    return this.#allocators.has(allocator);
  }

  /** Innermost first. */
  frames(stack: StackId): Frame[] {
    const frames: Frame[] = [];
    for (let id = stack, depth = 0; id !== NO_STACK && depth < MAX_STACK_DEPTH; depth++) {
      const node = this.#stacks.get(id);
      const frame = node && this.#frames.get(node.frame);
      if (frame) frames.push(frame);
      id = node?.parent ?? NO_STACK;
    }
    return frames;
  }

  /** The frame that is blamed for a stack. */
  site(stack: StackId): Frame | null {
    let site = this.#sites.get(stack);
    if (site === undefined) this.#sites.set(stack, (site = blamedFrame(this.frames(stack))));
    return site;
  }

  /** Equal for stacks that are blamed on the same line. */
  lineKey(stack: StackId): string {
    const site = this.site(stack);
    return site === null ? '' : `${site.file}:${site.line ?? site.function}`;
  }

  /** The stack to blame for a piece of work: its forward call's, unless the user wrote that part of the backward pass. */
  workStack(stack: StackId, forwardStack: StackId): StackId {
    if (forwardStack === NO_STACK) return stack;
    const own = this.site(stack);
    const forward = this.site(forwardStack);
    if (forward === null || forward === own) return stack;
    let defers = this.#defersToForward.get(stack);
    if (defers === undefined) {
      const innermost = this.#frames.get(this.#stacks.get(stack)?.frame ?? NaN);
      defers = own === null || isLibraryFrame(own) || startsBackwardPass(innermost);
      this.#defersToForward.set(stack, defers);
    }
    return defers ? forwardStack : stack;
  }

  workSite(stack: StackId, forwardStack: StackId): Frame | null {
    return this.site(this.workStack(stack, forwardStack));
  }

  endsInAutogradNode(stack: StackId): boolean {
    return this.frames(stack)[0]?.language === 'operator';
  }

  sourceLine(file: string, line: number): string | undefined {
    return this.#sources.get(file)?.get(line);
  }
}
