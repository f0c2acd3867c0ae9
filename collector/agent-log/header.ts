// The fixed start of a log, which the agent keeps up to date. docs/log-format.md describes it.
import { InputError } from '../input-error.ts';

export const HEADER_BYTES = 48;
const MAGIC = Buffer.from('MEMLANE\0LOG\0', 'latin1');
const VERSION = 1;
const STARTS_PAUSED = 1;

const ENDINGS = ['open', 'exit', 'disk-full', 'size-limit', 'duration', 'no-callbacks', 'fault'] as const;
export type Ending = (typeof ENDINGS)[number];

export interface Header {
  /** The length of the file up to the end of its last whole record. */
  committed: number;
  ending: Ending;
  startsPaused: boolean;
  originUnixNs: bigint;
  pid: number;
  rank: number | null;
}

export function hasMagic(head: Buffer): boolean {
  return head.subarray(0, MAGIC.length).equals(MAGIC);
}

export function parseHeader(path: string, head: Buffer): Header {
  if (!hasMagic(head)) throw new InputError(path, 'not a Memlane agent log', 0);
  if (head.length < HEADER_BYTES) throw new InputError(path, 'the agent log ends within its header', head.length);
  const version = head.readUInt32LE(12);
  if (version > VERSION) {
    throw new InputError(path, `this log has format version ${version}; upgrade Memlane, which reads up to ${VERSION}`);
  }
  const committed = Number(head.readBigUInt64LE(16));
  const ending = ENDINGS[head.readUInt32LE(24)];
  if (version === 0 || committed < HEADER_BYTES || !ending) throw new InputError(path, 'damaged agent log header', 12);
  const rank = head.readInt32LE(44);
  return {
    committed,
    ending,
    startsPaused: (head.readUInt32LE(28) & STARTS_PAUSED) !== 0,
    originUnixNs: head.readBigInt64LE(32),
    pid: head.readInt32LE(40),
    rank: rank < 0 ? null : rank,
  };
}
