// Rich's tracebacks, which Typer and Accelerate install: a box, with the exception in the line beneath it.
import type { Frame } from '../../../../analysis/events.ts';
import { enter, HEADING, type TracebackForm } from './form.ts';

const ROW = /^│(.*)│$/;
const BOTTOM = /^[╰└]─/;
/** The box wraps a frame's heading anywhere, so the spaces around "in" may be lost. */
const FRAME = /^([^│❱]{1,4096}):(\d{1,9}) ?in ?([\w<>]{1,200})$/;
const MAX_HEADING_LENGTH = 5000;

export class RichForm implements TracebackForm {
  stack: Frame[] = [];
  private frames: Frame[] = [];
  /** The rows since the last empty one. */
  private paragraph = '';

  add(text: string): void {
    const row = ROW.exec(text)?.[1]!.trim();
    if (row) {
      if (this.paragraph.length < MAX_HEADING_LENGTH) this.paragraph += row;
    } else if (row === '' || BOTTOM.test(text)) {
      const [, file, line, name] = FRAME.exec(this.paragraph) ?? [];
      if (file !== undefined) enter(this.frames, file, line, name!);
      this.paragraph = '';
    } else if (HEADING.test(text)) {
      [this.frames, this.paragraph] = [[], ''];
    }
    this.stack = BOTTOM.test(text) ? this.frames.splice(0) : [];
  }
}
