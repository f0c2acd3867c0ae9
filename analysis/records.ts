// What the analysis of one process yields. Ids are local to that process.
// Times here rise strictly (ties move up by 1 ns), so they also give the order of events.
// Only what preceded the trace has time 0.
import type {
  Access,
  ActivityEvent,
  Address,
  CardEvent,
  DeviceEvent,
  Frame,
  FrameEvent,
  HoldersEvent,
  NoteEvent,
  OomCountEvent,
  OomEvent,
  PoolEvent,
  PoolId,
  RangeEvent,
  Registration,
  SettingsEvent,
  SourceEvent,
  StackEvent,
  StackId,
  StreamEvent,
  StreamId,
  Time,
  VersionEvent,
  JobEvent,
  ExitEvent,
  Work,
} from './events.ts';
import type { Grade } from './evidence/grade.ts';
import type { Role } from './explain/answers.ts';

export interface Block {
  /** Rises with `allocTime`, from 1. */
  id: number;
  device: number;
  address: Address | null;
  requestedSize: number | null;
  size: number;
  /** Null for memory straight from the driver. */
  pool: PoolId | null;
  stream: StreamId | null;
  registration: Registration;
  label: string | null;
  preexisting: boolean;
  allocTime: Time;
  allocStack: StackId;
  /** When its owner let go; null if that never happened in the trace. */
  freeTime: Time | null;
  freeStack: StackId;
  /** When it could be handed out again. */
  reusableTime: Time | null;
  /** Its reuse had to wait for another stream. */
  deferred: boolean;
  /** The first `record_stream` call that named another stream. */
  heldFor: { stream: StreamId; stack: StackId } | null;
}

/** A reserved range. Removing part of one ends it and starts its remainders, marked `continued`. */
export interface Segment {
  id: number;
  device: number;
  address: Address;
  size: number;
  pool: PoolId;
  stream: StreamId | null;
  registration: Registration;
  preexisting: boolean;
  continued: boolean;
  addTime: Time;
  addStack: StackId;
  removeTime: Time | null;
  removeStack: StackId;
}

export interface BlockAccess {
  block: number;
  /** Bytes from the block's start; both null when the extent is unknown. */
  offset: number | null;
  size: number | null;
  mode: Access['mode'];
  evidence: Access['evidence'];
}

export interface Operation {
  /** Rises with `time`, from 1. */
  id: number;
  time: Time;
  kind: Work['kind'] | 'graph-launch' | 'event-record' | 'event-wait' | 'host-sync' | 'failed-release';
  /** Null for a call about a whole context, or none. */
  stream: StreamId | null;
  name: string;
  operator: string | null;
  stack: StackId;
  forwardStack: StackId;
  /** For a wait or a sync, the stream and moment of the snapshot that it waited for. */
  waitsFor: { stream: StreamId; time: Time } | null;
  /** A graph launch lists each block that its nodes touch once. */
  accesses: BlockAccess[];
}

/**
 * Bytes on one device. Where pools are in use the first four are theirs and `outOfPool` is the rest;
 * on a device without pools, driver allocations fill the first four.
 */
export interface Levels {
  /** As asked for, from allocation until reusable. */
  requested: number;
  /** After rounding, from allocation until the free request. */
  allocated: number;
  /** After rounding, from the free request until reusable. */
  pendingFree: number;
  reserved: number;
  outOfPool: number;
}

export interface Peak {
  bytes: number;
  time: Time;
}

export interface Peaks extends Record<keyof Levels, Peak | null> {
  /** Set where the allocator says that it has had more in use than the trace shows. */
  allocatedEver?: number;
}

export interface DeviceTotals {
  device: number;
  /** Allocations seen in the trace: the pools' blocks, or the driver's where there is no pool. */
  allocations: number;
  /** Whether pools were in use, so that blocks without one count only in `outOfPool`. */
  pooled: boolean;
  /** Null for a level that the source lacks. */
  peaks: Peaks;
}

