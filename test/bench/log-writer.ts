// Writes a made-up agent log of format 2, by the same schema from which the agent's writer is generated.
import { writeFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { HEADER_BYTES } from '../../collector/agent-log/header.ts';
import { CHUNK_HEADER_BYTES, renewChecksum } from '../../collector/agent-log/v2/chunk.ts';
import { ENUMERATIONS, GROUPS, type Layout, RECORDS } from '../../collector/agent-log/v2/schema.ts';

const CHUNK_BYTES = 1 << 20;
const NANOSECONDS_APART = 5000;
const ENDED_BY_EXIT = 1;

export function putNumber(bytes: number[], value: number): void {
  for (; value >= 0x80; value = Math.floor(value / 0x80)) bytes.push((value % 0x80) + 0x80);
  bytes.push(value);
}

export function sealedChunk(records: number[], index: number, start: { time: number; launches: number }): Buffer {
  const chunk = Buffer.concat([Buffer.alloc(CHUNK_HEADER_BYTES), Buffer.from(records)]);
  chunk.write('\0CHS');
  chunk.writeUInt32LE(chunk.length, 4);
  chunk.writeUInt32LE(index, 12);
  chunk.writeBigUInt64LE(BigInt(start.time), 16);
  chunk.writeBigUInt64LE(BigInt(start.launches), 24);
  renewChecksum(chunk);
  return chunk;
}

/** The log of a process that has exited. `head` gives the rest of its header. */
export function sealedLog(head: Buffer, chunks: Buffer[]): Buffer {
  const log = Buffer.concat([head, ...chunks]);
  log.writeBigUInt64LE(BigInt(log.length), 16);
  log.writeUInt32LE(ENDED_BY_EXIT, 24);
  log.writeUInt32LE(0, 28);
  log.writeUInt32LE(crc32(log.subarray(0, HEADER_BYTES)), 28);
  return log;
}

export class LogWriter {
  events = 0;
  #chunks: Buffer[] = [];
  #bytes: number[] = [];
  #strings = new Map<string, number>([['', 0]]);
  #launches = 0;
  #start = { time: 0, launches: 0 };

  /** Fields that are left out are 0. Addresses are numbers. Returns the number of the latest launch. */
  add(name: string, values: object): number {
    const body: number[] = [];
    putNumber(body, NANOSECONDS_APART);
    this.#putFields(body, RECORDS[name], values);
    this.#bytes.push(RECORDS[name].tag);
    putNumber(this.#bytes, body.length);
    for (const byte of body) this.#bytes.push(byte);
    this.events++;
    if (name === 'work' || name === 'graph-launch') this.#launches++;
    if (this.#bytes.length >= CHUNK_BYTES) this.#seal();
    return this.#launches;
  }

  get now(): number {
    return this.events * NANOSECONDS_APART;
  }

  save(file: string): void {
    this.#seal();
    const head = Buffer.alloc(HEADER_BYTES);
    head.write('MEMLANE\0LOG\0');
    head.writeUInt32LE(2, 12);
    head.writeInt32LE(100, 40);
    head.writeInt32LE(-1, 44);
    writeFileSync(file, sealedLog(head, this.#chunks));
  }

  #seal(): void {
    this.#chunks.push(sealedChunk(this.#bytes, this.#chunks.length, this.#start));
    this.#bytes = [];
    this.#start = { time: this.now, launches: this.#launches };
  }

  #putFields(bytes: number[], layout: Layout, values): void {
    const rest: number[] = [];
    let [flags, bitsUsed] = [0, 0];
    for (const name in layout.fields) {
      const given = layout.fields[name];
      const { type, list, bits, flagged, trailing } = typeof given === 'string' ? { type: given } : given;
      const value = type === 'body' ? values : values[name];
      if (bits || flagged || type === 'flag') {
        flags |= (bits ? this.#numberOf(type, value) : Number(Boolean(value))) << bitsUsed;
        bitsUsed += bits ?? 1;
        if (!flagged || !value) continue;
      }
      if (list) putNumber(rest, value.length);
      if (!trailing) for (const item of list ? value : [value]) this.#put(rest, type, item);
    }
    if (bitsUsed > 0) putNumber(bytes, flags);
    for (const byte of rest) bytes.push(byte);
  }

  #put(bytes: number[], type: string, value): void {
    if (type in GROUPS) {
      this.#putFields(bytes, GROUPS[type], value);
    } else if (type === 'address') {
      bytes.push(0, 0x80);
      for (let left = 8; left > 0; left--, value = Math.floor(value / 256)) bytes.push(value % 256);
    } else if (type.startsWith('text')) {
      putNumber(bytes, Buffer.byteLength(value ?? ''));
      bytes.push(...Buffer.from(value ?? ''));
    } else if (type === 'scope' || type === 'queue' || type === 'rows') {
      const scope = value.stream ? [0, value.stream] : value.context ? [1, value.context] : [2, value.event];
      for (const part of type === 'rows' ? [value.width, value.pitch] : scope) putNumber(bytes, part);
    } else if (type !== 'launch') {
      putNumber(bytes, this.#numberOf(type, value));
    }
  }

  #numberOf(type: string, value): number {
    if (type in ENUMERATIONS) return Math.max(0, ENUMERATIONS[type].values.indexOf(value));
    if (type === 'device') return (value ?? 0) + 1;
    if (type === 'size?') return value === undefined ? 0 : value + 1;
    if (!type.startsWith('string')) return value ?? 0;
    if (value && !this.#strings.has(value)) {
      this.add('string', { id: this.#strings.size, text: value });
      this.#strings.set(value, this.#strings.size);
    }
    return this.#strings.get(value ?? '');
  }
}
