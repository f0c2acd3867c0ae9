// Follows the tracebacks in a log, so that an exception's line can be given its stack.
import type { Frame } from '../../../../analysis/events.ts';
import { HEADING, type TracebackForm } from './form.ts';
import { FAILURES, PytestForm } from './pytest.ts';
import { PythonForm } from './python.ts';
import { RichForm } from './rich.ts';

/** The line from which a log must be followed. */
export const TRACEBACK = new RegExp(`${HEADING.source}|${FAILURES.source}`);

export class Traceback {
  private readonly pytest = new PytestForm();
  private readonly forms: TracebackForm[] = [new PythonForm(), new RichForm(), this.pytest];

  /** The stack of an exception in the next line, innermost first. It is whole once the log has been read. */
  get stack(): Frame[] {
    const stacks = this.forms.map(({ stack }) => stack);
    return stacks.find((stack) => stack.length > 0) ?? this.pytest.stack;
  }

  add(raw: string): void {
    const line = raw.trim();
    for (const form of this.forms) form.add(line);
  }
}
