// Who holds a process's pinned host memory, which the system can neither swap nor give to anyone else.
import type { Peak } from '../records.ts';
import { formatBytes, formatShare } from '../units.ts';
import type { PinnedExplanation } from './answers.ts';
import { asSubject, CallSites, inProse } from './call-sites.ts';
import type { DeviceFacts } from './device.ts';
import { explainGrowth } from './leaks.ts';
import type { Loop } from './repetition.ts';

const LISTED_OWNERS = 10;
const NOTABLE = 0.2;
const LEAST_ADVISED_BYTES = 16 * 2 ** 20;

type Facts = Pick<DeviceFacts, 'history' | 'ownPackages' | 'peakReservedBytes'> & { peak: Peak; loops: Loop[] };

export function explainPinned({ history, ownPackages, loops, peak, peakReservedBytes }: Facts): PinnedExplanation {
  const sites = new CallSites(history, ownPackages);
  const owners = sites.owners(sites.usageAt(peak.time)).slice(0, LISTED_OWNERS);
  const { leaks } = explainGrowth(sites, loops);
  const { count, allocTime, freeTime, size, requested } = history.blocks;
  let [roundingBytes, outOfPoolBytes] = [0, 0];
  for (let i = 0; i < count && allocTime[i]! <= peak.time; i++) {
    if (freeTime[i]! <= peak.time) continue;
    if (sites.counts(i)) roundingBytes += size[i]! - requested[i]!;
    else outOfPoolBytes += size[i]!;
  }
  const cachedBytes = Math.max(0, (peakReservedBytes ?? 0) - peak.bytes);
  const matters = (bytes: number) => bytes >= Math.max(LEAST_ADVISED_BYTES, NOTABLE * peak.bytes);
  const [[owner], [leak]] = [owners, leaks];
  const share = owner
    ? `, ${owner.bytes === peak.bytes ? 'all' : formatShare(owner.bytes, peak.bytes)} of it from ${inProse(owner.name)}`
    : '';
  const verdict = [
    `Pinned host memory peaks at ${formatBytes(peak.bytes)}${share}.`,
    outOfPoolBytes >= peak.bytes / 100 && `Another ${formatBytes(outOfPoolBytes)} is pinned outside the pool.`,
    leak && `${asSubject(leak.name)} leaks ${formatBytes(leak.bytesPerStep)} a step.`,
  ];
  const advice = [
    leak && `Drop what ${inProse(leak.name)} pins, or reuse one buffer.`,
    matters(roundingBytes) &&
      `${formatBytes(roundingBytes)} is rounding, since the pool pins powers of two. Pin one buffer and take views of it.`,
    matters(cachedBytes) &&
      `The pool keeps ${formatBytes(cachedBytes)} more pinned than is ever in use. Buffers of few distinct sizes are reused better.`,
  ];
  return {
    ...peak,
    reservedBytes: peakReservedBytes,
    roundingBytes,
    outOfPoolBytes,
    owners,
    leaks,
    verdict: verdict.filter(Boolean).join(' '),
    advice: advice.filter((line) => typeof line === 'string'),
  };
}
