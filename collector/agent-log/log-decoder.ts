import { basename } from 'node:path';
import type { OpenProcess } from '../../analysis/events.ts';
import { InputError } from '../input-error.ts';
import { Declarations } from './declarations.ts';
import { DamagedRecord, Fields } from './fields.ts';
import { HEADER_BYTES, type Ending, type Header } from './header.ts';
import { describeProcess, PendingProcess } from './process.ts';
import { PROCESS_TAG, READERS } from './records.ts';
import { readSymbols } from './sidecar.ts';

const MAX_RECORD_BYTES = 32 << 20;
const MAX_LENGTH_BYTES = 4;

const WHY_CUT_SHORT: Record<Ending, string | null> = {
  open: 'the process was killed, crashed or is still running',
  exit: null,
  'disk-full': 'the disk was full',
  'size-limit': 'it reached --max-size',
  duration: 'it reached --duration',
  'no-callbacks': null,
  fault: 'the agent ran out of memory',
};

interface Contents {
  process: PendingProcess;
  ids: Declarations;
}

/** Turns the bytes after a log's header, in pieces of any size, into events. */
export class LogDecoder {
  private readonly path: string;
  private readonly header: Header;
  private readonly open: OpenProcess;
  private readonly fields = new Fields();
  private contents: Contents | null = null;
  private undecoded: Buffer = Buffer.alloc(0);
  /** Where in the file `undecoded` begins. */
  offset = HEADER_BYTES;
  /** It has come to space that was reserved but never written, as a machine that went down leaves. */
  stalled = false;

  constructor(path: string, header: Header, open: OpenProcess) {
    this.path = path;
    this.header = header;
    this.open = open;
  }

  /** The offset in the file of the next byte to push. */
  get wanted(): number {
    return this.offset + this.undecoded.length;
  }

  push(piece: Buffer): void {
    const bytes = this.undecoded.length ? Buffer.concat([this.undecoded, piece]) : piece;
    let start = 0;
    try {
      for (let next; (next = this.decodeAt(bytes, start)) > start;) start = next;
    } catch (error) {
      if (!(error instanceof DamagedRecord)) throw error;
      throw new InputError(this.path, `damaged agent log: ${error.message}`, this.offset + start);
    }
    this.stalled = bytes[start] === 0;
    this.offset += start;
    this.undecoded = bytes.subarray(this.stalled ? bytes.length : start);
  }

  /** `latest` is the header as it stood before the last bytes were read. Returns whether a process was opened. */
  finish(latest: Header): boolean {
    const whole = this.offset >= latest.committed;
    const why = whole ? WHY_CUT_SHORT[latest.ending] : 'the end of the file is missing';
    const { process } = (this.contents ??= this.begin(basename(this.path), '', ''));
    const sawWholeLife = whole && (latest.ending === 'exit' || latest.ending === 'open');
    if (sawWholeLife && !process.isOpen) return false;
    process.open();
    if (why) process.emit({ type: 'note', kind: 'cut-short', text: `The log is cut short: ${why}.` });
    return true;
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

  private decode(tag: number): void {
    const { fields, contents } = this;
    if (!contents) {
      if (tag !== PROCESS_TAG) throw new DamagedRecord('it does not begin with its process');
      this.contents = this.begin(fields.text(), fields.text(), fields.text());
      return;
    }
    const read = READERS[tag];
    if (!read) throw new DamagedRecord(`unknown record type ${tag}`);
    const event = read(fields, contents.ids);
    fields.finish();
    if (event) contents.process.emit(event);
  }

  private begin(originalName: string, host: string, command: string): Contents {
    const symbols = readSymbols(this.path, originalName);
    const process = new PendingProcess(this.open, describeProcess(this.path, this.header, host, command));
    for (const source of symbols.sources) process.emit({ type: 'source', ...source });
    return { process, ids: new Declarations(this.fields, process.emit, symbols) };
  }
}
