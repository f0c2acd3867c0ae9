import type { Address } from '../../events.ts';
import type { Rule, RuleContext } from '../../hazards/rule.ts';
import type { Block } from '../../records.ts';
import { isHandWritten } from '../kernel-origin.ts';

/** Halves and quarters of one array are common; more offsets than this suggest separate blocks. */
const MOST_PLAIN_OFFSETS = 4;

/** Kernels address one of the driver's allocations at many offsets, so its owner may be handing parts of it out. */
export function unannotatedPool({ ledger }: RuleContext): Rule {
  const offsets = new WeakMap<Block, Set<Address>>();

  return {
    concerns: ({ isPooled }) => !isPooled,

    accessed({ pointer, access: { block, call } }) {
      if (pointer.size !== null || pointer.address === block.address) return;
      if (call.watched || !isHandWritten(call)) return;
      const seen = offsets.get(block) ?? new Set();
      offsets.set(block, seen);
      if (seen.size < MOST_PLAIN_OFFSETS) seen.add(pointer.address);
      else ledger.limit('unannotated-pool', call).deepSettles = true;
    },
  };
}
