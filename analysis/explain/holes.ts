// A private pool that grew although much of it was free. It gives nothing back, so the hole stays reserved.
import { firstIndex, type RecordedSegment } from '../allocator/history.ts';
import { SMALL_SEGMENT_SIZE } from '../allocator/rounding.ts';
import { sumOf } from '../sum.ts';
import { formatBytes } from '../units.ts';
import type { HoleExplanation } from './answers.ts';
import { type CallSites } from './call-sites.ts';
import { layoutAt, tenantsAt } from './layout.ts';

/** Each one costs a pass over the blocks. */
const EXAMINED_GROWTHS = 4;
/** A hole below either share is not worth a section. */
const NOTABLE = { ofPool: 0.2, ofReserved: 0.05 };

export function explainHole(sites: CallSites, peakReservedBytes: number | null): HoleExplanation | null {
  const { segments, pools } = sites.history;
  const holes = segments
    .filter((one) => pools.get(one.pool)?.graphPrivate && !one.preexisting && !one.continued)
    .filter((one) => one.size > SMALL_SEGMENT_SIZE)
    .sort((a, b) => b.size - a.size || b.addTime - a.addTime)
    .slice(0, EXAMINED_GROWTHS)
    .flatMap((growth) => holeBefore(sites, growth) ?? [])
    .filter(({ holeBytes }) => holeBytes >= NOTABLE.ofReserved * (peakReservedBytes ?? Infinity));
  return holes.sort((a, b) => b.holeBytes - a.holeBytes)[0] ?? null;
}

function holeBefore(sites: CallSites, growth: RecordedSegment): HoleExplanation | null {
  const { history } = sites;
  const { count, allocTime, size, pool } = history.blocks;
  const block = firstIndex(count, (i) => allocTime[i]! > growth.addTime);
  if (pool[block] !== growth.pool) return null;
  const before = growth.addTime - 1;
  const own = layoutAt(history, before, tenantsAt(history, before)).filter((one) => one.pool === growth.pool);
  const holeBytes = own.reduce((most, one) => Math.max(most, one.stream === growth.stream ? one.largestHole : 0), 0);
  const poolBytes = sumOf(own, (one) => one.size);
  const requestBytes = size[block]!;
  // An expandable segment that grows by less than the request has used the hole at its end.
  if (holeBytes >= requestBytes || growth.size + holeBytes === requestBytes) return null;
  if (holeBytes === 0 || holeBytes < NOTABLE.ofPool * poolBytes) return null;
  const request = sites.callSite([sites.ofBlock(block)]);
  return {
    verdict:
      `A private pool had a hole of ${formatBytes(holeBytes)}, but the request for ${formatBytes(requestBytes)} at ${request.name} did not fit it. ` +
      `The pool grew from ${formatBytes(poolBytes)} to ${formatBytes(poolBytes + growth.size)}, and requests outside it cannot use the hole.`,
    advice: [
      'Allocate what lives longest first, so that freed blocks lie side by side. Where graphs share the pool, capture the largest first.',
    ],
    time: allocTime[block]!,
    holeBytes,
    requestBytes,
    request,
  };
}
