import { firstCommonBytes, leaveOpen, SharedBytes } from '../../evidence/shared-bytes.ts';
import {
  bytesOf,
  raceSides,
  READ_IN_STREAM_ORDER,
  type Remedy,
  type Report,
  WAIT_INSIDE_GRAPH,
} from '../../findings/report.ts';
import type { Clock } from '../../ordering/clock.ts';
import { better, type PlacedAccess, type Span } from '../placed-access.ts';
import type { Rule, RuleContext } from '../rule.ts';

interface Rival {
  access: PlacedAccess;
  shared: Span;
}

const mayShareBytes = (a: PlacedAccess, b: PlacedAccess): boolean => firstCommonBytes(a, b) !== 'none';

function remedyFor({ call: first }: PlacedAccess, { call: second }: PlacedAccess): Remedy {
  if (first.time === second.time) return WAIT_INSIDE_GRAPH;
  return second.runsAhead ? READ_IN_STREAM_ORDER : { type: 'order' };
}

function race({ access: first, shared }: Rival, second: PlacedAccess): Report {
  return {
    kind: 'stream-race',
    severity: 'error',
    message: 'Two streams access the same bytes in no fixed order, and at least one of them writes.',
    ...bytesOf(second.block, shared.from, shared.to),
    ...raceSides(first, second, 'the block'),
    remedy: remedyFor(first, second),
  };
}

/** Unordered accesses to overlapping bytes of one block, at least one of them known to write. */
export function streamRace({ ledger, gates, report, followRace }: RuleContext): Rule {
  const evidence = new SharedBytes();

  function awaitSignal(earlier: PlacedAccess, access: PlacedAccess, shared: Span | 'unknown'): void {
    const unknown = () => leaveOpen(ledger, earlier, access);
    const unordered = shared === 'unknown' ? unknown : () => report(race({ access: earlier, shared }, access));
    gates.hold(earlier, access, { unordered, unknown });
  }

  function judge(access: PlacedAccess, unordered: readonly PlacedAccess[], clock: Readonly<Clock>): void {
    const rivals = new Map<number, Rival>();
    const suspects = new Map<number, PlacedAccess>();
    for (const earlier of unordered) {
      const shared = evidence.raceOf(earlier, access);
      const { timeline } = earlier;
      if (shared === 'none') continue;
      if (gates.mayOrder(earlier, access)) {
        awaitSignal(earlier, access, shared);
      } else if (shared === 'unknown') {
        suspects.set(
          timeline,
          better(suspects.get(timeline), earlier, (suspect) => suspect),
        );
      } else {
        rivals.set(
          timeline,
          better(rivals.get(timeline), { access: earlier, shared }, (rival) => rival.access),
        );
      }
    }
    // A wait for a timeline's latest access covers its earlier ones, but no other timeline's.
    for (const [timeline, rival] of rivals) {
      const found = race(rival, access);
      const onTimeline = unordered.filter((earlier) => earlier.timeline === timeline);
      followRace(found, onTimeline, access, clock);
      report(found);
    }
    for (const [timeline, suspect] of suspects) if (!rivals.has(timeline)) leaveOpen(ledger, suspect, access);
  }

  return {
    accessed({ occupancy, access, clock }) {
      evidence.notice(access);
      const unordered = occupancy.history.conflicting(access, clock, mayShareBytes);
      if (unordered.length > 0) judge(access, unordered, clock);
    },
  };
}
