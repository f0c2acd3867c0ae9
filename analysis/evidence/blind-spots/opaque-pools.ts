import type { Rule, RuleContext } from '../../hazards/rule.ts';
import { formatBytes } from '../../units.ts';

/** Memory that a framework's pool sub-allocated unseen, inside which nothing can be checked. */
export function opaquePools({ lifetimes, ledger, seesAccesses }: RuleContext): Rule {
  const peaks = new Map<string, number>();
  const peakOf = (name: string): number => Math.max(peaks.get(name) ?? 0, lifetimes.opaqueBytes.get(name) ?? 0);

  return {
    // Its size is taken just before each release, by when a pool that we can see has claimed its share.
    releasing({ event, acquisition }) {
      const name = acquisition?.event.opaqueOwner;
      if (name !== undefined && event.error === null) peaks.set(name, peakOf(name));
    },

    finished() {
      for (const name of seesAccesses ? lifetimes.opaqueBytes.keys() : []) {
        const bytes = peakOf(name);
        if (bytes === 0) continue;
        const message = `${name} holds ${formatBytes(bytes)} in an opaque pool: reuse inside it was not checked.`;
        ledger.incomplete('opaque-pool', message);
      }
    },
  };
}