export const FINDING_KINDS = [
  'unsafe-reuse',
  'free-in-flight',
  'use-after-free',
  'use-before-alloc',
  'stale-graph-pointer',
  'release-mismatch',
  'stream-race',
  'host-race',
  'out-of-bounds',
  'uninitialised-read',
  'graph-overwrite',
  'shared-memory-race',
  'wasted-allocation',
  'pinned-rounding',
  'needless-wait',
] as const;
export type FindingKind = (typeof FINDING_KINDS)[number];
/** Most severe first. */
export const SEVERITIES = ['error', 'warning', 'advice'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** One of a finding's two operations. */
export interface FindingSide {
  /** The operator where known, else the kernel or call. */
  operation: string;
  /** The kernel beneath an operator. */
  kernel: string | null;
  /** What it did, as a verb phrase: "reads the old tenant". */
  role: string;
  /** Null for the host. */
  stream: StreamId | null;
  time: Time | null;
  stack: StackId;
  forwardStack: StackId;
  block: number | null;
  /** How its access is known. Null for a side that is no access, such as a free. */
  known: Grade | null;
}

export type Place = Pick<Frame, 'file' | 'line' | 'function'>;

/** Two lines in conflict. */
export interface LinePair<Site = Place> {
  kind: FindingKind;
  severity: Severity;
  earlier: { operation: string; site: Site | null };
  later: { operation: string; site: Site | null };
}

/** Stands for all the blocks of a finding that one line allocated. */
export interface FindingBuffer {
  /** The name that the line assigns to. */
  variable: string | null;
  role: Role;
  size: number;
  site: Place | null;
}

export interface Cause<Site = Place> {
  /** The line beside which the missing order belongs. Null for a fault that is no missing order. */
  site: Site | null;
  /** Whether a replay with the fix made showed none of `covers`. */
  replayed: boolean;
  /** The finding's own lines come first. */
  covers: LinePair<Site>[];
  /** The findings that release 0.1.0 made of these, by which its baselines know them. */
  formerly: LinePair<Site>[];
  buffers: FindingBuffer[];
  /** The first line that reads the doubtful value. */
  consumer: Site | null;
}

/** The first occurrence of one cause. */
export interface Finding {
  kind: FindingKind;
  severity: Severity;
  count: number;
  /** One sentence on what went wrong. */
  message: string;
  /** What to do, in words, with the code in backticks. */
  fix: string;
  /** The line to add and where, when one line cures it. */
  edit: { code: string; place: 'before' | 'after'; file: string; line: number } | null;
  device: number | null;
  /** The bytes in conflict. */
  address: Address | null;
  size: number | null;
  earlier: FindingSide;
  later: FindingSide;
  cause?: Cause;
}

/** Most pressing first. */
export const UNSEEN_KINDS = [
  'missing-rank',
  'damaged-file',
  'no-accesses',
  'sanitizer-only',
  'never-started',
  'cut-short',
  'forgotten',
  'unknown-extents',
  'shared-graph-pool',
  'shared-with-process',
  'freed-in-struct',
  'freed-in-table',
  'end-pointer',
  'unwritten-bytes',
  'pageable-graph-copy',
  'pinned-in-flight',
  'opaque-pool',
  'dependent-launch',
  'pointer-table',
  'unannotated-pool',
  'paused',
  'graph-contents',
  'outside-signal',
  'unread-call',
  'kernel-footprints',
  'set-aside',
  'racecheck-only',
  'unknown-world-size',
] as const;
export type UnseenKind = (typeof UNSEEN_KINDS)[number];

/** Something that could matter and that the recording does not show. */
export interface Unseen {
  kind: UnseenKind;
  /**
   * An open question makes the check incomplete: there is one entry for each set of lines that may conflict.
   * Otherwise it is a limit of recording, with one entry for its kind.
   */
  open: boolean;
  /** How often it came up. */
  count: number;
  /** A noun phrase that follows "not checked:" in the verdict's scope. The same for all entries of a kind. */
  subject: string;
  /** One sentence on what was not seen. */
  message: string;
  /** What would settle it, with code in backticks. */
  remedy: string;
  /** The calls concerned, on distinct lines of the user's code where there are any; most telling first. */
  sites: StackId[];
}

/** The accesses that were judged, by how they are known, and the guesses that were not. */
export interface EvidenceTally {
  observed: number;
  declared: number;
  guessed: number;
  setAside: { heuristic: string; reason: string; count: number }[];
}

/** Events that analysis passes on as they are, but for their times. */
export type Declaration =
  | FrameEvent
  | StackEvent
  | SourceEvent
  | DeviceEvent
  | StreamEvent
  | PoolEvent
  | SettingsEvent
  | VersionEvent
  | HoldersEvent
  | CardEvent
  | JobEvent
  | ExitEvent
  | NoteEvent
  | OomEvent
  | OomCountEvent
  | RangeEvent
  | ActivityEvent;

export interface AnalysisResult {
  endTime: Time;
  devices: DeviceTotals[];
  /** Most severe first. */
  findings: Finding[];
  /** Open questions first; then in the order of `UNSEEN_KINDS`. */
  unseen: Unseen[];
  evidence: EvidenceTally;
}

export interface AnalysisSink {
  /** Its operations may then come without their accesses. */
  readonly ignoresAccesses?: boolean;
  declare(event: Declaration): void;
  /** Called once for each block, when it becomes reusable or the trace ends. */
  block(block: Block): void;
  /** Called once for each segment, when it is removed or the trace ends. */
  segment(segment: Segment): void;
  operation(operation: Operation): void;
  /** Called after every change. The object is reused: copy what you keep. */
  levels(device: number, time: Time, levels: Readonly<Levels>): void;
}

/** The state of an analysis that is still running, for following a live recording. */
export interface AnalysisPreview extends AnalysisResult {
  liveBlocks: Block[];
  liveSegments: Segment[];
}
