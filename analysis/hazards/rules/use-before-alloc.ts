import { FIRM, outcomeOf } from '../../evidence/weight.ts';
import { accessSide, bytesOf, lifetimeSide, MESSAGES } from '../../findings/report.ts';
import { precedes } from '../../ordering/clock.ts';
import type { Rule, RuleContext } from '../rule.ts';

/** An access is not ordered after its stream-ordered allocation. */
export function useBeforeAlloc({ report }: RuleContext): Rule {
  return {
    concerns: ({ registration, isPooled }) => !isPooled || registration === 'stream-ordered',

    accessed({ tenant, occupancy, access, clock }) {
      const { ready } = occupancy;
      if (ready === null || precedes(ready.stamp, clock)) return;
      const { block, call } = ready;
      report({
        kind: 'use-before-alloc',
        severity: outcomeOf(access.weight),
        message: MESSAGES['use-before-alloc'],
        ...bytesOf(tenant.block, access.from, access.to),
        earlier: lifetimeSide(block, 'alloc', {
          operation: call,
          role: 'allocates the block',
          stream: block.stream,
          block: tenant.block.id,
        }),
        later: accessSide(access, 'it'),
        remedy: { type: 'order' },
      });
      if (access.weight === FIRM) occupancy.ready = null;
    },
  };
}
