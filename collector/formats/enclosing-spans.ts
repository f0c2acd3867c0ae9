import { type FrameId, NO_STACK, type StackId } from '../../analysis/events.ts';
import type { StackTable } from '../tables/stack-table.ts';
import type { MemoryCall } from './memory-log.ts';

/** What runs during a span. Spans of one name share one of these. */
export interface Activity {
  frame: FrameId;
  /** Names the blocks allocated inside it, unless an enclosing span does. */
  label?: string;
  /** Its callers, where the source states them. */
  callers?: StackId;
}

/** Rebuilds the stacks of one thread's memory calls from the spans that enclose them. */
export class EnclosingSpans {
  readonly calls: MemoryCall[] = [];
  private readonly starts: number[] = [];
  private readonly ends: number[] = [];
  private readonly activities: Activity[] = [];

  addSpan(start: number, end: number, activity: Activity): void {
    this.starts.push(start);
    this.ends.push(end);
    this.activities.push(activity);
  }

  assignStacks(stacks: StackTable): void {
    if (this.calls.length === 0) return;
    const { starts, ends, activities } = this;
    const order = [...starts.keys()].sort((a, b) => starts[a]! - starts[b]! || ends[b]! - ends[a]!);
    const open: number[] = [];
    // Made only for spans that hold a call, and so a prefix of `open`.
    const resolved: { stack: StackId; label?: string }[] = [];
    const closeWhile = (isOver: (span: number) => boolean) => {
      while (open.length > 0 && isOver(open.at(-1)!)) open.pop();
      resolved.length = Math.min(resolved.length, open.length);
    };
    let next = 0;
    for (const call of this.calls.sort((a, b) => a.time - b.time)) {
      for (let span: number | undefined; (span = order[next]) !== undefined && starts[span]! <= call.time; next++) {
        const [start, end] = [starts[span]!, ends[span]!];
        closeWhile((outer) => ends[outer]! <= start && ends[outer]! < end);
        open.push(span);
      }
      closeWhile((span) => ends[span]! < call.time);
      while (resolved.length < open.length) {
        const outer = resolved.at(-1);
        const { frame, label, callers } = activities[open[resolved.length]!]!;
        const base = callers !== undefined && outer?.label === undefined ? callers : (outer?.stack ?? NO_STACK);
        resolved.push({ stack: stacks.push(base, frame), label: outer?.label ?? label });
      }
      call.stack = resolved.at(-1)?.stack ?? NO_STACK;
      call.label ??= resolved.at(-1)?.label;
    }
  }
}
