import { outcomeOf } from '../../evidence/weight.ts';
import { accessSide, bytesOf, callSide, MESSAGES } from '../../findings/report.ts';
import { precedes } from '../../ordering/clock.ts';
import type { Rule, RuleContext } from '../rule.ts';
import type { Leftover } from '../leftover-index.ts';
import { better } from '../placed-access.ts';

/** Memory went back to the driver while work on it was not ordered before the release. */
export function freeInFlight({ lifetimes, shadow, report }: RuleContext): Rule {
  return {
    releasing({ event, call, acquisition, clock }) {
      if (acquisition === undefined || event.error !== null) return;
      const tenants = lifetimes.space().tenants.overlapping(acquisition.start, acquisition.end);
      if (acquisition.tenant !== null) tenants.push(acquisition.tenant);
      const running = [...shadow.leftoversIn(acquisition), ...tenants.flatMap((tenant) => shadow.running(tenant))];
      const worst = running
        .filter(({ access }) => !precedes(access, clock))
        .reduce<Leftover | undefined>((best, leftover) => better(best, leftover, ({ access }) => access), undefined);
      if (worst === undefined) return;
      const { access } = worst;
      const owner = access.block;
      report({
        kind: 'free-in-flight',
        severity: outcomeOf(access.weight),
        message: MESSAGES['free-in-flight'],
        ...bytesOf(owner, access.from, access.to),
        earlier: accessSide(access, 'the block'),
        later: callSide(call, 'releases it', owner),
        remedy: { type: 'order', hold: call.stream !== null && call.stream === owner.stream ? owner : undefined },
      });
    },
  };
}
