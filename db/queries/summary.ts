// The answer of `memlane summary`. Its field names are the command's JSON.
import { HOST } from '../../analysis/events.ts';
import type { Job } from '../../analysis/job/job.ts';
import { idRange } from '../ids.ts';
import { highestLevels } from './highest-levels.ts';
import type { NamedDevice } from './insights/insights.ts';
import { job } from './job/job.ts';
import { lives, members } from './job/roster.ts';
import { overview } from './overview.ts';
import { type LineOwner, ownersAt } from './owners.ts';
import { requestedPeakNote, requestedPeakWindow } from './requested-peak.ts';
import type { StoredTrace } from './stored-trace.ts';
import type { DeviceView, ProcessView } from './trace-source.ts';

export interface DeviceSummary extends NamedDevice {
  /** Those seen in the trace, which leaves out what was there before it began. */
  allocations: number;
  peakRequestedBytes: number | null;
  peakAllocatedBytes: number | null;
  peakReservedBytes: number | null;
  peakPendingFreeBytes: number | null;
  peakOutOfPoolBytes: number | null;
  /** Why the requested peak is above the allocated one, where pending frees make it so. */
  requestedPeakNote: string | null;
  /** The instant that `peakOwners` describes; null if the source has no clock. */
  peakTimeNs: number | null;
  peakOwners: LineOwner[];
  /** Requests that a pool could not meet. */
  ooms: number;
}

/** The GPU whose peak lies furthest from that of a typical one. */
export interface Outlier extends Pick<DeviceSummary, 'process' | 'processId' | 'device'> {
  measure: (typeof MEASURES)[number];
  bytes: number;
  /** The median of the others. */
  typicalBytes: number;
}

export interface Summary {
  job: Job;
  /** GPUs only. */
  devices: DeviceSummary[];
  hostMemory: DeviceSummary[];
  outlier: Outlier | null;
  processes: ProcessView[];
  notChecked: string[];
}

const MEASURES = ['peakAllocatedBytes', 'peakRequestedBytes', 'peakReservedBytes'] as const;
const OWNERS_LISTED = 10;
const OUTLIER_MIN_SHARE = 0.05;

/** Counted in the table, since the overview lists only the last ones of the whole trace. */
function poolFailures({ driver }: StoredTrace, { process, device }: DeviceView): number {
  const select = 'SELECT count(*) AS count FROM _oom WHERE id BETWEEN ? AND ? AND device = ? AND pool IS NOT NULL';
  return driver.all<{ count: number }>(select, ...idRange(process), device)[0]!.count;
}

function summariseDevice(trace: StoredTrace, device: DeviceView): DeviceSummary {
  const process = members(trace).get(device.process)!;
  const { peaks } = device;
  const peak = peaks.allocated ?? peaks.requested;
  const aboveAllocated = requestedPeakWindow(device);
  return {
    process: process.name,
    processId: process.id,
    device: device.device,
    name: device.name,
    totalBytes: device.totalBytes,
    allocations: device.allocations,
    peakRequestedBytes: peaks.requested?.bytes ?? null,
    peakAllocatedBytes: peaks.allocated?.bytes ?? null,
    peakReservedBytes: peaks.reserved?.bytes ?? null,
    peakPendingFreeBytes: peaks.pendingFree?.bytes ?? null,
    peakOutOfPoolBytes: peaks.outOfPool?.bytes ?? null,
    requestedPeakNote: aboveAllocated && requestedPeakNote(device, highestLevels(trace, aboveAllocated)),
    peakTimeNs: peak && process.sees.clock ? peak.time : null,
    peakOwners: peak ? ownersAt(trace, device, peak.time).slice(0, OWNERS_LISTED) : [],
    ooms: poolFailures(trace, device),
  };
}

function median(sorted: number[]): number {
  return Math.round((sorted[Math.floor((sorted.length - 1) / 2)]! + sorted[Math.floor(sorted.length / 2)]!) / 2);
}

/** Compares the busiest GPU of each process, or the GPUs of a lone process. Of two, the larger is the outlier. */
function findOutlier(gpus: DeviceSummary[]): Outlier | null {
  const used = gpus.filter((gpu) => MEASURES.some((measure) => gpu[measure]));
  const measure = MEASURES.find((candidate) => used.every((gpu) => gpu[candidate] !== null));
  if (!measure) return null;
  const largestFirst = used.toSorted((a, b) => b[measure]! - a[measure]!);
  const busiest = [...Map.groupBy(largestFirst, ({ processId }) => processId).values()].map((own) => own[0]!);
  const compared = busiest.length > 1 ? busiest : largestFirst;
  if (compared.length < 2) return null;
  const [highest, lowest] = [compared[0]!, compared.at(-1)!].map((gpu): Outlier => {
    const typicalBytes = median(compared.filter((other) => other !== gpu).map((other) => other[measure]!));
    return {
      process: gpu.process,
      processId: gpu.processId,
      device: gpu.device,
      measure,
      bytes: gpu[measure]!,
      typicalBytes,
    };
  }) as [Outlier, Outlier];
  const gap = ({ bytes, typicalBytes }: Outlier) => Math.abs(bytes - typicalBytes);
  const outlier = gap(lowest) > gap(highest) ? lowest : highest;
  return gap(outlier) > outlier.typicalBytes * OUTLIER_MIN_SHARE ? outlier : null;
}

export function summary(trace: StoredTrace): Summary {
  const { devices, processes, notChecked } = overview(trace);
  const all = devices.map((device) => summariseDevice(trace, device));
  const gpus = all.filter(({ device }) => device !== HOST);
  // Another dump of the same rank is no other GPU.
  const latest = new Set(lives(trace).map((dumps) => dumps.at(-1)!.id));
  return {
    job: job(trace),
    devices: gpus,
    hostMemory: all.filter((host) => host.device === HOST && MEASURES.some((measure) => host[measure])),
    outlier: findOutlier(gpus.filter(({ processId }) => latest.has(processId))),
    processes,
    notChecked,
  };
}
