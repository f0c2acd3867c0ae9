import { HOST } from '../../events.ts';
import type { Rule, RuleContext } from '../../hazards/rule.ts';

/** The other side of these is a CUDA array or a module's variable, which the agent does not list either. */
const STAYS_OFF_THE_HEAP = /DtoD|Ato|toA/;

/** A graph's copy with one side in ordinary host memory, whose lifetime no recording shows. */
export function pageableGraphCopy({ lifetimes, ledger }: RuleContext): Rule {
  return {
    queued({ kind, name, accesses }, { call }) {
      const [only] = accesses;
      if (kind !== 'copy' || !call.captured || !only || accesses.length > 1 || STAYS_OFF_THE_HEAP.test(name)) return;
      if (lifetimes.tenantAt(only.address)?.block.device !== HOST) ledger.ask('pageable-graph-copy', call, call.stack);
    },
  };
}
