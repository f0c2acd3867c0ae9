// The header of a chunk. docs/log-format.md describes it.
import { crc32 } from 'node:zlib';

export const CHUNK_HEADER_BYTES = 40;
/** The checksum covers the rest of the chunk. */
const CHECKED_FROM = 12;

const MARKS = { open: Buffer.from('\0CHO'), sealed: Buffer.from('\0CHS'), unwritten: Buffer.alloc(4) };
const STATES = ['sealed', 'open', 'unwritten'] as const;
/** No run of records holds so many zeros. */
const UNWRITTEN_SPACE = Buffer.alloc(512);

/** Undefined where no chunk begins. */
export const stateOf = (bytes: Buffer) => STATES.find((state) => MARKS[state].equals(bytes.subarray(0, 4)));

/** These three are for a sealed chunk. */
export const lengthOf = (chunk: Buffer): number => chunk.readUInt32LE(4);
export const matchesChecksum = (chunk: Buffer): boolean =>
  crc32(chunk.subarray(CHECKED_FROM)) === chunk.readUInt32LE(8);
export const renewChecksum = (chunk: Buffer): void => void chunk.writeUInt32LE(crc32(chunk.subarray(CHECKED_FROM)), 8);

export function startOf(chunk: Buffer): { index: number; time: number; launches: number } {
  return {
    index: chunk.readUInt32LE(12),
    time: Number(chunk.readBigUInt64LE(16)),
    launches: Number(chunk.readBigUInt64LE(24)),
  };
}

/** What precedes any space that never reached the disk. */
export function writtenPart(chunk: Buffer): Buffer {
  const end = chunk.indexOf(UNWRITTEN_SPACE);
  return end < 0 ? chunk : chunk.subarray(0, end);
}
