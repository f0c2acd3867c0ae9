// Names work as the agent does in another run: by its kernel or call, and the Python lines that lead to it.
import { NO_STACK, type FrameEvent, type StackEvent, type StackId, type Work } from '../../analysis/events.ts';

export class Sites {
  private readonly frames = new Map<number, string>();
  private readonly stacks = new Map<StackId, StackEvent>();
  private readonly known = new Map<StackId, string>();

  declare(event: FrameEvent | StackEvent): void {
    if (event.type === 'stack') this.stacks.set(event.id, event);
    else if (event.language === 'python' && event.file) {
      this.frames.set(event.id, `${event.file.slice(event.file.lastIndexOf('/') + 1)}:${event.line ?? 0} `);
    }
  }

  /** Spelled as `linesOf` in the agent's confirm/plan.cpp. */
  linesOf({ stack, forwardStack }: Work): string {
    return `${this.pythonLines(stack)}<${this.pythonLines(forwardStack)}`;
  }

  private pythonLines(stack: StackId): string {
    let lines = this.known.get(stack);
    if (lines !== undefined) return lines;
    lines = '';
    for (let id = stack; id !== NO_STACK; id = this.stacks.get(id)!.parent) {
      lines += this.frames.get(this.stacks.get(id)!.frame) ?? '';
    }
    this.known.set(stack, lines);
    return lines;
  }
}
