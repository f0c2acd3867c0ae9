import { isLibraryFrame } from '../../blame.ts';
import type { Call } from '../../hazards/placed-access.ts';
import type { Rule, RuleContext } from '../../hazards/rule.ts';
import { isBuiltInOperator, isHandWritten } from '../kernel-origin.ts';
import { FIRM } from '../weight.ts';

/** The program's own work on another process's memory. That process may be using it too. */
export function sharedWithProcess({ catalog, lifetimes, ledger }: RuleContext): Rule {
  const imported = new WeakSet<object>();

  /** NCCL shares buffers between ranks as well, and sets them up by copies from inside its own library. */
  function isProgramsOwn(call: Call): boolean {
    if (isBuiltInOperator(call)) return true;
    if (call.kind === 'kernel') return isHandWritten(call);
    const site = catalog.site(call.stack);
    return site?.language === 'native' && !isLibraryFrame(site);
  }

  return {
    shared({ direction, address }) {
      const block = lifetimes.tenantAt(address)?.block;
      if (direction === 'import' && block) imported.add(block);
    },

    accessed({ access: { block, call, weight } }) {
      const isImported = block.registration === 'ipc' || (block.registration === 'virtual' && imported.has(block));
      if (isImported && weight === FIRM && isProgramsOwn(call)) ledger.ask('shared-with-process', call);
    },
  };
}
