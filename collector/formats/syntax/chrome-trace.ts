// Chrome's trace JSON, one event at a time. Profilers write it by hand and not always validly, so the file
// is only cut into events here, and each goes to JSON.parse by itself: one bad event need not lose the rest.
import type { NoteEvent } from '../../../analysis/events.ts';
import { formatBytes } from '../../../analysis/units.ts';
import type { Input } from '../../format.ts';
import { InputError, NothingRecorded } from '../../input-error.ts';
import { LIMITS } from '../../limits.ts';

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

function invalid(path: string, offset: number): InputError {
  return new InputError(path, 'the trace is not valid JSON', offset);
}

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** Cuts the text into the events of `traceEvents` and the other top-level members. */
class Splitter {
  /** The unfinished piece, and where it lies in the file. */
  rest: Buffer = Buffer.alloc(0);
  offset = 0;
  finished = false;
  private depth = 0;
  /** The depth inside the list of events, or -1 outside it. */
  private listDepth = -1;
  private inString = false;
  private scanned = 0;
  private readonly path: string;
  private readonly onPiece: (text: string, offset: number, isEvent: boolean) => void;

  constructor(path: string, onPiece: Splitter['onPiece']) {
    this.path = path;
    this.onPiece = onPiece;
  }

  write(chunk: Buffer): void {
    const bytes = Buffer.concat([this.rest, chunk]);
    let { depth, inString } = this;
    let start = 0;
    let at = this.scanned;
    for (; at < bytes.length; at++) {
      const byte = bytes[at]!;
      if (inString) {
        if (byte === BACKSLASH) at++;
        else if (byte === QUOTE) inString = false;
      } else if (byte === QUOTE) {
        if (depth === 0 || depth === this.listDepth) throw invalid(this.path, this.offset + at);
        inString = true;
      } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
        if (depth <= 2) start = this.opening(bytes, start, at, depth);
        if (++depth > LIMITS.nesting) throw this.fault(`is nested more than ${LIMITS.nesting} levels deep`, at);
      } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
        if (--depth <= 2) start = this.closing(bytes, start, at, depth);
      } else if (byte === COMMA && depth === 1 && this.listDepth < 0) {
        this.member(bytes, start, at);
        start = at + 1;
      } else if (byte > 0x20 && byte !== COMMA && (this.finished || depth === this.listDepth)) {
        throw invalid(this.path, this.offset + at);
      }
    }
    if (bytes.length - start > LIMITS.textBytes)
      throw this.fault(`has an entry of over ${formatBytes(LIMITS.textBytes)}`, start);
    this.depth = depth;
    this.inString = inString;
    this.rest = bytes.subarray(start);
    this.scanned = at - start;
    this.offset += start;
  }

  /** This and `closing` take the depth outside the bracket, and return where the next piece starts. */
  private opening(bytes: Buffer, start: number, at: number, depth: number): number {
    if (this.finished) throw invalid(this.path, this.offset + at);
    if (depth === this.listDepth) return at;
    const isList =
      bytes[at] === OPEN_ARRAY &&
      (depth === 0 || (depth === 1 && bytes.toString('latin1', start, at).replace(/\s/g, '') === '"traceEvents":'));
    if (isList) this.listDepth = depth + 1;
    return isList || depth === 0 ? at + 1 : start;
  }

  private closing(bytes: Buffer, start: number, at: number, depth: number): number {
    if (depth < 0 || (depth + 1 === this.listDepth && bytes[at] !== CLOSE_ARRAY))
      throw invalid(this.path, this.offset + at);
    if (depth === this.listDepth) this.onPiece(bytes.toString('utf8', start, at + 1), this.offset + start, true);
    else if (depth + 1 === this.listDepth) this.listDepth = -1;
    else if (depth === 0) this.member(bytes, start, at);
    else return start;
    this.finished = depth === 0;
    return at + 1;
  }

  private member(bytes: Buffer, start: number, end: number): void {
    const text = bytes.toString('utf8', start, end);
    if (text.trim() !== '') this.onPiece(text, this.offset + start, false);
  }

  private fault(cause: string, at: number): InputError {
    return new InputError(this.path, `the trace ${cause}`, this.offset + at);
  }
}
