import type { Rule, RuleContext } from '../../hazards/rule.ts';
import { isHandWritten } from '../kernel-origin.ts';

/** No kernel is watched as it runs: its accesses come from its arguments, and its order from its stream. */
export function kernelFootprints({ ledger }: RuleContext): Rule {
  return {
    queued(work, call) {
      if (work.kind !== 'kernel' || work.accesses.length === 0) return;
      const handWritten = isHandWritten(work);
      const isBounded = work.accesses.every(({ size }) => size !== null);
      ledger.limit('kernel-footprints', call, handWritten ? 2 : isBounded ? 0 : 1);
      if (work.startsEarly && handWritten) ledger.limit('dependent-launch', call);
    },
  };
}
