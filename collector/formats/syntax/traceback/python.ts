// Python's and IPython's tracebacks.
import type { Frame } from '../../../../analysis/events.ts';
import { enter, HEADING, type TracebackForm } from './form.ts';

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

function frameIn(text: string): Record<string, string | undefined> | undefined {
  for (const pattern of FRAMES) {
    const parts = pattern.exec(text)?.groups;
    if (parts) return parts;
  }
}

export class PythonForm implements TracebackForm {
  private frames: Frame[] = [];
  private linesAfterFrame = 0;
  private isListing = false;

  get stack(): Frame[] {
    return [...this.frames];
  }

  add(text: string): void {
    const { file, line, name = '<module>' } = frameIn(text) ?? {};
    const listed = this.isListing && LISTED.exec(text);
    if (file !== undefined) {
      enter(this.frames, file, line, name.startsWith('<cell line') ? '<module>' : name);
      this.linesAfterFrame = 0;
      this.isListing = !text.includes('File "');
    } else if (listed) {
      if (listed[1]) this.frames[0]!.line ??= Number(listed[2]);
    } else if (++this.linesAfterFrame > MAX_LINES_AFTER_FRAME || HEADING.test(text) || EXCEPTION.test(text)) {
      this.frames = [];
      this.isListing = false;
    }
  }
}
