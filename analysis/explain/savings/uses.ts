// When each block was used, as far as the recording shows.
import type { BlockColumns, DeviceHistory } from '../../allocator/history.ts';
import type { BlockAccess, UnseenKind } from '../../records.ts';
import type { Sightings } from './sightings.ts';

/** What an operation shares with its repeats. */
export interface UsingCall {
  stack: number;
  stream: number;
  operator: string;
  /** 1 for autograd's work, whose stack is not that of its allocations. */
  backward: number;
}

/** A part of a block at most this large counts as a small view. */
export const SMALL_VIEW = 1 / 8;
const MULTIPLICATION = /^aten::_?(?:\w*mm|\w*mv|linear|matmul|einsum|dot|tensordot|addmm_activation)_?$/;

/** Columns beside a history's blocks. Times are -Infinity, and stacks 0, for none. */
export class Uses {
  readonly lastTime: Float64Array;
  readonly lastStack: Int32Array;
  /** When a line other than that of the last access next queued work. */
  readonly nextLineTime: Float64Array;
  /** How long before its last access the same call made another, as a loop does; 0 if it made none. */
  readonly period: Float64Array;
  /** The extent of the one part that alone is read at the end of the block's life, else 0; and since when. */
  readonly viewBytes: Float64Array;
  readonly viewSince: Float64Array;
  /** The longest time between two accesses, and the stack of the second. */
  readonly gapStart: Float64Array;
  readonly gapEnd: Float64Array;
  readonly gapEndStack: Int32Array;
  readonly onOtherStream: Uint8Array;
  readonly freeStack: Int32Array;
  /** Managed memory, which the host uses unseen. */
  readonly managed: Uint8Array;
  readonly unseen: UnseenKind[];
  readonly sightings: Sightings = new Map();

  readonly #blocks: BlockColumns;
  readonly #lastCall: (UsingCall | undefined)[];
  readonly #lastMode: BlockAccess['mode'][];
  readonly #repeatedAfter: Float64Array;
  readonly #laterTime: Float64Array;
  readonly #laterStack: Int32Array;
  readonly #viewOffset: Float64Array;
  readonly #named: Uint8Array;
  /** By anything but a multiplication. */
  readonly #namedElsewhere: Uint8Array;
  readonly #madeToMultiply: Uint8Array;
  readonly #writes: Int32Array;
  /** Its stack had already made a lasting tensor on its stream, and that had been used for the last time. */
  readonly #repeatsLine: Uint8Array;
  readonly #failed: boolean;
  #later = { time: Infinity, stack: -1, otherLineTime: Infinity, multiplies: false, backward: false };
  #unmet: number;

  constructor({ blocks, ooms }: DeviceHistory, unseen: UnseenKind[]) {
    const times = () => new Float64Array(blocks.count).fill(-Infinity);
    const numbers = () => new Float64Array(blocks.count);
    const stacks = () => new Int32Array(blocks.count);
    const flags = () => new Uint8Array(blocks.count);
    this.#blocks = blocks;
    this.#unmet = blocks.count - 1;
    this.#lastCall = new Array(blocks.count);
    this.#lastMode = new Array(blocks.count);
    this.#repeatedAfter = numbers();
    this.unseen = unseen;
    this.lastTime = times();
    this.viewSince = times();
    this.#laterTime = times();
    this.nextLineTime = times();
    this.period = numbers();
    this.viewBytes = numbers();
    this.#viewOffset = numbers();
    this.gapStart = numbers();
    this.gapEnd = numbers();
    this.lastStack = stacks();
    this.#laterStack = stacks();
    this.gapEndStack = stacks();
    this.freeStack = stacks();
    this.onOtherStream = flags();
    this.managed = flags();
    this.#named = flags();
    this.#namedElsewhere = flags();
    this.#madeToMultiply = flags();
    this.#writes = stacks();
    this.#repeatsLine = flags();
    this.#failed = ooms.length > 0;
  }

  /** Takes the operations from the last to the first. An access's `block` is an index in the history. */
  addEarlier(time: number, call: UsingCall, accesses: BlockAccess[]): void {
    this.#meetAllocationsAfter(time);
    const later = this.#later;
    if (call.stack !== later.stack) later.otherLineTime = later.time;
    later.time = time;
    later.stack = call.stack;
    later.multiplies = MULTIPLICATION.test(call.operator);
    later.backward = call.backward === 1;
    for (const access of accesses) this.#add(time, call, access);
  }

