import { FIRM, outcomeOf, type Weight } from '../../evidence/weight.ts';
import { HOST } from '../../events.ts';
import { accessSide, bytesOf, lifetimeSide } from '../../findings/report.ts';
import { type Clock, precedes } from '../../ordering/clock.ts';
import type { Block, FindingSide } from '../../records.ts';
import type { Rule, RuleContext } from '../rule.ts';
import type { Leftover, Occupancy } from '../shadow.ts';
import { better, mayConflict, overlaps, type Span, type PlacedAccess } from '../placed-access.ts';

const NONE: readonly Leftover[] = [];

/** Bytes went to a new tenant whose access is not ordered after the old tenant's. */
export function unsafeReuse({ shadow, host, report }: RuleContext): Rule {
  /** The best-evidenced leftover of each old tenant that a clock does not follow. */
  function conflicts(occupancy: Occupancy, clock: Readonly<Clock>, access?: PlacedAccess): Iterable<Leftover> {
    let found: Map<Block, Leftover> | undefined;
    for (const leftover of occupancy.inherited) {
      if (precedes(leftover.access, clock)) continue;
      if (access && !(overlaps(leftover, access) && mayConflict(leftover.access, access))) continue;
      found ??= new Map();
      found.set(
        leftover.access.block,
        better(found.get(leftover.access.block), leftover, ({ access }) => access),
      );
    }
    return found?.values() ?? NONE;
  }

  function flag(
    occupancy: Occupancy,
    old: Leftover,
    block: Block,
    span: Span,
    later: FindingSide,
    weight: Weight,
  ): void {
    const { access } = old;
    const owner = access.block;
    const severity = outcomeOf(weight, access.weight);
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
    // The new tenant's further accesses, and its successors', would only repeat this.
    if (severity === 'error')
      occupancy.inherited = occupancy.inherited.filter((leftover) => leftover.access.block !== owner);
  }

  return {
    // The host's own reads and writes are invisible, so receiving a block counts as one.
    allocated(tenant) {
      const { block } = tenant;
      if (block.device !== HOST || block.pool === null) return;
      const occupancy = shadow.occupancy(tenant);
      for (const old of conflicts(occupancy, host)) {
        const later = lifetimeSide(block, 'alloc', { operation: 'host allocation', role: 'receives the same bytes' });
        flag(occupancy, old, block, old, later, FIRM);
      }
    },

    accessed({ tenant: { block }, occupancy, access, clock }) {
      if (occupancy.inherited.length === 0) return;
      // A long-lived block soon outlasts all that it inherited.
      if (precedes(occupancy.inherited[0]!.access, host)) {
        occupancy.inherited = occupancy.inherited.filter((leftover) => !precedes(leftover.access, host));
      }
      for (const old of conflicts(occupancy, clock, access)) {
        flag(occupancy, old, block, access, accessSide(access, 'the new tenant'), access.weight);
      }
    },
  };
}
