// The fixed start of a log, which the agent keeps up to date. docs/log-format.md describes it.
import { crc32 } from 'node:zlib';
import { InputError } from '../input-error.ts';

export const HEADER_BYTES = 48;
export const MAGIC = Buffer.from('MEMLANE\0LOG\0', 'latin1');
const VERSION = 2;
const VERSION_OFFSET = 12;
/** Format 1 keeps its flags here, and format 2 the header's checksum. */
const CHECKSUM_OFFSET = 28;
const STARTS_PAUSED = 1;

const ENDINGS = ['open', 'exit', 'disk-full', 'size-limit', 'duration', 'no-callbacks', 'fault', 'saved'] as const;
/** No file says `replaced`: whoever follows a flight recorder's log finds that out. */
export type Ending = (typeof ENDINGS)[number] | 'replaced';

export interface Header {
  version: number;
  /** The length of the file up to the end of its last whole record. */
  committed: number;
  ending: Ending;
  /** From format 2, the process record says this. */
  startsPaused: boolean;
  originUnixNs: bigint;
  pid: number;
  rank: number | null;
}

export function hasMagic(head: Buffer): boolean {
  return head.subarray(0, MAGIC.length).equals(MAGIC);
}

function checksumOf(head: Buffer, version: number): number {
  const covered = Buffer.from(head.subarray(0, HEADER_BYTES)).fill(0, CHECKSUM_OFFSET, CHECKSUM_OFFSET + 4);
  covered.writeUInt32LE(version, VERSION_OFFSET);
  return crc32(covered);
}

/** The checksum is written together with the ending. */
function matchesChecksum(head: Buffer, version: number, ending: Ending): boolean {
  return head.readUInt32LE(CHECKSUM_OFFSET) === (ending === 'open' ? 0 : checksumOf(head, version));
}

export function parseHeader(path: string, head: Buffer): Header {
  if (!hasMagic(head)) throw new InputError(path, 'not a Memlane agent log', 0);
  if (head.length < HEADER_BYTES) throw new InputError(path, 'the agent log ends within its header', head.length);
  const version = head.readUInt32LE(VERSION_OFFSET);
  // A header that fits its checksum under today's version is a damaged one of today's.
  const isNewer = version > VERSION && checksumOf(head, VERSION) !== head.readUInt32LE(CHECKSUM_OFFSET);
  if (isNewer) {
    throw new InputError(path, `this log has format version ${version}; upgrade Memlane, which reads up to ${VERSION}`);
  }
  const committed = Number(head.readBigUInt64LE(16));
  const ending = ENDINGS[head.readUInt32LE(24)];
  if (
    version === 0 ||
    committed < HEADER_BYTES ||
    !ending ||
    (version > 1 && !matchesChecksum(head, version, ending))
  ) {
    throw new InputError(path, 'damaged agent log header', VERSION_OFFSET);
  }
  const rank = head.readInt32LE(44);
  return {
    version,
    committed,
    ending,
    startsPaused: version === 1 && (head.readUInt32LE(CHECKSUM_OFFSET) & STARTS_PAUSED) !== 0,
    originUnixNs: head.readBigInt64LE(32),
    pid: head.readInt32LE(40),
    rank: rank < 0 ? null : rank,
  };
}
