// What `explain` says. All of it survives JSON. Sentences put code in backticks and name files without folders.
import type { Frame } from '../events.ts';

export interface SiteFrame extends Frame {
  library: boolean;
  source: string | null;
}

/** What memory is for, judged by the stack that allocated it. */
export type Role = 'weights' | 'optimizer' | 'forward' | 'backward' | 'other';

/** The line that is blamed for some allocations. */
export interface CallSite {
  /** "train.py:56", else the source's label, else why there is neither. */
  name: string;
  site: SiteFrame | null;
  role: Role;
  /** The stack of its largest share, innermost first. */
  stack: SiteFrame[];
  stackIds: number[];
}

export interface Owner extends CallSite {
  bytes: number;
  /** What `summary` and the Memory tab give for its line, where that is another figure. */
  lineBytes?: number;
  blocks: number;
}

export interface Conclusion {
  /** One or two sentences on what happened. */
  verdict: string;
  /** What to do, most promising first. */
  advice: string[];
}

/** A module's class or file, or a scope of the source's labels. */
export interface Scope {
  name: string;
  bytes: number;
}

export interface PeakExplanation extends Conclusion {
  time: number;
  bytes: number;
  /** The highest reserved level of the run. */
  reservedBytes: number | null;
  owners: Owner[];
  /** Held by sites too small to list. */
  otherBytes: number;
  /** In the peak, but not described by the trace. */
  unattributedBytes: number;
  roles: { role: Role; bytes: number }[];
  scopes: Scope[];
  /** Its largest owners are those of a failed request. */
  repeatsFailure: boolean;
}

/** The parts do not overlap. Null is a figure that the source lacks. */
export interface MemoryBreakdown {
  liveBytes: number | null;
  pendingFreeBytes: number | null;
  /** Reserved and free, yet of no use to the request. */
  cachedBytes: number | null;
  /** All that graphs' private pools reserve, in use or not. PyTorch's message gives only their idle part. */
  graphPoolBytes: number | null;
  /** On the card but in no pool of this process: other libraries, contexts, other processes. */
  outOfPoolBytes: number | null;
  deviceFreeBytes: number | null;
}

/** A part of `outOfPoolBytes`. */
export interface OutsidePart {
  /** `direct` is the level that Summary and the timeline call "Outside pools". */
  kind: 'direct' | 'rest-of-card';
  name: string;
  bytes: number | null;
}

/** A segment that cannot go back to the driver while its few blocks live. */
export interface PinnedSegment {
  address: string;
  size: number;
  freeBytes: number;
  blockCount: number;
  /** Its largest blocks. */
  pins: { block: number; size: number; name: string; site: SiteFrame | null }[];
  /** The occupied ranges, in address order. */
  occupied: { offset: number; size: number }[];
}

export type OomCause =
  'live-memory' | 'fragmentation' | 'pending-free' | 'graph-pool' | 'out-of-pool' | 'request-size' | 'unknown';
/** What refused to grow. `pool-limit` is the ceiling of TensorFlow's or XLA's pool. */
export type OomLimit = 'per-process-limit' | 'card-full' | 'pool-limit' | 'unknown';

/** A buffer that a compiler planned for the computation that failed. It need not have been allocated yet. */
export interface PeakBuffer extends CallSite {
  bytes: number;
  shape: string | null;
}

/** The largest batch that would have fitted. */
export interface BatchFit {
  /** Of the failed step's batch. */
  share: number;
  /** The first block of a step that grows with its batch, and its size in the failed step. */
  input: CallSite;
  inputBytes: number;
}

export interface OomExplanation extends Conclusion, MemoryBreakdown {
  time: number;
  /** Failures at this call site; the figures are the first one's. */
  count: number;
  requestBytes: number;
  request: CallSite;
  cause: OomCause;
  limit: OomLimit;
  outsideParts: OutsidePart[];
  largestHoleBytes: number | null;
  owners: Owner[];
  pinnedSegments: PinnedSegment[];
  /** Those that the source lists, largest first. Their memory is part of `outOfPoolBytes`. */
  otherProcesses: { pid: number; bytes: number }[];
  plannedBytes: number | null;
  /** Largest first. */
  peakBuffers: PeakBuffer[];
  /** Null unless earlier steps of other sizes allow a prediction. */
  largestBatch: BatchFit | null;
}

export interface CardPart {
  kind: 'pool' | 'workspaces' | 'library' | 'context' | 'modules' | 'graphs' | 'other-processes' | 'unknown';
  name: string;
  bytes: number;
}

