// The peaks that a baseline keeps, and their growth since.
import { HOST } from '../../analysis/events.ts';
import { compareSites } from '../../analysis/explain/diff.ts';
import type { ProfiledSite, SiteChange } from '../../analysis/explain/profile.ts';
import { parseBytes } from '../../analysis/units.ts';
import { gpus, livePeak } from '../../db/queries/insights/devices.ts';
import { sitesAt } from '../../db/queries/insights/profile.ts';
import { members } from '../../db/queries/job/roster.ts';
import { pinnedMemory, pinnedPeak } from '../../db/queries/job/shared-peaks.ts';
import { overview } from '../../db/queries/overview.ts';
import type { StoredTrace } from '../../db/queries/stored-trace.ts';
import type { DeviceView } from '../../db/queries/trace-source.ts';

export const PEAK_LEVELS = ['allocated', 'reserved', 'pinned'] as const;

/** What a line holds at a peak, and what recognises it in another run. */
export type PeakLine = Omit<ProfiledSite, 'stack' | 'stackIds' | 'role'>;

/** The highest of any one process. */
export interface KeptPeak {
  level: (typeof PEAK_LEVELS)[number];
  bytes: number;
  process: string;
  device: number;
  /** The reserved peak has none of its own. */
  lines: PeakLine[];
}

export type GrowthLimit = { share: number } | { bytes: number };

export interface Regression extends Omit<KeptPeak, 'lines' | 'bytes'> {
  peakBytes: number;
  baselineBytes: number;
  allowedBytes: number;
  /** Those that hold more, the largest change first. */
  lines: (Pick<SiteChange, 'name' | 'site' | 'deltaBytes'> & { beforeBytes: number; afterBytes: number })[];
}

/** Pools grow by whole segments, and timing may cost one more. */
const POOL_SLACK_BYTES = 32 << 20;

/** Reads "5%" or "200MiB". */
export function parseGrowthLimit(text: string): GrowthLimit {
  const percent = /^\s*(\d+\.?\d*|\.\d+)\s*%\s*$/.exec(text)?.[1];
  if (percent !== undefined) return { share: Number(percent) / 100 };
  if (/^\s*(?:[\d.]+\s*[kmgtb]|0\s*$)/i.test(text)) return { bytes: parseBytes(text) };
  throw new Error(`"${text}" is no limit on growth: write it like 5% or 200MiB`);
}

export function peaksToKeep(trace: StoredTrace): KeptPeak[] {
  const linesOf = (view: DeviceView): PeakLine[] =>
    sitesAt(trace, view, 'peak')
      .filter(({ bytes }) => bytes > 0)
      .map(({ name, site, bytes, blocks, allocations, callees, sizes }) => ({
        name,
        site,
        bytes,
        blocks,
        allocations,
        callees,
        sizes,
      }));
  function highest(
    level: KeptPeak['level'],
    views: DeviceView[],
    peakOf: (view: DeviceView) => number | undefined,
  ): KeptPeak[] {
    const [most] = views
      .flatMap((view) => (peakOf(view) === undefined ? [] : { view, bytes: peakOf(view)! }))
      .sort((a, b) => b.bytes - a.bytes);
    if (!most) return [];
    const { view, bytes } = most;
    const process = members(trace).get(view.process)!.name;
    return [{ level, bytes, process, device: view.device, lines: level === 'reserved' ? [] : linesOf(view) }];
  }
  const pinned = pinnedMemory(trace);
  const nonePinned: KeptPeak = {
    level: 'pinned',
    bytes: 0,
    process: overview(trace).processes[0]?.name ?? '',
    device: HOST,
    lines: [],
  };
  return [
    ...highest('allocated', gpus(trace), (view) => livePeak(view)?.bytes),
    ...highest('reserved', gpus(trace), ({ peaks }) => peaks.reserved?.bytes),
    ...(pinned?.length === 0 ? [nonePinned] : highest('pinned', pinned ?? [], (view) => pinnedPeak(trace, [view]))),
  ];
}

function linesThatGrew(before: KeptPeak | undefined, after: KeptPeak | undefined): Regression['lines'] {
  const whole = (peak?: KeptPeak) =>
    (peak?.lines ?? []).map((line): ProfiledSite => ({ ...line, role: 'other', stack: [], stackIds: [] }));
  return compareSites(whole(before), whole(after))
    .sites.filter(({ deltaBytes }) => deltaBytes > 0)
    .map(({ name, site, deltaBytes, ...sides }) => ({
      ...{ name, site, deltaBytes },
      ...{ beforeBytes: sides.before?.bytes ?? 0, afterBytes: sides.after?.bytes ?? 0 },
    }));
}

/** Of several baselines, the highest peak counts. */
export function regressions(title: string, known: KeptPeak[], peaks: KeptPeak[], limit: GrowthLimit): Regression[] {
  const highest = (among: KeptPeak[], level: KeptPeak['level']) =>
    among.filter((peak) => peak.level === level).sort((a, b) => b.bytes - a.bytes)[0];
  const pairs = peaks.flatMap((after) => {
    const before = highest(known, after.level);
    return before ? { before, after } : [];
  });
  if (!pairs.some(({ after }) => after.level !== 'pinned')) {
    throw new Error(`${title}: this trace has no GPU peak that the baseline has too, so its growth is unknown`);
  }
  return pairs.flatMap(({ before, after: { level, bytes, process, device } }) => {
    const growth = 'share' in limit ? Math.floor(before.bytes * limit.share) : limit.bytes;
    const allowedBytes = before.bytes + Math.max(growth, level === 'allocated' ? 0 : POOL_SLACK_BYTES);
    if (bytes <= allowedBytes) return [];
    const blamed = level === 'reserved' ? 'allocated' : level;
    const lines = linesThatGrew(highest(known, blamed), highest(peaks, blamed));
    return { level, process, device, peakBytes: bytes, baselineBytes: before.bytes, allowedBytes, lines };
  });
}
