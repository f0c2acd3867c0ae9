import { HOST, type HostUnwatchedEvent } from '../../events.ts';
import { overlaps, type PlacedAccess } from '../../hazards/placed-access.ts';
import type { Rule, RuleContext } from '../../hazards/rule.ts';
import { distance } from '../../memory/range-map.ts';
import { precedes } from '../../ordering/clock.ts';
import { UNSEEN_WORDS } from '../unseen-words.ts';
import { FIRM } from '../weight.ts';

const NOT_DEEP = UNSEEN_WORDS['pinned-in-flight'].message;

const GAPS: Record<HostUnwatchedEvent['gap'], string> = {
  memory: "Some pinned bytes could not be watched for the host's accesses.",
  process: "The host's accesses could not be watched safely in this process, or no longer.",
  lapse: 'The watch on some pinned bytes was lifted while the GPU could still use them.',
};

interface Use {
  access: PlacedAccess;
  rank: number;
  /** Why the host could access it unseen, if it could. */
  gap: string | undefined;
}

/** The host's reads and writes matter while the GPU may still use the same pinned bytes, and not all are seen. */
export function pinnedInFlight({ lifetimes, shadow, ledger, host }: RuleContext): Rule {
  /** Held back, since a call such as `.item()` waits for its copy before it returns. */
  let latest: Use | null = null;
  let lastQueued = 0;
  const entered = new WeakSet<PlacedAccess['call']>();

  function enter({ access, rank, gap }: Use): void {
    if (gap === undefined || precedes(access, host) || entered.has(access.call)) return;
    if (ledger.isDeep) entered.add(access.call);
    ledger.limit('pinned-in-flight', access.call, rank, gap).deepSettles = true;
  }

  function enterLatest(): void {
    if (latest) enter(latest);
    latest = null;
  }

  return {
    concerns: ({ isOnHost }) => isOnHost,

    accessed({ occupancy, access, pointer }) {
      if (access.weight !== FIRM) return;
      // A watch begins at the launch, when only the kernel's arguments are known.
      const gap = !ledger.isDeep ? NOT_DEEP : pointer.indirect ? GAPS.memory : undefined;
      if (latest?.access.call === access.call) return void (latest.gap ??= gap);
      enterLatest();
      // Bytes are seldom sent again unless the host changed them meanwhile.
      const previous = occupancy.history.newest(access.timeline);
      const isSentAgain =
        access.mode === 'read' && previous?.mode === 'read' && overlaps(previous, access) && !precedes(previous, host);
      latest = { access, rank: isSentAgain ? 2 : Number(access.mode !== 'read'), gap };
    },

    queued(_, { call }) {
      lastQueued = call.time;
    },

    hostUnwatched({ address, size, gap }) {
      for (const tenant of lifetimes.tenantsIn(address, address + BigInt(size))) {
        if (tenant.block.device !== HOST || tenant.block.freeTime !== null) continue;
        const from = distance(tenant.start, address);
        const anyWrite = { from, to: from + size, block: tenant.block, mode: 'write', watch: undefined } as const;
        for (const access of shadow.occupancy(tenant).history.conflicting(anyWrite, host)) {
          // Memory that cannot be watched is named after each launch, and an earlier one may have had its watch.
          if (access.weight !== FIRM || (gap === 'memory' && access.call.time !== lastQueued)) continue;
          if (latest?.access.call === access.call) latest.gap ??= GAPS[gap];
          else enter({ access, rank: 0, gap: GAPS[gap] });
        }
      }
    },

    hostWaiting(stack) {
      if (latest?.access.call.stack === stack) latest = null;
      enterLatest();
    },

    finished: enterLatest,
  };
}