  finish(): this {
    this.#meetAllocationsAfter(-Infinity);
    const { count, stack, stream, allocTime } = this.#blocks;
    const firstSpent = new Map<string, number>();
    for (let i = 0; i < count; i++) {
      if (!this.#madeToMultiply[i]) continue;
      const line = `${stack[i]} ${stream[i]}`;
      const earliest = firstSpent.get(line) ?? Infinity;
      this.#repeatsLine[i] = Number(earliest < allocTime[i]!);
      if (this.#named[i] && this.freeStack[i] !== stack[i]) firstSpent.set(line, Math.min(earliest, this.lastTime[i]!));
    }
    return this;
  }

  /** PyTorch allocates one as a thread or a stream first multiplies. It is no operator's tensor, and outlasts the call. */
  isCublasWorkspace(block: number): boolean {
    const freedAtOnce = this.freeStack[block] === this.#blocks.stack[block];
    if (!this.#madeToMultiply[block]) return false;
    const endless = this.#blocks.freeTime[block] === Infinity;
    // Once a program repeats itself its operators are no longer observed, and their products go unnamed too.
    if (!this.#named[block]) return !this.#repeatsLine[block] && (endless || !freedAtOnce);
    // A program that fails leaves its products unfreed, but writes each only once.
    if (this.#failed && this.#writes[block]! < 2) return false;
    // A product that is split along its inner dimension does get the workspace as a tensor.
    return endless && !this.#namedElsewhere[block] && !this.unseen.includes('cut-short');
  }

  /** Never freed and never used as a tensor: in PyTorch's pool, that is memory which some library keeps for itself. */
  isKeptUnnamed(block: number): boolean {
    return this.#blocks.freeTime[block] === Infinity && !this.#named[block];
  }

  #meetAllocationsAfter(time: number): void {
    const { allocTime, stack } = this.#blocks;
    for (; this.#unmet >= 0 && allocTime[this.#unmet]! > time; this.#unmet--) {
      const later = this.#later;
      if (later.multiplies && (later.backward || later.stack === stack[this.#unmet]))
        this.#madeToMultiply[this.#unmet] = 1;
    }
  }

  #add(time: number, call: UsingCall, { block, offset, size, mode, evidence }: BlockAccess): void {
    const { size: blockSize, stream } = this.#blocks;
    if (!this.#lastCall[block]) {
      this.#lastCall[block] = call;
      this.#lastMode[block] = mode;
      this.lastTime[block] = time;
      this.lastStack[block] = call.stack;
      this.nextLineTime[block] = this.#later.otherLineTime;
      if (size && size < this.#blocks.requested[block]!) {
        this.viewBytes[block] = size;
        this.#viewOffset[block] = offset!;
      }
    } else {
      // The call that fills a block may come again to read it, as with two layers on one line. That is no loop.
      this.period[block] = this.#repeatedAfter[block]!;
      const repeats = call === this.#lastCall[block] && mode === this.#lastMode[block];
      if (repeats) this.#repeatedAfter[block] ||= this.lastTime[block]! - time;
    }

    const readsView = mode === 'read' && size === this.viewBytes[block] && offset === this.#viewOffset[block];
    if (!readsView && this.viewSince[block] === -Infinity) {
      // After another small part, it is only the last piece of a block that is used piece by piece.
      this.viewSince[block] = size !== null && size <= blockSize[block]! / 2 ? this.lastTime[block]! : time;
    }

    if (this.#laterTime[block]! - time > this.gapEnd[block]! - this.gapStart[block]!) {
      this.gapStart[block] = time;
      this.gapEnd[block] = this.#laterTime[block]!;
      this.gapEndStack[block] = this.#laterStack[block]!;
    }
    if (mode !== 'read') this.#writes[block]!++;
    this.#laterTime[block] = time;
    this.#laterStack[block] = call.stack;
    // A library clears small parts of its workspace by itself.
    if (evidence === 'operator' || (evidence === 'exact' && size! > SMALL_VIEW * blockSize[block]!)) {
      this.#named[block] = 1;
      if (!this.#later.multiplies) this.#namedElsewhere[block] = 1;
    }
    if (stream[block] && call.stream !== stream[block]) this.onOtherStream[block] = 1;
  }
}
