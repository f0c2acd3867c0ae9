import { stripVTControlCharacters } from 'node:util';
import { formatBytes } from '../../../analysis/units.ts';
import type { Input } from '../../format.ts';
import { InputError } from '../../input-error.ts';
import { LIMITS } from '../../limits.ts';
import { unwrapJson } from './json-text.ts';
import { type Writer, Writers } from './writers.ts';

/** Longer lines would make a log's patterns slow. */
const LINE_LENGTH = 16 * 1024;
export const LINE_END = /\r\n|\r|\n/;

/** Both ends stay: a tool's message may follow a progress bar, and a long kernel's name is followed by its file. */
const shorten = (line: string) =>
  line.length > LINE_LENGTH ? `${line.slice(0, LINE_LENGTH / 2)}… ${line.slice(-LINE_LENGTH / 2)}` : line;

/** A log that was copied from a web page has no-break spaces, and one from a terminal has colours. */
const tidy = (line: string) => stripVTControlCharacters(shorten(line)).replaceAll('\u00a0', ' ');

/** A file's lines in batches, however they end. The last batch is whatever follows the last line's end. */
export async function* lineBatches(input: Input): AsyncGenerator<{ lines: string[]; ended: boolean }> {
  const decoder = new TextDecoder();
  let rest = '';
  let offset = 0;
  let afterReturn = false;
  for await (const chunk of input.chunks()) {
    const text = decoder.decode(chunk, { stream: true });
    const lines = text.slice(afterReturn && text.startsWith('\n') ? 1 : 0).split(LINE_END);
    afterReturn = text.endsWith('\r');
    lines[0] = rest + lines[0];
    offset += chunk.length;
    if (lines[0].length > LIMITS.textBytes) {
      throw new InputError(input.path, `a line is longer than ${formatBytes(LIMITS.textBytes)}`, offset);
    }
    rest = lines.pop()!;
    yield { lines, ended: true };
  }
  yield { lines: [rest], ended: false };
}

/** `ended` is false for a last line without its line end, which a crash may have cut anywhere. */
export type LineReader = (line: string, ended: boolean) => void;

/** Reads each line of a log that is not empty, without its launcher's label and out of any JSON around it. */
export async function forEachLine(
  input: Input,
  read: (line: string, writer: Writer, ended: boolean) => void,
): Promise<void> {
  const writers = new Writers();
  const readPlain = (line: string, ended: boolean) => line && read(...writers.split(tidy(line)), ended);
  for await (const { lines, ended } of lineBatches(input)) {
    for (const line of lines) {
      const wrapped = unwrapJson(line);
      if (!wrapped) readPlain(line, ended);
      else for (const inner of wrapped.flatMap((text) => text.split(LINE_END))) readPlain(inner, true);
    }
  }
}

/**
 * Gives each writer in a log a reader of its own, from its first line that matches `start`, and returns them.
 * Pass the writer on to `processInfo`.
 */
export async function readByWriter<T extends { add: LineReader }>(
  input: Input,
  start: RegExp,
  create: () => T,
): Promise<Map<Writer, T>> {
  const readers = new Map<Writer, T>();
  await forEachLine(input, (line, writer, ended) => {
    if (!readers.has(writer) && start.test(line)) {
      if (readers.size === LIMITS.processes) {
        throw new InputError(input.path, `its lines have the labels of more than ${LIMITS.processes} processes`);
      }
      readers.set(writer, create());
    }
    readers.get(writer)?.add(line, ended);
  });
  return readers;
}
