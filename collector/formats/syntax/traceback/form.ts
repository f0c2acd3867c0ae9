import type { Frame } from '../../../../analysis/events.ts';

/** Python's own limit on recursion. */
const MAX_FRAMES = 1000;

export const HEADING = /Traceback \(most recent call last\)/;

/** One way to print tracebacks. It is given every line of a log, trimmed. */
export interface TracebackForm {
  /** The stack of an exception in the next line, innermost first. */
  readonly stack: Frame[];
  add(line: string): void;
}

/** Adds a callee. Of a deep stack, the outermost frames are lost. */
export function enter(stack: Frame[], file: string, line: string | undefined, name: string): void {
  const frame: Frame = { file, line: line ? Number(line) : null, function: name, language: 'python' };
  if (stack.unshift(frame) > MAX_FRAMES) stack.pop();
}
