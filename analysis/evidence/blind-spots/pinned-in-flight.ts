import { HOST } from '../../events.ts';
import { overlaps, type PlacedAccess } from '../../hazards/placed-access.ts';
import type { Rule, RuleContext } from '../../hazards/rule.ts';
import { precedes } from '../../ordering/clock.ts';
import { FIRM } from '../weight.ts';

/** The host's own reads and writes are invisible, and matter while the GPU may still use the same pinned bytes. */
export function pinnedInFlight({ ledger, host }: RuleContext): Rule {
  /** Held back, since a call such as `.item()` waits for its copy before it returns. */
  let latest: { access: PlacedAccess; rank: number } | null = null;

  function enter(): void {
    if (latest && !precedes(latest.access, host)) ledger.limit('pinned-in-flight', latest.access.call, latest.rank);
    latest = null;
  }

  return {
    accessed({ occupancy, access }) {
      if (access.block.device !== HOST || access.weight !== FIRM || latest?.access.call === access.call) return;
      enter();
      // Bytes are seldom sent again unless the host changed them meanwhile.
      const previous = occupancy.history.newest(access.timeline);
      const isSentAgain =
        access.mode === 'read' && previous?.mode === 'read' && overlaps(previous, access) && !precedes(previous, host);
      latest = { access, rank: isSentAgain ? 2 : Number(access.mode !== 'read') };
    },

    hostWaiting(stack) {
      if (latest?.access.call.stack === stack) latest = null;
      enter();
    },

    finished: enter,
  };
}
