// Accesses outnumber all else, so they are stored as JSON arrays inside their operation's row and their block's.
import type { BlockAccess } from '../analysis/records.ts';

// The `accesses` view spells out the same orders.
const MODES = ['read', 'write', 'read-write', 'unknown'] as const;
const EVIDENCE = ['exact', 'operator', 'parameter', 'struct-word'] as const;

/** Unlike `indexOf`, it is compiled into its caller. */
const placeIn = <T>(four: readonly T[], value: T): number =>
  value === four[0] ? 0 : value === four[1] ? 1 : value === four[2] ? 2 : 3;

export const accessCode = ({ block, mode, evidence }: BlockAccess): number =>
  block * 16 + placeIn(MODES, mode) * 4 + placeIn(EVIDENCE, evidence);

export function accessOf(code: number, offset: number | null, size: number | null): BlockAccess {
  return { block: Math.floor(code / 16), offset, size, mode: MODES[(code & 15) >> 2]!, evidence: EVIDENCE[code & 3]! };
}

/** Each access is a code for its block, mode and evidence, or `[code, offset, size]` where its extent is known. */
export function packAccesses(accesses: readonly BlockAccess[]): string | null {
  if (accesses.length === 0) return null;
  return JSON.stringify(
    accesses.map((access) =>
      access.offset === null ? accessCode(access) : [accessCode(access), access.offset, access.size],
    ),
  );
}

export type PackedAccess = number | [code: number, offset: number, size: number];

export function unpackAccesses(packed: string | null): BlockAccess[] {
  return (JSON.parse(packed ?? '[]') as PackedAccess[]).map(unpackAccess);
}

export const unpackAccess = (access: PackedAccess): BlockAccess =>
  Array.isArray(access) ? accessOf(...access) : accessOf(access, null, null);

/** The number of a block's accesses, then the ids of the first and last few operations that made them. */
export type AccessList = [count: number, ...operations: number[]];

const OPERATIONS_AT_EACH_END = 12;

export function addAccess(list: AccessList, operation: number): void {
  list[0]++;
  if (list.length > 1 && list[list.length - 1] === operation) return;
  // Trimming in batches keeps the cost per access low.
  if (list.push(operation) > 4 * OPERATIONS_AT_EACH_END) trim(list);
}

function trim(list: AccessList): void {
  const surplus = list.length - 1 - 2 * OPERATIONS_AT_EACH_END;
  if (surplus > 0) list.splice(1 + OPERATIONS_AT_EACH_END, surplus);
}

export function packAccessList(list: AccessList | undefined): string | null {
  if (!list) return null;
  trim(list);
  return JSON.stringify(list);
}

export const unpackAccessList = (packed: string | null): AccessList => JSON.parse(packed ?? '[0]') as AccessList;
