import { stripVTControlCharacters } from 'node:util';
import { formatBytes } from '../../../analysis/units.ts';
import type { Input } from '../../format.ts';
import { InputError } from '../../input-error.ts';
import { LIMITS } from '../../limits.ts';

/** Longer lines belong to something else in the log, and would make its patterns slow. */
const LINE_LENGTH = 16 * 1024;

/** A log that was copied from a web page has no-break spaces, and one from a terminal has colours. */
const tidy = (line: string) => stripVTControlCharacters(line.slice(0, LINE_LENGTH)).replaceAll('\u00a0', ' ');

/** Visits each line of a log, however its lines end. */
export async function forEachLine(input: Input, visit: (line: string) => void): Promise<void> {
  const decoder = new TextDecoder();
  let rest = '';
  let offset = 0;
  for await (const chunk of input.chunks()) {
    const lines = decoder.decode(chunk, { stream: true }).split(/[\r\n]+/);
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    offset += chunk.length;
    if (rest.length > LIMITS.textBytes) {
      throw new InputError(input.path, `a line is longer than ${formatBytes(LIMITS.textBytes)}`, offset);
    }
    for (const line of lines) visit(tidy(line));
  }
  visit(tidy(rest));
}
