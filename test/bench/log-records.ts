// Takes a real log apart into its records, and makes a log of any sequence of them.
import type { TraceEvent } from '../../analysis/events.ts';
import { HEADER_BYTES, parseHeader } from '../../collector/agent-log/header.ts';
import { Format1Decoder } from '../../collector/agent-log/v1/decoder.ts';
import { Format2Decoder } from '../../collector/agent-log/v2/decoder.ts';
import { putNumber, sealedChunk, sealedLog } from './log-writer.ts';

const COMMITTED_OFFSET = 16;
/** As the agent's. */
const CHUNK_BYTES = 496 << 10;
const NEW_SLOT = 1 << 15;

export interface LogRecord {
  /** The last that it gave. */
  event: TraceEvent | undefined;
  /** Since the record before it. */
  nanoseconds: number;
}

export interface Records<R extends LogRecord = LogRecord> {
  records: R[];
  join(records: R[]): Buffer;
}

/** A copy of a log's start, as its header would describe it. */
export function withLength(bytes: Buffer): Buffer {
  const copy = Buffer.from(bytes);
  copy.writeBigUInt64LE(BigInt(copy.length), COMMITTED_OFFSET);
  return copy;
}

function format1Records(file: string, log: Buffer): Records<LogRecord & { bytes: Buffer }> {
  const header = parseHeader(file, log);
  const emitted: TraceEvent[] = [];
  const decoder = new Format1Decoder(file, header, () => (event) => void emitted.push(event));
  const records = [];
  for (let at = HEADER_BYTES, start = at, now = 0; at < header.committed; at++) {
    decoder.push(log.subarray(at, at + 1));
    if (decoder.offset === start) continue;
    const event = emitted.splice(0).at(-1);
    const time = event && 'time' in event ? event.time : now;
    records.push({ event, nanoseconds: time - now, bytes: log.subarray(start, decoder.offset) });
    [start, now] = [decoder.offset, time];
  }
  const head = log.subarray(0, HEADER_BYTES);
  return { records, join: (chosen) => withLength(Buffer.concat([head, ...chosen.map(({ bytes }) => bytes)])) };
}

/** Its addresses stand apart, since each chunk numbers its own. */
interface Format2Record extends LogRecord {
  tag: number;
  parts: (Buffer | bigint)[];
  launches: number;
}

function joinChunks(head: Buffer, records: Format2Record[]): Buffer {
  const chunks: Buffer[] = [];
  const slots = new Map<bigint, number>();
  const now = { time: 0, launches: 0 };
  let start = { ...now };
  let bytes: number[] = [];
  const encode = (address: bigint): number[] => {
    const slot = slots.get(address) ?? NEW_SLOT + slots.size;
    if (slot < NEW_SLOT) return [slot & 0xff, slot >> 8];
    slots.set(address, slots.size);
    return [slot & 0xff, slot >> 8, ...new Uint8Array(BigUint64Array.of(address).buffer)];
  };
  records.forEach(({ tag, parts, nanoseconds, launches }, index) => {
    const body = parts.flatMap((part) => (typeof part === 'bigint' ? encode(part) : [...part]));
    bytes.push(tag);
    putNumber(bytes, body.length);
    for (const byte of body) bytes.push(byte);
    now.time += nanoseconds;
    now.launches += launches;
    if (bytes.length < CHUNK_BYTES && slots.size < NEW_SLOT / 2 && index < records.length - 1) return;
    chunks.push(sealedChunk(bytes, chunks.length, start));
    [bytes, start] = [[], { ...now }];
    slots.clear();
  });
  return sealedLog(head, chunks);
}

function format2Records(file: string, log: Buffer): Records<Format2Record> {
  const header = parseHeader(file, log);
  const records: Format2Record[] = [];
  const emitted: TraceEvent[] = [];
  const decoder = new (class extends Format2Decoder {
    override decode(tag: number): void {
      const { fields } = this;
      const { bytes, end, time, launches } = fields;
      const parts: Format2Record['parts'] = [];
      let from = fields.position;
      fields.address = () => {
        parts.push(bytes.subarray(from, fields.position), Object.getPrototypeOf(fields).address.call(fields));
        from = fields.position;
        return parts.at(-1) as bigint;
      };
      super.decode(tag);
      parts.push(bytes.subarray(from, end));
      const event = emitted.splice(0).at(-1);
      records.push({ tag, parts, event, nanoseconds: fields.time - time, launches: fields.launches - launches });
    }
  })(file, header, () => (event) => void emitted.push(event));
  decoder.push(log.subarray(HEADER_BYTES, header.committed));
  decoder.flush(header);
  return { records, join: (chosen) => joinChunks(log.subarray(0, HEADER_BYTES), chosen) };
}

export const recordsOf = (file: string, log: Buffer): Records =>
  parseHeader(file, log).version === 1 ? format1Records(file, log) : format2Records(file, log);
