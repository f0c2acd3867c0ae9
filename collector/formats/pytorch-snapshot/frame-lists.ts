import { NO_STACK, type StackId } from '../../../analysis/events.ts';
import type { StackTable } from '../../tables/stack-table.ts';
import { indexOf, kindOf } from '../syntax/pickle/values.ts';

const SLOTS = 1 << 14;

/** Most of a snapshot is the same few lists of frames, spelt out again. Comparing one is cheaper than interning it. */
export class FrameLists {
  private readonly recent = new Array<{ handles: Int32Array; stack: StackId } | null>(SLOTS).fill(null);
  private readonly stacks: StackTable;
  private readonly frameKind: number;

  constructor(stacks: StackTable, frameKind: number) {
    this.stacks = stacks;
    this.frameKind = frameKind;
  }

  /** NO_STACK unless every handle is a frame's. */
  stackOf(handles: Int32Array, from: number, to: number): StackId {
    let hash = 0;
    for (let at = from; at < to; at++) hash = (Math.imul(hash, 31) + handles[at]!) | 0;
    const slot = (Math.imul(hash, 0x9e3779b1) >>> 16) & (SLOTS - 1);
    const seen = this.recent[slot];
    if (seen?.handles.length === to - from) {
      const known = seen.handles;
      let at = from;
      while (at < to && handles[at] === known[at - from]) at++;
      if (at === to) return seen.stack;
    }
    let stack = NO_STACK;
    for (let at = to - 1; at >= from; at--) {
      if (kindOf(handles[at]!) !== this.frameKind) return NO_STACK;
      stack = this.stacks.push(stack, indexOf(handles[at]!));
    }
    this.recent[slot] = { handles: handles.slice(from, to), stack };
    return stack;
  }
}
