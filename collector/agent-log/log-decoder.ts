import { basename } from 'node:path';
import { KILLED, type OpenProcess } from '../../analysis/events.ts';
import { InputError } from '../input-error.ts';
import { Declarations } from './declarations.ts';
import { DamagedRecord, Fields } from './fields.ts';
import { HEADER_BYTES, type Ending, type Header } from './header.ts';
import { describeProcess, PendingProcess, type Identity } from './process.ts';
import { readSymbols, type Symbols } from './sidecar.ts';

export const MAX_RECORD_BYTES = 32 << 20;
const MAX_LENGTH_BYTES = 4;

const WHY_CUT_SHORT: Record<Ending, string | null> = {
  open: KILLED,
  exit: null,
  'disk-full': 'the disk was full',
  'size-limit': 'it reached --max-size',
  duration: 'it reached --duration',
  'no-callbacks': null,
  fault: 'the agent ran out of memory',
  saved: 'it was saved while the program ran on',
  replaced: 'the flight recorder has moved on to a later stretch; open the logs again to see that',
};

interface Contents {
  process: PendingProcess;
  ids: Declarations;
}

/** Turns the bytes after a log's header, in pieces of any size, into events. This much is common to the formats. */
export abstract class LogDecoder {
  private readonly path: string;
  private readonly open: OpenProcess;
  protected readonly header: Header;
  protected readonly fields = new Fields();
  protected contents: Contents | null = null;
  /** The file has been decoded up to here. */
  offset = HEADER_BYTES;
  /** It has come to bytes that it cannot use yet, such as the unwritten space that a machine leaves as it goes down. */
  stalled = false;
  /** Otherwise they are read once the log has given its name. */
  symbols: Symbols | undefined;

  constructor(path: string, header: Header, open: OpenProcess) {
    this.path = path;
    this.header = header;
    this.open = open;
  }

  /** The offset in the file of the next byte to push. */
  abstract get wanted(): number;

  abstract push(piece: Buffer): void;

  /** The file has no more for now. `latest` is the header as it stood before the last bytes were read. */
  abstract flush(latest: Header): void;

  /** Reads the record that `fields` holds. */
  protected abstract decode(tag: number): void;

  /** After `flush`. Returns whether a process was opened. */
  finish(latest: Header): boolean {
    const whole = this.offset >= latest.committed;
    const why = whole ? WHY_CUT_SHORT[latest.ending] : 'the end of the file is missing';
    const hasBegun = this.contents !== null;
    const unnamed = { logName: basename(this.path), host: '', command: '', startsPaused: this.header.startsPaused };
    const { process } = this.contents ?? this.begin(unnamed);
    const sawWholeLife = whole && (latest.ending === 'exit' || (latest.ending === 'open' && hasBegun));
    if (sawWholeLife && !process.isOpen) return false;
    process.open();
    if (why) process.emit({ type: 'note', kind: 'cut-short', text: `The log is cut short: ${why}.` });
    return true;
  }

  protected damaged(cause: string, offset = this.offset): InputError {
    return new InputError(this.path, `damaged agent log: ${cause}`, offset);
  }

  /** Decodes the whole records of `bytes`, which lie at `offset`, up to a tag of 0. Returns the rest. */
  protected decodeRecords(bytes: Buffer): Buffer {
    let start = 0;
    try {
      for (let next; (next = this.decodeAt(bytes, start)) > start;) start = next;
    } catch (error) {
      throw error instanceof DamagedRecord ? this.damaged(error.message, this.offset + start) : error;
    }
    this.offset += start;
    return bytes.subarray(start);
  }

  protected begin(identity: Identity): Contents {
    const symbols = this.symbols ?? readSymbols(this.path, identity.logName);
    const process = new PendingProcess(this.open, describeProcess(this.path, this.header, identity));
    for (const source of symbols.sources) process.emit({ type: 'source', ...source });
    return (this.contents = { process, ids: new Declarations(this.fields, process.emit, symbols) });
  }

  /** Returns the record's end, or `start` if it is not all there. */
  private decodeAt(bytes: Buffer, start: number): number {
    const tag = bytes[start];
    if (!tag) return start;
    let position = start + 1;
    let length = 0;
    for (let shift = 0, more = true; more; shift += 7) {
      const byte = bytes[position++];
      if (byte === undefined) return start;
      length |= (byte & 0x7f) << shift;
      more = byte >= 0x80;
      if (length > MAX_RECORD_BYTES || (more && position - start > MAX_LENGTH_BYTES)) {
        throw new DamagedRecord(`a record is longer than ${MAX_RECORD_BYTES >> 20} MiB`);
      }
    }
    if (position + length > bytes.length) return start;
    this.fields.begin(bytes, position, position + length);
    this.decode(tag);
    return position + length;
  }
}
