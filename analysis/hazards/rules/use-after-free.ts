import { bytesOf, callSide, lifetimeSide, MESSAGES } from '../../findings/report.ts';
import { verb } from '../placed-access.ts';
import type { Rule, RuleContext } from '../rule.ts';

/** Work was queued on a block that had no owner. */
export function useAfterFree({ report }: RuleContext): Rule {
  return {
    accessedFreed({ former: { block }, pointer, call }) {
      report({
        kind: 'use-after-free',
        severity: 'error',
        message: MESSAGES['use-after-free'],
        ...bytesOf(block),
        earlier: lifetimeSide(block, 'free', { operation: 'its owner', role: 'frees the block' }),
        later: callSide(call, `${verb(pointer)} it`, block),
        remedy: {
          type: 'words',
          fix: 'Keep the block alive until this call has been queued, or take the pointer again from the block that replaced it.',
        },
      });
    },
  };
}
