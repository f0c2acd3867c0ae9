import { bytesOf, callSide, lifetimeSide, severityOf } from '../../findings/report.ts';
import type { Rule, RuleContext, StrayAccess } from '../rule.ts';
import { verb } from '../touch.ts';

/** Work was queued on a block that had no owner. */
export function useAfterFree({ lifetimes, report }: RuleContext): Rule {
  /** A kernel given `begin` and `end` holds a pointer to whatever follows its block. */
  function mayEndANeighbour({ access, siblings }: StrayAccess): boolean {
    if (access.evidence !== 'parameter') return false;
    const neighbour = lifetimes.tenantAt(access.address - 1n);
    if (neighbour === undefined) return false;
    return siblings.some(({ address }) => address >= neighbour.start && address < neighbour.end);
  }

  return {
    accessedFreed(stray) {
      const { former, access, call } = stray;
      const { block } = former;
      report({
        kind: 'use-after-free',
        severity: severityOf(!mayEndANeighbour(stray)),
        message: 'Work was queued on a block after its owner had freed it.',
        ...bytesOf(block),
        earlier: lifetimeSide(block, 'free', { operation: 'free', role: 'frees the block' }),
        later: callSide(call, `${verb(access)} it`, block),
        remedy: {
          type: 'words',
          fix: 'Keep the block alive until this call has been queued, or take the pointer again from the block that replaced it.',
        },
      });
    },
  };
}
