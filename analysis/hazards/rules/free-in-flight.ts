import { bytesOf, callSide, MESSAGES, severityOf } from '../../findings/report.ts';
import { precedes } from '../../ordering/clock.ts';
import type { Rule, RuleContext } from '../rule.ts';
import type { Leftover } from '../shadow.ts';
import { better, verb } from '../touch.ts';

/** Memory went back to the driver while work on it was not ordered before the release. */
export function freeInFlight({ lifetimes, shadow, report }: RuleContext): Rule {
  return {
    releasing({ event, call, acquisition, clock }) {
      if (acquisition === undefined || event.error !== null) return;
      const tenants = lifetimes.space().tenants.overlapping(acquisition.start, acquisition.end);
      if (acquisition.tenant !== null) tenants.push(acquisition.tenant);
      const running = [...shadow.leftoversIn(acquisition), ...tenants.flatMap((tenant) => shadow.running(tenant))];
      const worst = running
        .filter(({ touch }) => !precedes(touch, clock))
        .reduce<Leftover | undefined>((best, leftover) => better(best, leftover, ({ touch }) => touch), undefined);
      if (worst === undefined) return;
      const { touch, owner } = worst;
      report({
        kind: 'free-in-flight',
        severity: severityOf(touch.firm),
        message: MESSAGES['free-in-flight'],
        ...bytesOf(owner, touch.from, touch.to),
        earlier: callSide(touch.call, `${verb(touch)} the block`, owner),
        later: callSide(call, 'releases it', owner),
        remedy: { type: 'order', hold: call.stream !== null && call.stream === owner.stream ? owner : undefined },
      });
    },
  };
}
