// Follows Python's tracebacks in a log, so that an exception's line can be given its stack.
import type { Frame } from '../../../analysis/events.ts';

export const TRACEBACK = /Traceback \(most recent call last\)/;
const FRAME = /File "([^"]{1,4096})", line (\d{1,9}), in (\S+)/;
const EXCEPTION = /(?:Error|Exception|Interrupt)(?::\s|:?$)/;
/** A frame is followed by its code, which may take several lines, each with a line of carets. */
const MAX_LINES_AFTER_FRAME = 12;
/** Python's own limit on recursion. */
const MAX_FRAMES = 1000;

export class Traceback {
  private frames: Frame[] = [];
  private linesAfterFrame = 0;

  /** The stack of an exception in the next line, innermost first. */
  get stack(): Frame[] {
    return this.frames.toReversed();
  }

  add(line: string): void {
    const [, file, number, name] = FRAME.exec(line) ?? [];
    if (file !== undefined) {
      if (this.frames.push({ file, line: Number(number), function: name!, language: 'python' }) > MAX_FRAMES) {
        this.frames.shift();
      }
      this.linesAfterFrame = 0;
    } else if (++this.linesAfterFrame > MAX_LINES_AFTER_FRAME || TRACEBACK.test(line) || EXCEPTION.test(line)) {
      this.frames = [];
    }
  }
}
