// pytest's reports of failures, in its long and short styles.
import type { Frame } from '../../../../analysis/events.ts';
import { enter, type TracebackForm } from './form.ts';

export const FAILURES = /^={3,400} (?:FAILURES|ERRORS) ={3}/;
/** The title of a test or of a section, or the words between chained exceptions. */
const NEW_STACK =
  /^_{1,400} (?!_ )\S.* _+$|^={3,400} \S|^-{3,400} Captured |^(?:During handling of t|T)he above exception/;
/** The short style names the function. The long style lists it above, and names the exception at its last frame. */
const PLACE = /^(\S{1,4096}):(\d{1,9}):(?: in (\S{1,200})| ([A-Z]\w{0,200})|)$/;
const DEFINITION = /^(?:async )?def (\w{1,200})\(/;

export class PytestForm implements TracebackForm {
  /** The long style gives the innermost frame after the message, so it joins a stack that was handed out. */
  stack: Frame[] = [];
  private isInReport = false;
  private listed: string | undefined;

  add(text: string): void {
    this.isInReport ||= FAILURES.test(text);
    if (!this.isInReport) return;
    const [, file, line, name, exception] = PLACE.exec(text) ?? [];
    if (file !== undefined) enter(this.stack, file, line, name ?? this.listed ?? '<module>');
    const hasEnded = exception !== undefined || NEW_STACK.test(text);
    if (hasEnded) this.stack = [];
    this.listed = file !== undefined || hasEnded ? undefined : (this.listed ?? DEFINITION.exec(text)?.[1]);
  }
}
