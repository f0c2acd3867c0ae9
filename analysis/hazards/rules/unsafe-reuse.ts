import { FIRM, type Outcome, outcomeOf } from '../../evidence/weight.ts';
import { HOST, type PoolEvent } from '../../events.ts';
import { accessSide, bytesOf, lifetimeSide } from '../../findings/report.ts';
import type { Tenant } from '../../memory/address-space.ts';
import { type Clock, precedes } from '../../ordering/clock.ts';
import type { Block } from '../../records.ts';
import type { Rule, RuleContext } from '../rule.ts';
import type { Query } from '../access-index.ts';
import type { Leftover } from '../leftover-index.ts';
import { better, mayConflict, overlaps, type Span, type PlacedAccess } from '../placed-access.ts';

const NONE: readonly Leftover[] = [];

/** RMM's pinned pool, and XLA's for `pinned_host` arrays. Their users wait before the host touches a block. */
const isReusedInStreamOrder = (pool: PoolEvent | undefined): boolean =>
  pool?.allocator === 'rmm' || pool?.name === 'xla_gpu_host_bfc';

function allPrecede(leftovers: readonly Leftover[], clock: Readonly<Clock>): boolean {
  for (const leftover of leftovers) if (!precedes(leftover, clock)) return false;
  return true;
}

/** Bytes went to a new tenant whose access is not ordered after the old tenant's. */
export function unsafeReuse({ catalog, shadow, host, report }: RuleContext): Rule {
  /** The best-evidenced leftover of each old tenant that a clock does not follow. */
  function conflicts(tenant: Tenant, query: Query, clock: Readonly<Clock>): Iterable<Leftover> {
    const inherited = shadow.inherited(tenant);
    const { crowded } = shadow;
    let found: Map<Block, Leftover> | undefined;
    for (const leftover of crowded.reaches(tenant)
      ? [...inherited, ...crowded.unordered(tenant, query, clock)]
      : inherited) {
      if (precedes(leftover, clock) || !overlaps(leftover, query) || !mayConflict(leftover.access, query)) continue;
      found ??= new Map();
      found.set(
        leftover.access.block,
        better(found.get(leftover.access.block), leftover, ({ access }) => access),
      );
    }
    return found?.values() ?? NONE;
  }

  /** A crowd shows only its newest leftovers, so it is asked again while errors take those out of the way. */
  function check(tenant: Tenant, query: Query, clock: Readonly<Clock>, access?: PlacedAccess): void {
    let warned: Set<Block> | undefined;
    for (let asksAgain = true; asksAgain;) {
      asksAgain = false;
      for (const old of conflicts(tenant, query, clock)) {
        const owner = old.access.block;
        if (warned?.has(owner)) continue;
        if (flag(tenant.block, old, query, access) === 'error') {
          dismiss(tenant, owner);
          asksAgain = shadow.crowded.reaches(tenant);
        } else (warned ??= new Set()).add(owner);
      }
    }
  }

  /** The new tenant's further accesses, and its successors', would only repeat an error. */
  function dismiss(tenant: Tenant, owner: Block): void {
    const occupancy = shadow.occupancy(tenant);
    occupancy.inherited = occupancy.inherited.filter((leftover) => leftover.access.block !== owner);
    shadow.crowded.dismiss(tenant, owner);
  }

  /** Without a `newer` access, the host receives the block. */
  function flag(block: Block, old: Leftover, span: Span, newer?: PlacedAccess): Outcome {
    const later = newer
      ? accessSide(newer, 'the new tenant')
      : lifetimeSide(block, 'alloc', { operation: 'host allocation', role: 'receives the same bytes' });
    const { access } = old;
    const owner = access.block;
    const severity = outcomeOf(newer?.weight ?? FIRM, access.weight);
    // The pool is right to reuse a block on its own stream; only a use on another one can be announced to it.
    const usedElsewhere = access.call.stream !== owner.stream && later.stream === owner.stream;
    report({
      kind: 'unsafe-reuse',
      severity,
      message:
        later.stream === null
          ? 'Host memory was handed out again while a stream could still be using it for its old tenant.'
          : 'A block was reused while work on its old tenant could still be running.',
      ...bytesOf(block, Math.max(old.from, span.from), Math.min(old.to, span.to)),
      earlier: accessSide(access, 'the old tenant'),
      later,
      remedy: { type: 'order', hold: usedElsewhere ? owner : undefined },
    });
    return severity;
  }

  return {
    // The host's own reads and writes are invisible, so receiving a block counts as one.
    allocated(tenant) {
      const { block } = tenant;
      if (block.device !== HOST || block.pool === null) return;
      if (isReusedInStreamOrder(catalog.pool(block.pool))) return;
      check(tenant, { from: 0, to: block.size, mode: 'write' }, host);
    },

    concerns: ({ isPooled }) => isPooled,

    accessed({ tenant, occupancy, access, clock }) {
      if (occupancy.followedBy === access.timeline && !shadow.crowded.reaches(tenant)) return;
      const inherited = shadow.inherited(tenant);
      // A long-lived block soon outlasts all that it inherited.
      if (inherited.length > 0 && precedes(inherited[0]!, host)) {
        occupancy.inherited = inherited.filter((leftover) => !precedes(leftover, host));
      }
      if (occupancy.followedBy !== access.timeline && allPrecede(inherited, clock)) {
        occupancy.followedBy = access.timeline;
      }
      if (shadow.crowded.reaches(tenant) || occupancy.followedBy !== access.timeline)
        check(tenant, access, clock, access);
    },
  };
}
