// A run reduced to what `diff` compares, and the comparison. All of it survives JSON.
import type { FindingKind, Severity } from '../records.ts';
import type { CallSite, Owner, SiteFrame } from './answers.ts';

/** `peak` is each device's own; `time` is in nanoseconds; `step` counts from 1 and means that step's end. */
export type Moment = 'peak' | 'start' | 'end' | { time: number } | { step: number };

/** Every site that ever allocated, with what it holds at the moment and the traits that recognise it elsewhere. */
export interface ProfiledSite extends Owner {
  allocations: number;
  /** The library functions that the line calls into. */
  callees: string[];
  /** The first few distinct sizes that it asked for. */
  sizes: number[];
}

/** How a run was checked. Each finds what the others cannot; `calls` is a profiler's list of them. */
export type Means = 'recording' | 'deep' | 'racecheck' | 'sanitizer' | 'calls';

export interface ProfiledFinding {
  id: number;
  identity: string;
  /** Those of the other conflicts that it stands for. */
  otherIdentities: string[];
  foundBy: Means;
  kind: FindingKind;
  severity: Severity;
  message: string;
  site: SiteFrame | null;
}

export interface ProfileHeading {
  title: string;
  /** The moment in words: "the peak", "the end of step 3". */
  moment: string;
  /** The fullest GPU, which all of its figures are about. Null if none held memory. */
  process: string | null;
  device: number | null;
  /** How many GPUs it is the fullest of. */
  devices: number;
  /** Live at the moment. */
  bytes: number;
  /** The part of that which the source gives only as a total, and so is in no call site. */
  unattributedBytes: number;
  /** Of the whole run. */
  peakAllocatedBytes: number | null;
  peakReservedBytes: number | null;
  /** Whether its source shows accesses. If not, having no findings means nothing. */
  hazardsChecked: boolean;
  /** On any rank. */
  outOfMemory: 'fatal' | 'survived' | null;
}

export interface Profile extends ProfileHeading {
  /** False if the source has no figure for that moment, so that `bytes` means nothing. */
  showsLive: boolean;
  /** The whole run on that GPU: the most in use during each `stride` allocations in turn. Null without lifetimes. */
  curve: { stride: number; bytes: number[] } | null;
  sites: ProfiledSite[];
  /** The same for pinned host memory, whose peak is its own. */
  pinnedSites: ProfiledSite[];
  findings: ProfiledFinding[];
  checkedBy: Means[];
  /** That it ran out of memory, ended early, or lacks ranks. */
  warnings: string[];
  /** It holds every rank from its start to a good end, and every pool's blocks. */
  whole: boolean;
}

export interface SiteChange extends CallSite {
  status: 'new' | 'gone' | 'changed';
  deltaBytes: number;
  before: Pick<Owner, 'name' | 'bytes' | 'blocks' | 'stackIds'> | null;
  after: Pick<Owner, 'name' | 'bytes' | 'blocks' | 'stackIds'> | null;
}

export interface PinnedDiff {
  deltaBytes: number;
  verdict: string;
  sites: SiteChange[];
}

export interface Diff {
  before: ProfileHeading;
  after: ProfileHeading;
  /** What to know before the figures: a side ran out of memory, ended early, or lacks ranks. */
  warnings: string[];
  deltaBytes: number;
  verdict: string;
  /** Largest change first. */
  sites: SiteChange[];
  unchangedSites: number;
  /** Null unless some call site holds more or less pinned host memory. */
  pinned: PinnedDiff | null;
  newFindings: ProfiledFinding[];
  resolvedFindings: ProfiledFinding[];
  keptFindings: number;
  notes: string[];
}
