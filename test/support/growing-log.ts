import { withLength } from '../bench/log-records.ts';

const ENDING_OFFSET = 24;

/** A finished log as it was when the agent had written a share of it. It is open until the last. */
export function shareOfLog(bytes: Buffer, share: number): Buffer {
  if (share >= 1) return bytes;
  const part = withLength(bytes.subarray(0, Math.round(bytes.length * share)));
  part.writeBigUInt64LE(0n, ENDING_OFFSET);
  return part;
}
