import type { Rule, RuleContext } from '../../hazards/rule.ts';
import { isHandWritten } from '../kernel-origin.ts';

/** An unwatched kernel's accesses come from its arguments, and every kernel's order from its stream. */
export function kernelFootprints({ ledger }: RuleContext): Rule {
  return {
    queued(work, { call }) {
      if (work.kind !== 'kernel' || work.accesses.length === 0) return;
      const handWritten = isHandWritten(work);
      if (work.startsEarly && handWritten) ledger.limit('dependent-launch', call);
      if (call.watched) return;
      const isBounded = work.accesses.every(({ size }) => size !== null);
      const limit = ledger.limit('kernel-footprints', call, handWritten ? 2 : isBounded ? 0 : 1);
      limit.deepSettles ||= handWritten;
    },
  };
}
