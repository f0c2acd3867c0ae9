// A program can let go of a value only between its statements, however early a statement has done with it.
import { firstIndex } from '../../allocator/history.ts';
import type { SiteFrame } from '../answers.ts';
import type { CallSites } from '../call-sites.ts';
import { isBackward } from '../roles.ts';

export class Statements {
  readonly #sites: CallSites;
  readonly #lineOfStack = new Map<number, string | null>();
  /** For each block, when its line made the last of an unbroken run of allocations. */
  readonly #runEnds: Float64Array;

  constructor(sites: CallSites) {
    this.#sites = sites;
    const { count, allocTime, stack } = sites.history.blocks;
    this.#runEnds = new Float64Array(count);
    for (let i = count - 1; i >= 0; i--) {
      const goesOn = i + 1 < count && this.#lineOf(stack[i]!) === this.#lineOf(stack[i + 1]!);
      this.#runEnds[i] = goesOn ? this.#runEnds[i + 1]! : allocTime[i]!;
    }
  }

  /** Moves `time` past what the line of the last access goes on to allocate, unless that line made the block. */
  endOfLastUse(block: number, lastStack: number, time: number): number {
    const { count, allocTime, stack } = this.#sites.history.blocks;
    const line = this.#lineOf(lastStack);
    if (line === null || line === this.#lineOf(stack[block]!)) return time;
    const next = firstIndex(count, (i) => allocTime[i]! > time);
    return next < count && this.#lineOf(stack[next]!) === line ? this.#runEnds[next]! + 0.5 : time;
  }

  /** Null for the backward pass, in which the graph lets go of each tensor by itself. */
  #lineOf(stack: number): string | null {
    let line = this.#lineOfStack.get(stack);
    if (line === undefined) {
      const frames = this.#sites.history.frames(stack);
      this.#lineOfStack.set(stack, (line = isBackward(frames) ? null : lineKey(this.#sites.ownFrames(frames)[0])));
    }
    return line;
  }
}

const lineKey = (frame: SiteFrame | undefined): string | null => (frame ? `${frame.line} ${frame.file}` : null);
