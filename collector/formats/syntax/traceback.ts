// Follows Python's and IPython's tracebacks in a log, so that an exception's line can be given its stack.
import type { Frame } from '../../../analysis/events.ts';

export const TRACEBACK = /Traceback \(most recent call last\)/;
const FRAMES = [
  /File "(?<file>[^"]{1,4096})", line (?<line>\d{1,9}), in (?<name>\S+)/,
  // IPython 8 and later.
  /^File (?<file>[^"]{1,4096}):(?<line>\d{1,9})(?:, in (?:[\w.<>]{1,400}\.)?(?<name>[\w<>]{1,200})|$)/,
  /^(?:Cell|Input) (?<file>In ?\[\d{1,9}\]), (?:line (?<line>\d{1,9})|in )/,
  // IPython 7, as in Colab, which gives the line only in its listing.
  /^(?<file>\S{1,4096}\.py|<ipython-input-[\w-]{1,40}>) in (?<name>\w{1,200}|<[^>]{1,40}>)(?:\(|$)/,
];
/** A line of IPython's listing. An arrow marks the one that was running. */
const LISTED = /^(-*> ?)?(\d{1,9})(?: |$)/;
const EXCEPTION = /(?:Error|Exception|Interrupt)(?::\s|:?$)/;
/** A frame is followed by its code, which may take several lines, each with a line of carets. */
const MAX_LINES_AFTER_FRAME = 12;
/** Python's own limit on recursion. */
const MAX_FRAMES = 1000;

function frameIn(text: string): Frame | undefined {
  for (const pattern of FRAMES) {
    const { file, line, name = '<module>' } = pattern.exec(text)?.groups ?? {};
    if (file === undefined) continue;
    const inCell = name.startsWith('<cell line');
    return { file, line: line ? Number(line) : null, function: inCell ? '<module>' : name, language: 'python' };
  }
}

export class Traceback {
  private frames: Frame[] = [];
  private linesAfterFrame = 0;
  private isListing = false;

  /** The stack of an exception in the next line, innermost first. */
  get stack(): Frame[] {
    return this.frames.toReversed();
  }

  add(raw: string): void {
    const line = raw.trim();
    const frame = frameIn(line);
    const listed = this.isListing && LISTED.exec(line);
    if (frame) {
      if (this.frames.push(frame) > MAX_FRAMES) this.frames.shift();
      this.linesAfterFrame = 0;
      this.isListing = !line.includes('File "');
    } else if (listed) {
      if (listed[1]) this.frames.at(-1)!.line ??= Number(listed[2]);
    } else if (++this.linesAfterFrame > MAX_LINES_AFTER_FRAME || TRACEBACK.test(line) || EXCEPTION.test(line)) {
      this.frames = [];
      this.isListing = false;
    }
  }
}
