import { bytesOf, callSide, lifetimeSide, MESSAGES, severityOf } from '../../findings/report.ts';
import { precedes } from '../../ordering/clock.ts';
import type { Rule, RuleContext } from '../rule.ts';
import { verb } from '../touch.ts';

/** An access is not ordered after its stream-ordered allocation. */
export function useBeforeAlloc({ report }: RuleContext): Rule {
  return {
    accessed({ tenant, occupancy, touch, clock }) {
      const { ready } = occupancy;
      if (ready === null || precedes(ready.stamp, clock)) return;
      const { block, call } = ready;
      report({
        kind: 'use-before-alloc',
        severity: severityOf(touch.firm),
        message: MESSAGES['use-before-alloc'],
        ...bytesOf(tenant.block, touch.from, touch.to),
        earlier: lifetimeSide(block, 'alloc', {
          operation: call,
          role: 'allocates the block',
          stream: block.stream,
          block: tenant.block.id,
        }),
        later: callSide(touch.call, `${verb(touch)} it`, tenant.block),
        remedy: { type: 'order' },
      });
      if (touch.firm) occupancy.ready = null;
    },
  };
}
