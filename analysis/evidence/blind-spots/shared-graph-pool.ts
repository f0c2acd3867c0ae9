import { type Call, reads } from '../../hazards/placed-access.ts';
import type { Rule, RuleContext } from '../../hazards/rule.ts';
import type { Block } from '../../records.ts';
import { FIRM } from '../weight.ts';

/** A replay writes its temporaries over a live block of the same pool, which is then used without being made anew. */
export function sharedGraphPool({ lifetimes, ledger }: RuleContext): Rule {
  const overwrittenBy = new WeakMap<Block, Call>();

  return {
    accessed({ tenant: { start, block }, access }) {
      const { call, mode } = access;
      if (block.registration !== 'graph-private' || access.weight !== FIRM) return;
      if (block.freeTime !== null) {
        if (mode === 'read' || !call.captured) return;
        const beneath = lifetimes.space().tenants.overlapping(start + BigInt(access.from), start + BigInt(access.to));
        for (const tenant of beneath) overwrittenBy.set(tenant.block, call);
        return;
      }
      const replay = overwrittenBy.get(block);
      if (replay === undefined) return;
      overwrittenBy.delete(block);
      // A graph's kernel with a plain pointer to it is taken for the one that makes it.
      const isUsed = reads(access) || (mode === 'unknown' && !call.captured);
      if (isUsed && replay.time !== call.time) ledger.ask('shared-graph-pool', replay.stack, call.stack);
    },
  };
}
