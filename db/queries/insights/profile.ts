// Reduces a trace at one moment to what `diff` compares.
import { CallSites } from '../../../analysis/explain/call-sites.ts';
import { profileSites } from '../../../analysis/explain/profile-sites.ts';
import { findLoops } from '../../../analysis/explain/steps.ts';
import { sumOf } from '../../../analysis/sum.ts';
import { isWhole } from '../../../analysis/job/ending.ts';
import { endingSentences } from '../../../analysis/job/words.ts';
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

/** A moment that takes no search for steps to find. */
export type PlainMoment = Exclude<Moment, { step: number }>;

/** What each line holds on one device. */
export function sitesAt(trace: StoredTrace, device: DeviceView, at: PlainMoment): ProfiledSite[] {
  if (!livePeak(device)?.bytes) return [];
  return profileSites(new CallSites(historyOf(trace, device)), timeOf(at, trace, device));
}

/** The source's own figure, which also counts blocks that it never describes. */
function levelAt(trace: StoredTrace, gpu: DeviceView, at: PlainMoment): number {
  if (at === 'peak') return livePeak(gpu)!.bytes;
  const history = historyOf(trace, gpu);
  if (!history.sees.lifetimes) return 0;
  const { offset, end } = trace.clock(gpu.process);
  const from = Math.min(timeOf(at, trace, gpu), offset + end);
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

function heldAt(trace: StoredTrace, gpu: DeviceView, moment: Moment) {
  const at = typeof moment === 'object' && 'step' in moment ? { time: endOfStep(trace, gpu, moment.step) } : moment;
  const host = hosts(trace).find(({ process }) => process === gpu.process);
  return {
    sites: sitesAt(trace, gpu, at),
    level: levelAt(trace, gpu, at),
    pinnedSites: host ? sitesAt(trace, host, at) : [],
  };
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
  const { sites, level, pinnedSites } = gpu ? heldAt(trace, gpu, moment) : { sites: [], level: 0, pinnedSites: [] };
  const inSites = sumOf(sites, (site) => site.bytes);
  const bytes = Math.max(inSites, level);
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
    pinnedSites,
    ...hazards,
  };
}

function timeOf(at: PlainMoment, trace: StoredTrace, gpu: DeviceView): number {
  if (at === 'peak') return livePeak(gpu)!.time;
  if (at === 'start') return trace.clock(gpu.process).offset;
  return at === 'end' ? Number.MAX_VALUE : at.time;
}

function endOfStep(trace: StoredTrace, gpu: DeviceView, step: number): number {
  const [loop] = findLoops(new CallSites(historyOf(trace, gpu)), readAnnotations(trace, gpu.process));
  const end = step >= 1 ? loop?.boundaries[step] : undefined;
  if (end !== undefined) return end;
  const known = loop ? `its steps end from step 1 to step ${loop.boundaries.length - 1}` : 'no steps were found in it';
  throw new Error(`${overview(trace).title}: there is no step ${step}: ${known}`);
}

function describe(at: Moment): string {
  if (typeof at === 'string') return `the ${at}`;
  return 'step' in at ? `the end of step ${at.step}` : seconds(at.time);
}

function seconds(ns: number): string {
  return `${Number((ns / 1e9).toFixed(6))} s`;
}
