// Reduces a trace at one moment to what `diff` compares.
import { CallSites } from '../../../analysis/explain/call-sites.ts';
import { profileSites } from '../../../analysis/explain/profile-sites.ts';
import { findLoops } from '../../../analysis/explain/steps.ts';
import { sumOf } from '../../../analysis/sum.ts';
import { endingSentences, isWhole } from '../../../analysis/job/words.ts';
import { highestLevels } from '../highest-levels.ts';
import { ending } from '../job/failures.ts';
import { lifeOf, lives, members } from '../job/roster.ts';
import { unseen } from '../ledger/unseen.ts';
import { overview } from '../overview.ts';
import type { StoredTrace } from '../stored-trace.ts';
import type { DeviceView, UnseenKind } from '../trace-source.ts';
import { allocationCurve } from './allocation-curve.ts';
import { fullestOf, gpus, historyOf, hosts, livePeak } from './devices.ts';
import type { Moment, Profile, ProfiledSite, ProfileRequest } from './insights.ts';
import { profileFindings } from './profile-findings.ts';
import { readAnnotations } from './read-history.ts';

/** A part of the run, or of its memory, in which no finding could show. */
const UNRECORDED: UnseenKind[] = ['never-started', 'forgotten', 'opaque-pool'];

/** What each line holds on one device. */
export function sitesAt(trace: StoredTrace, device: DeviceView, at: Moment): ProfiledSite[] {
  if (!livePeak(device)?.bytes) return [];
  const sites = new CallSites(historyOf(trace, device));
  return profileSites(sites, timeOf(at, trace, device, sites));
}

/** The source's own figure, which also counts blocks that it never describes. */
function levelAt(trace: StoredTrace, gpu: DeviceView, at: Moment): number {
  if (at === 'peak') return livePeak(gpu)!.bytes;
  const history = historyOf(trace, gpu);
  if (!history.sees.lifetimes) return 0;
  const { offset, end } = trace.clock(gpu.process);
  const from = Math.min(timeOf(at, trace, gpu, new CallSites(history)), offset + end);
  // A profiler states the opening level at some time before its first allocation.
  const { allocTime, preexisting } = history.blocks;
  const to = at === 'start' ? (allocTime[preexisting] ?? offset + end + 1) - 1 : from;
  const levels = highestLevels(trace, { ...gpu, from, to });
  return gpu.peaks.allocated ? levels.allocated : levels.requested;
}

/** A rank that was dumped several times starts as its first dump is written, and ends with its last. */
function dumpFor(trace: StoredTrace, gpu: DeviceView, at: Moment): DeviceView | undefined {
  if (at !== 'start' && at !== 'end') return undefined;
  const dumps = lives(trace)
    .find((own) => own.some(({ id }) => id === gpu.process))!
    .flatMap(({ id }) => gpus(trace).filter(({ process, device }) => process === id && device === gpu.device));
  return dumps.length > 1 ? dumps.at(at === 'start' ? 0 : -1) : undefined;
}

function pinnedSitesAt(trace: StoredTrace, gpu: DeviceView, at: Moment): ProfiledSite[] {
  const host = hosts(trace).find(({ process }) => process === gpu.process);
  if (!host) return [];
  const isStep = typeof at === 'object' && 'step' in at;
  return sitesAt(trace, host, isStep ? { time: timeOf(at, trace, gpu, new CallSites(historyOf(trace, gpu))) } : at);
}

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
  const fullest = fullestOf(used);
  const dump = fullest && process === undefined ? dumpFor(trace, fullest, at) : undefined;
  const [gpu, moment] = dump ? [dump, 'end' as const] : [fullest, at];
  const sites = gpu ? sitesAt(trace, gpu, moment) : [];
  const inSites = sumOf(sites, (site) => site.bytes);
  const bytes = Math.max(inSites, gpu ? levelAt(trace, gpu, moment) : 0);
  const job = ending(trace);
  const hazards = profileFindings(trace, process);
  return {
    title,
    moment: dump ? `the dump ${members(trace).get(dump.process)!.dump}` : describe(at),
    process: gpu ? members(trace).get(gpu.process)!.name : null,
    device: gpu?.device ?? null,
    devices: new Set(used.map((each) => `${lifeOf(trace).get(each.process)} ${each.device}`)).size,
    bytes,
    unattributedBytes: bytes - inSites,
    peakAllocatedBytes: (gpu && livePeak(gpu)?.bytes) ?? null,
    peakReservedBytes: gpu?.peaks.reserved?.bytes ?? null,
    hazardsChecked: hazards.checkedBy.length > 0,
    outOfMemory: job.outOfMemory.length === 0 ? null : job.outOfMemory[0]!.survived ? 'survived' : 'fatal',
    warnings: endingSentences(job),
    whole: isWhole(job) && !unseen(trace).some(({ kind, open }) => open && UNRECORDED.includes(kind)),
    showsLive: bytes > 0 || chosen.length === 0 || processes.some(({ sees }) => sees.lifetimes),
    sites,
    curve: gpu ? allocationCurve(trace, gpu) : null,
    pinnedSites: gpu ? pinnedSitesAt(trace, gpu, moment) : [],
    ...hazards,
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
