import { formatBytes } from '../../../analysis/units.ts';
import { InputError } from '../../input-error.ts';
import { LIMITS } from '../../limits.ts';

export function invalid(path: string, offset: number): InputError {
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
export class Splitter {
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
