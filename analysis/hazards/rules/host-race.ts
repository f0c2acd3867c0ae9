import { HostSignals } from '../../evidence/host-signals.ts';
import { SharedBytes } from '../../evidence/shared-bytes.ts';
import { FIRM } from '../../evidence/weight.ts';
import { HOST, type HostAccessEvent, NO_STACK, type Time } from '../../events.ts';
import { accessSide, bytesOf, type Report } from '../../findings/report.ts';
import type { Tenant } from '../../memory/address-space.ts';
import { distance } from '../../memory/range-map.ts';
import { better, type PlacedAccess, type Span } from '../placed-access.ts';
import type { Rule, RuleContext } from '../rule.ts';

const MAY_BE_ORDERED =
  'The host accessed a pinned buffer before it had waited, but may have used other bytes, or been ordered by a flag or a host function.';

interface Rival {
  access: PlacedAccess;
  shared: Span;
}

function place({ start, block }: Tenant, event: HostAccessEvent, time: Time): PlacedAccess {
  const { address, size, mode, stack } = event;
  const origin = distance(start, address);
  const name = event.name ?? (mode === 'read' ? 'CPU load' : 'CPU store');
  return {
    timeline: -1,
    tick: 0,
    from: Math.max(0, origin),
    to: Math.min(block.size, origin + size),
    call: { kind: 'host-function', name, operator: null, stream: null, time, stack, forwardStack: NO_STACK },
    block,
    mode,
    weight: FIRM,
    known: event.declared ? 'declared' : 'observed',
    watch: undefined,
    proven: event.dense,
    rows: undefined,
  };
}

function race({ access, shared }: Rival, byHost: PlacedAccess): Report {
  return {
    kind: 'host-race',
    severity: 'error',
    message:
      byHost.mode === 'read'
        ? 'The host read pinned memory before it had waited for the stream that writes it.'
        : 'The host wrote pinned memory while a stream could still be using it.',
    ...bytesOf(byHost.block, shared.from, shared.to),
    earlier: accessSide(access, 'the pinned block'),
    later: accessSide(byHost, 'the same bytes'),
    remedy: { type: 'order' },
  };
}

/** The host accesses pinned bytes on which it has not waited for queued work, and one of the two writes. */
export function hostRace({ catalog, lifetimes, shadow, ledger, host, report }: RuleContext): Rule {
  const evidence = new SharedBytes();
  const signals = new HostSignals(catalog, host);

  function check(tenant: Tenant, byHost: PlacedAccess): void {
    const rivals = new Map<number, Rival>();
    let doubt: PlacedAccess | undefined;
    for (const access of shadow.occupancy(tenant).history.conflicting(byHost, host)) {
      const shared = evidence.raceOf(access, byHost);
      if (shared === 'none') continue;
      if (shared === 'unknown' || signals.mayOrder(access, byHost)) {
        doubt ??= access;
        continue;
      }
      const { timeline } = access;
      rivals.set(
        timeline,
        better(rivals.get(timeline), { access, shared }, (rival) => rival.access),
      );
    }
    for (const rival of rivals.values()) report(race(rival, byHost));
    if (doubt && rivals.size === 0) ledger.limit('pinned-in-flight', doubt.call, 2, MAY_BE_ORDERED);
  }

  return {
    concerns: ({ registration, isOnHost }) => isOnHost || registration === 'managed',
    accessed: ({ access, clock }) => signals.accessed(access, clock),
    queued: (_, { call, stamp }) => signals.queued(call, stamp),
    waitingUnseen: (stream) => signals.waitsUnseen(stream),

    hostAccessed(event, time) {
      for (const tenant of lifetimes.tenantsIn(event.address, event.address + BigInt(event.size))) {
        if (tenant.block.device === HOST && tenant.block.freeTime === null) check(tenant, place(tenant, event, time));
      }
    },
  };
}