/** The card as `nvidia-smi` showed it, before the first failure or when the process held most. */
export interface CardExplanation extends Conclusion {
  time: number;
  usedBytes: number;
  processBytes: number | null;
  /** Largest first. They add up to `usedBytes`. */
  parts: CardPart[];
}

export interface PinnedExplanation extends Conclusion {
  time: number;
  bytes: number;
  reservedBytes: number | null;
  /** Of the peak, what the pool added to the requests. */
  roundingBytes: number;
  /** Pinned beside a pool at that time, and not part of `bytes`. */
  outOfPoolBytes: number;
  owners: Owner[];
  leaks: Growth[];
}

/** A request that made a private pool grow, since it did not fit the pool's largest hole. */
export interface HoleExplanation extends Conclusion {
  time: number;
  holeBytes: number;
  requestBytes: number;
  request: CallSite;
}

export interface Steps {
  count: number;
  foundBy: 'annotation' | 'optimizer' | 'repetition';
  /** The annotation, or the call site that recurs once a step. */
  marker: string;
}

export interface Growth extends CallSite {
  /** What grows: live blocks, blocks straight from the driver beside a pool, or the caches of ever new streams. */
  kind: 'blocks' | 'outside-pool' | 'stream-caches';
  bytesPerStep: number;
  blocksPerStep: number;
  /** What it holds after the last step. */
  bytes: number;
  steps: Steps;
  /** What it holds at the end of each step, thinned out for long runs. */
  history: { step: number; time: number; bytes: number }[];
}

export interface LeakExplanation extends Conclusion {
  /** Null when no steps were found, so that leaks were not checked. */
  steps: Steps | null;
  /** Sites whose blocks pile up. */
  leaks: Growth[];
  /** The same, but too slowly to matter, as when each step's loss is kept. */
  negligible: Growth[];
  /** Sites that replace a block with a larger one at every step, as a key-value cache does. */
  growingBuffers: Growth[];
}

export interface HeldSite extends CallSite {
  /** A snapshot does not see the `record_stream` call, so it names the allocation instead. */
  names: 'record_stream' | 'allocation';
  blocks: number;
  /** The most that it held back at once, and when. */
  peakBytes: number;
  peakTime: number;
  longestWaitNs: number;
}

export interface HoldBackExplanation extends Conclusion {
  /** Whether it costs enough to be worth a change. */
  matters: boolean;
  peakBytes: number;
  /** How much lower the allocator model puts the reserved peak if no free had waited. */
  reservedCostBytes: number | null;
  sites: HeldSite[];
}

/** `dead` is never used again; `idle` waits between the forward and the backward pass. */
export type SavingKind = 'dead' | 'never-used' | 'idle';
export type HolderKind =
  'variable' | 'attribute' | 'container' | 'view' | 'autograd' | 'cycle' | 'closure' | 'traceback' | 'generator';

export interface Saving extends CallSite {
  kind: SavingKind;
  /** For idle memory, the module whose calls made it. */
  module: string | null;
  /** What is not needed at the peak, and the ids of its largest blocks. */
  bytes: number;
  blocks: number;
  blockIds: number[];
  /** The peak of a replay in which the line's blocks are held only while they are needed. See `lowerBounds`. */
  peakBytesAfter: number;
  /** Whether the first failed request would then have succeeded. Null if none failed. */
  makesRoom: boolean | null;
  /** What keeps it alive. Null where the recording does not show that. */
  holder: string | null;
  holderKind: HolderKind | null;
  /** "train.py:57" */
  lastUse: string | null;
  /** False if the run was stopped before it could show that the memory is not read again. */
  certain: boolean;
  /** Null in a report without source text, since it may quote the user's names. */
  remedy: string | null;
}

/** The figures are null unless `checked`. */
export interface SavingsSummary extends Conclusion {
  checked: boolean;
  /** Of the peak: what is never used again, and what waits for the backward pass. */
  deadBytes: number | null;
  idleBytes: number | null;
  /** The peak with all the listed savings, which do not add up. */
  peakBytesAfterAll: number | null;
  /** A request failed, so the peaks after the savings lack it and the work that would have followed it. */
  lowerBounds: boolean;
  /** Listed apart, since these cost time. */
  idle: Saving[];
}

export interface DeviceAnswers {
  /** The lowest peak first. */
  savings: Saving[];
  savingsSummary: SavingsSummary;
  peak: PeakExplanation | null;
  ooms: OomExplanation[];
  hole: HoleExplanation | null;
  /** Null without a recording's readings. */
  card: CardExplanation | null;
  growth: LeakExplanation;
  /** Null when no free had to wait for another stream. */
  heldBack: HoldBackExplanation | null;
}
