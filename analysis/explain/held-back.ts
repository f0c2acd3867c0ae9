// Memory that is freed but, because of `record_stream`, may not be reused until another stream catches up.
import { inTimeOrder } from '../allocator/history.ts';
import { formatBytes } from '../units.ts';
import type { HeldSite, HoldBackExplanation } from './answers.ts';
import type { CallSites, Origin } from './call-sites.ts';

const LISTED_SITES = 10;
/** Below this share of the live peak, waiting is not worth a change. */
const NOTABLE = 0.02;

interface Tally extends Pick<HeldSite, 'names' | 'blocks' | 'peakBytes' | 'peakTime' | 'longestWaitNs'> {
  origins: Set<Origin>;
  bytes: number;
}

export function explainHeldBack(
  sites: CallSites,
  { peakLiveBytes, endTime }: { peakLiveBytes: number; endTime: number },
  reservedCost: () => number | null,
): HoldBackExplanation | null {
  const { heldBy, freeTime, reusableTime, size } = sites.history.blocks;
  const waited = (i: number) => heldBy[i]! >= 0 && sites.counts(i);
  const starts = inTimeOrder(freeTime, waited);
  if (starts.length === 0) return null;
  const ends = inTimeOrder(reusableTime, waited);

  const tallies = new Map<string, Tally>();
  const tallyOf = (i: number): Tally => {
    const origin = heldBy[i] ? sites.origin(heldBy[i]!) : sites.ofBlock(i);
    let tally = tallies.get(origin.key);
    if (!tally) {
      const names = heldBy[i] ? 'record_stream' : 'allocation';
      tally = { origins: new Set(), names, blocks: 0, bytes: 0, peakBytes: 0, peakTime: 0, longestWaitNs: 0 };
      tallies.set(origin.key, tally);
    }
    tally.origins.add(origin);
    return tally;
  };
  let [held, peakBytes, ended] = [0, 0, 0];
  for (const i of starts) {
    for (; ended < ends.length && reusableTime[ends[ended]!]! < freeTime[i]!; ended++) {
      tallyOf(ends[ended]!).bytes -= size[ends[ended]!]!;
      held -= size[ends[ended]!]!;
    }
    const tally = tallyOf(i);
    tally.blocks++;
    tally.bytes += size[i]!;
    tally.longestWaitNs = Math.max(tally.longestWaitNs, Math.min(reusableTime[i]!, endTime) - freeTime[i]!);
    if (tally.bytes > tally.peakBytes) [tally.peakBytes, tally.peakTime] = [tally.bytes, freeTime[i]!];
    peakBytes = Math.max(peakBytes, (held += size[i]!));
  }

  const listed = [...tallies.values()]
    .sort((a, b) => b.peakBytes - a.peakBytes)
    .slice(0, LISTED_SITES)
    .map(({ origins, names, blocks, peakBytes, peakTime, longestWaitNs }) => {
      return { ...sites.callSite([...origins]), names, blocks, peakBytes, peakTime, longestWaitNs };
    });
  const reservedCostBytes = reservedCost();
  const matters = (reservedCostBytes ?? peakBytes) > NOTABLE * peakLiveBytes;
  return {
    ...conclude(listed[0]!, peakBytes, reservedCostBytes, matters),
    matters,
    peakBytes,
    reservedCostBytes,
    sites: listed,
  };
}

function conclude(first: HeldSite, peakBytes: number, cost: number | null, matters: boolean) {
  const through = first.names === 'record_stream' ? `through the call at ${first.name}` : `allocated at ${first.name}`;
  const where = first.site ? `, most of it ${through}` : '';
  const price =
    cost === null
      ? ''
      : ` In a replay without the waits, the reserved peak is ${cost ? `${formatBytes(cost)} lower` : 'no lower'}.`;
  return {
    verdict: `\`record_stream\` holds back up to ${formatBytes(peakBytes)} of freed memory${where}.${price}`,
    advice: matters
      ? [
          'Keep the tensor until its other stream is done, make the allocating stream wait with `wait_stream` or an event, and only then drop it. `record_stream` can then go; never remove it without that wait.',
          'Or stop the host from running far ahead, by synchronising on an event from an earlier iteration.',
        ]
      : ['Nothing: it costs too little to change.'],
  };
}
