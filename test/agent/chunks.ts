// Takes logs of format 2 apart, and puts them together again.
import { crc32 } from 'node:zlib';
import { HEADER_BYTES } from '../../collector/agent-log/header.ts';
import { CHUNK_HEADER_BYTES, lengthOf, stateOf } from '../../collector/agent-log/v2/chunk.ts';

export function chunksOf(log: Buffer): Buffer[] {
  const chunks = [];
  for (let rest = log.subarray(HEADER_BYTES); stateOf(rest) === 'sealed'; rest = rest.subarray(lengthOf(rest))) {
    chunks.push(rest.subarray(0, lengthOf(rest)));
  }
  return chunks;
}

export function recordsOf(chunk: Buffer): Buffer[] {
  const records = [];
  for (let start = CHUNK_HEADER_BYTES; start < chunk.length; start += records.at(-1)!.length) {
    let [end, length] = [start + 1, 0];
    for (let scale = 1, more = true; more; scale *= 0x80, more = chunk[end++]! >= 0x80) {
      length += (chunk[end]! & 0x7f) * scale;
    }
    records.push(chunk.subarray(start, end + length));
  }
  return records;
}

export function withRecords(chunk: Buffer, records: Buffer[]): Buffer {
  const sealed = Buffer.concat([chunk.subarray(0, CHUNK_HEADER_BYTES), ...records]);
  sealed.writeUInt32LE(sealed.length, 4);
  sealed.writeUInt32LE(crc32(sealed.subarray(12)), 8);
  return sealed;
}

export function withChunks(log: Buffer, chunks: Buffer[]): Buffer {
  const ended = Buffer.concat([log.subarray(0, HEADER_BYTES), ...chunks]);
  ended.writeBigUInt64LE(BigInt(ended.length), 16);
  ended.writeUInt32LE(crc32(ended.fill(0, 28, 32).subarray(0, HEADER_BYTES)), 28);
  return ended;
}
