import type { LiveAccess } from '../hazards/rule.ts';
import type { BlockAccess } from '../records.ts';

export function blockAccessOf({ access: { block, from, to, mode }, pointer }: LiveAccess): BlockAccess {
  const isSized = pointer.size !== null;
  return {
    block: block.id,
    offset: isSized ? from : null,
    size: isSized ? to - from : null,
    mode,
    evidence: pointer.evidence,
  };
}

/** For a launch with too many accesses to store each. */
export function oncePerBlock(accesses: BlockAccess[]): BlockAccess[] {
  const byBlock = new Map<number, BlockAccess>();
  for (const access of accesses) {
    const before = byBlock.get(access.block);
    byBlock.set(access.block, before ? merge(before, access) : access);
  }
  return [...byBlock.values()];
}

function merge(first: BlockAccess, second: BlockAccess): BlockAccess {
  const sameBytes = first.offset === second.offset && first.size === second.size;
  const unknown = first.mode === 'unknown' || second.mode === 'unknown';
  return {
    block: first.block,
    offset: sameBytes ? first.offset : null,
    size: sameBytes ? first.size : null,
    mode: first.mode === second.mode ? first.mode : unknown ? 'unknown' : 'read-write',
    evidence: first.evidence === 'struct-word' ? second.evidence : first.evidence,
  };
}
