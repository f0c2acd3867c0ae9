// Reduces a trace at one moment to what `diff` compares.
import { CallSites } from '../../../analysis/explain/call-sites.ts';
import { findingIdentity } from '../../../analysis/explain/identity.ts';
import { SiteProfiler } from '../../../analysis/explain/profile-sites.ts';
import { findLoops } from '../../../analysis/explain/steps.ts';
import { sumOf } from '../../../analysis/sum.ts';
import { findings } from '../findings.ts';
import { overview } from '../overview.ts';
import type { StoredTrace } from '../stored-trace.ts';
import type { DeviceView } from '../trace-source.ts';
import { gpus, historyOf, hosts, livePeak } from './devices.ts';
import type { Moment, Profile, ProfileRequest } from './insights.ts';
import { readAnnotations } from './read-history.ts';

export function profile(trace: StoredTrace, { at, process, device }: ProfileRequest): Profile {
  const { title, processes, duration } = overview(trace);
  const chosen = gpus(trace).filter(
    (gpu) => gpu.process === (process ?? gpu.process) && gpu.device === (device ?? gpu.device),
  );
  if (chosen.length === 0 && (process ?? device) !== undefined) throw new Error(`${title}: it has no such GPU`);
  if (typeof at === 'object' && 'time' in at && at.time > duration) {
    throw new Error(`${title}: it ends at ${seconds(duration)}, before ${seconds(at.time)}`);
  }
  const used = chosen.filter((gpu) => livePeak(gpu)?.bytes);
  const profiler = new SiteProfiler();
  const times = new Map<number, number>();
  for (const gpu of used) {
    const sites = new CallSites(historyOf(trace, gpu));
    times.set(gpu.process, timeOf(at, trace, gpu, sites));
    profiler.add(sites, times.get(gpu.process)!);
  }
  const pinned = new SiteProfiler();
  for (const host of hosts(trace)) {
    const time = times.get(host.process);
    if (time === undefined) continue;
    pinned.add(new CallSites(historyOf(trace, host)), at === 'peak' ? livePeak(host)!.time : time);
  }
  const sites = profiler.result();
  const highest = (peaks: (number | undefined)[]) =>
    peaks.reduce<number | null>((most, bytes) => (bytes === undefined ? most : Math.max(most ?? 0, bytes)), null);
  return {
    title,
    moment: describe(at),
    devices: used.length,
    bytes: sumOf(sites, (site) => site.bytes),
    peakAllocatedBytes: highest(chosen.map((gpu) => livePeak(gpu)?.bytes)),
    peakReservedBytes: highest(chosen.map((gpu) => gpu.peaks.reserved?.bytes)),
    hazardsChecked: processes.some(({ sees }) => sees.accesses) || findings(trace).length > 0,
    sites,
    pinnedSites: pinned.result(),
    findings: findings(trace)
      .filter((finding) => process === undefined || finding.processes.includes(process))
      .map((finding) => {
        const { id, kind, severity, message, earlier, later } = finding;
        return { id, identity: findingIdentity(finding), kind, severity, message, site: later.site ?? earlier.site };
      }),
  };
}

function timeOf(at: Moment, trace: StoredTrace, gpu: DeviceView, sites: CallSites): number {
  if (at === 'peak') return livePeak(gpu)!.time;
  if (at === 'start') return trace.clock(gpu.process).offset;
  if (at === 'end') return Number.MAX_VALUE;
  if ('time' in at) return at.time;
  const [loop] = findLoops(sites, readAnnotations(trace, gpu.process));
  const end = at.step >= 1 ? loop?.boundaries[at.step] : undefined;
  if (end !== undefined) return end;
  const known = loop ? `its steps end from step 1 to step ${loop.boundaries.length - 1}` : 'no steps were found in it';
  throw new Error(`${overview(trace).title}: there is no step ${at.step}: ${known}`);
}

function describe(at: Moment): string {
  if (typeof at === 'string') return `the ${at}`;
  return 'step' in at ? `the end of step ${at.step}` : seconds(at.time);
}

function seconds(ns: number): string {
  return `${Number((ns / 1e9).toFixed(6))} s`;
}
