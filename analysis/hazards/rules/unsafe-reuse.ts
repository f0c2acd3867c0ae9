import { HOST } from '../../events.ts';
import { bytesOf, callSide, lifetimeSide, severityOf } from '../../findings/report.ts';
import { type Clock, precedes } from '../../ordering/clock.ts';
import type { Block, FindingSide } from '../../records.ts';
import type { Rule, RuleContext } from '../rule.ts';
import type { Leftover, Occupancy } from '../shadow.ts';
import { better, mayConflict, overlaps, type Span, type Touch, verb } from '../touch.ts';

const NONE: readonly Leftover[] = [];

/** Bytes went to a new tenant whose access is not ordered after the old tenant's. */
export function unsafeReuse({ shadow, host, report }: RuleContext): Rule {
  /** The best-evidenced leftover of each old tenant that a clock does not follow. */
  function conflicts(occupancy: Occupancy, clock: Readonly<Clock>, touch?: Touch): Iterable<Leftover> {
    let found: Map<Block, Leftover> | undefined;
    for (const leftover of occupancy.inherited) {
      if (precedes(leftover.touch, clock)) continue;
      if (touch && !(overlaps(leftover, touch) && mayConflict(leftover.touch, touch))) continue;
      found ??= new Map();
      found.set(
        leftover.owner,
        better(found.get(leftover.owner), leftover, ({ touch }) => touch),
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
    firm: boolean,
  ): void {
    const { touch, owner } = old;
    const certain = firm && touch.firm;
    // The pool is right to reuse a block on its own stream; only a use on another one can be announced to it.
    const usedElsewhere = touch.call.stream !== owner.stream && later.stream === owner.stream;
    report({
      kind: 'unsafe-reuse',
      severity: severityOf(certain),
      message:
        later.stream === null
          ? 'Host memory was handed out again while a stream could still be using it for its old tenant.'
          : 'A block was reused while work on its old tenant could still be running.',
      ...bytesOf(block, Math.max(old.from, span.from), Math.min(old.to, span.to)),
      earlier: callSide(touch.call, `${verb(touch)} the old tenant`, owner),
      later,
      remedy: { type: 'order', hold: usedElsewhere ? owner : undefined },
    });
    // The new tenant's further accesses, and its successors', would only repeat this.
    if (certain) occupancy.inherited = occupancy.inherited.filter((leftover) => leftover.owner !== owner);
  }

  return {
    // The host's own reads and writes are invisible, so receiving a block counts as one.
    allocated(tenant) {
      const { block } = tenant;
      if (block.device !== HOST || block.pool === null) return;
      const occupancy = shadow.occupancy(tenant);
      for (const old of conflicts(occupancy, host)) {
        const later = lifetimeSide(block, 'alloc', { operation: 'host allocation', role: 'receives the same bytes' });
        flag(occupancy, old, block, old, later, true);
      }
    },

    accessed({ tenant: { block }, occupancy, touch, clock }) {
      if (occupancy.inherited.length === 0) return;
      // A long-lived block soon outlasts all that it inherited.
      if (precedes(occupancy.inherited[0]!.touch, host)) {
        occupancy.inherited = occupancy.inherited.filter((leftover) => !precedes(leftover.touch, host));
      }
      for (const old of conflicts(occupancy, clock, touch)) {
        flag(occupancy, old, block, touch, callSide(touch.call, `${verb(touch)} the new tenant`, block), touch.firm);
      }
    },
  };
}
