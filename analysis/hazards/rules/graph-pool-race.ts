import { leaveOpen } from '../../evidence/shared-bytes.ts';
import { FIRM } from '../../evidence/weight.ts';
import { bytesOf, raceSides, type Report, WAIT_INSIDE_GRAPH } from '../../findings/report.ts';
import { distance } from '../../memory/range-map.ts';
import type { Address } from '../../events.ts';
import { History } from '../history.ts';
import { better, intersection, type PlacedAccess } from '../placed-access.ts';
import type { Rule, RuleContext } from '../rule.ts';

/** The accesses to a graph pool's memory, counted from `start` whichever block they went through. */
interface Region {
  start: Address;
  history: History;
}

const BETWEEN_REPLAYS: Report['remedy'] = {
  type: 'words',
  fix: "Graphs that share a pool share their temporaries' memory. Make the later stream wait for the earlier one, or capture each graph in a pool of its own.",
};

/** A graph's pool gives the same bytes to many blocks during captures, and all of them come back to life in replays. */
export function graphPoolRace({ catalog, lifetimes, host, ledger, report }: RuleContext): Rule {
  const regions = new WeakMap<object, Region>();

  function regionAt(start: Address): Region | undefined {
    const segment = lifetimes.space().reservations.containing(start)?.segment;
    // A block may span the pieces of an expandable segment.
    const key = segment?.registration === 'virtual' ? catalog.pool(segment.pool) : segment;
    if (key === undefined) return undefined;
    if (!regions.has(key)) regions.set(key, { start, history: new History() });
    return regions.get(key);
  }

  function race(earlier: PlacedAccess, later: PlacedAccess, shift: number): Report {
    const inOneGraph = earlier.call.time === later.call.time;
    const { from, to } = intersection(earlier, later);
    return {
      kind: inOneGraph ? 'unsafe-reuse' : 'stream-race',
      severity: 'error',
      message: inOneGraph
        ? 'Two branches of a graph use the same bytes for different blocks, in no fixed order.'
        : "A graph's replay shares bytes of its pool with other work, in no fixed order.",
      ...bytesOf(later.block, from - shift, to - shift),
      ...raceSides(earlier, later, 'a block of the pool'),
      remedy: inOneGraph ? WAIT_INSIDE_GRAPH : BETWEEN_REPLAYS,
    };
  }

  return {
    concerns: ({ registration, isPooled }) => isPooled && registration === 'graph-private',

    accessed({ tenant, access, clock }) {
      const { block } = tenant;
      const region = regionAt(tenant.start);
      if (!region) return;
      const shift = distance(region.start, tenant.start);
      const placed = { ...access, from: access.from + shift, to: access.to + shift, rows: undefined };
      let rival: PlacedAccess | undefined;
      const query = { from: placed.from, to: placed.to, mode: placed.mode };
      for (const earlier of region.history.conflicting(query, clock, (other) => other.block !== block)) {
        rival = better(rival, earlier, (candidate) => candidate);
      }
      region.history.add(placed, host);
      if (rival === undefined) return;
      if (rival.weight === FIRM && placed.weight === FIRM) report(race(rival, placed, shift));
      else leaveOpen(ledger, rival, placed);
    },
  };
}
