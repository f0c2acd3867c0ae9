import type { Rule, RuleContext } from '../../hazards/rule.ts';
import type { Acquisition } from '../../memory/address-space.ts';
import { formatBytes } from '../../units.ts';

const unclaimed = (acquisitions: Set<Acquisition>): number =>
  [...acquisitions].reduce((bytes, acquisition) => bytes + acquisition.unclaimedBytes, 0);

/** Memory that a framework's pool sub-allocated unseen, inside which nothing can be checked. */
export function opaquePools({ ledger }: RuleContext): Rule {
  const owners = new Map<string, { live: Set<Acquisition>; peak: number }>();

  return {
    acquired(acquisition) {
      const name = acquisition.event.opaqueOwner;
      if (name === undefined) return;
      const owner = owners.get(name) ?? { live: new Set(), peak: 0 };
      owners.set(name, owner);
      owner.live.add(acquisition);
    },

    // Its size is taken just before each release, by when a pool that we can see has claimed its share.
    releasing({ event, acquisition }) {
      const owner = owners.get(acquisition?.event.opaqueOwner ?? '');
      if (owner === undefined || acquisition === undefined || event.error !== null) return;
      owner.peak = Math.max(owner.peak, unclaimed(owner.live));
      owner.live.delete(acquisition);
    },

    finished() {
      for (const [name, { live, peak }] of owners) {
        const bytes = Math.max(peak, unclaimed(live));
        if (bytes === 0) continue;
        const message = `${name} holds ${formatBytes(bytes)} in an opaque pool: reuse inside it was not checked.`;
        ledger.incomplete('opaque-pool', message);
      }
    },
  };
}
