// Chrome's trace JSON, one event at a time. Profilers write it by hand and not always validly, so the file
// is only cut into events, and each goes to JSON.parse by itself: one bad event need not lose the rest.
import type { NoteEvent } from '../../../analysis/events.ts';
import type { Input } from '../../format.ts';
import { InputError, NothingRecorded } from '../../input-error.ts';
import { invalid, Splitter } from './chrome-splitter.ts';

export type Json = Record<string, unknown>;

export interface ChromeTrace {
  /** The members beside `traceEvents`. */
  header: Json;
  notes: NoteEvent[];
  /** The error for a trace that turned out to hold nothing of use. */
  nothingRecorded(cause: string): InputError;
}

export const asJson = (value: unknown): Json => (typeof value === 'object' && value !== null ? (value as Json) : {});

export function isChromeTrace({ head }: Input): boolean {
  const text = head.toString('utf8').trimStart();
  if (text.startsWith('[')) return /^\[\s*\{/.test(text) && /"ph"\s*:/.test(text);
  return text.startsWith('{') && /"(?:traceEvents|deviceProperties)"\s*:/.test(text);
}

/** These pass 2^53, and are handed over as strings. */
const WIDE_INTEGER = /("(?:Addr|baseTimeNanoseconds)"\s*:\s*)(-?\d{16,20})(?![\d.eE])/g;
const STRING_OR_BARE_WORD = /"(?:[^"\\]+|\\.)*"?|N\/A|-?\b(?:nan|NaN|inf|Infinity)\b/gs;
// eslint-disable-next-line no-control-regex
const ESCAPE_OR_CONTROL = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})|[\\\x00-\x1f]/g;
/** Far above a real event with a fault in it, and within what the patterns above can take. */
const REPAIRABLE_LENGTH = 256 * 1024;

function repair(text: string): string {
  const escape = (found: string) => (found.length > 1 ? found : JSON.stringify(found).slice(1, -1));
  return text.replace(STRING_OR_BARE_WORD, (token) =>
    token[0] === '"' ? token.replace(ESCAPE_OR_CONTROL, escape) : 'null',
  );
}

function tryParse(text: string): Json | undefined {
  try {
    return JSON.parse(text.replace(WIDE_INTEGER, '$1"$2"')) as Json;
  } catch {
    return undefined;
  }
}

/** An event that cannot be repaired is left out with a notice, unless it matches `essential`. */
export async function readChromeTrace(
  input: Input,
  essential: RegExp,
  visit: (event: Json, offset: number) => void,
): Promise<ChromeTrace> {
  const header: Json = Object.create(null) as Json;
  const faults = { repaired: [] as number[], dropped: [] as number[] };
  const isOneEvent = (text: string) => text.split('"ph"').length <= 2;
  const splitter = new Splitter(input.path, (text, offset, isEvent) => {
    const json = isEvent ? text : `{${text}}`;
    let value = tryParse(json);
    if (!value) {
      value = json.length <= REPAIRABLE_LENGTH ? tryParse(repair(json)) : undefined;
      if (!value && (essential.test(text) || !isOneEvent(text))) throw invalid(input.path, offset);
      (value ? faults.repaired : faults.dropped).push(offset);
    }
    if (value && isEvent) visit(value, offset);
    else Object.assign(header, value);
  });
  for await (const chunk of input.chunks()) splitter.write(chunk);
  // A stray quote swallows what follows it, which is not the same as a missing end.
  if (!isOneEvent(splitter.rest.toString('latin1'))) throw invalid(input.path, splitter.offset);

  const notes: NoteEvent[] = [];
  const length = splitter.offset + splitter.rest.length;
  const note = (kind: NoteEvent['kind'], text: string) => notes.push({ type: 'note', kind, text });
  const counted = (offsets: number[]) => `${offsets.length} of the trace's entries, first at byte ${offsets[0]}`;
  if (faults.repaired.length > 0) note('notice', `Invalid JSON was repaired in ${counted(faults.repaired)}.`);
  if (faults.dropped.length > 0)
    note('notice', `Invalid JSON made it leave out ${counted(faults.dropped)}; none was a memory event.`);
  if (!splitter.finished)
    note('cut-short', `The trace is cut short at byte ${length}; its complete events were recovered.`);
  return {
    header,
    notes,
    nothingRecorded: (cause) =>
      splitter.finished
        ? new NothingRecorded(input.path, cause)
        : new InputError(input.path, 'the trace is cut short before its first memory event', length),
  };
}
