// All that a view may ask about a trace. Every value survives structured cloning and JSON.
// Ids are unique in the trace. Times are nanoseconds on one axis shared by its processes.
import type { Confirmation } from '../../analysis/confirmation.ts';
import type { Allocator, Coverage, Frame, NoteEvent, Registration } from '../../analysis/events.ts';
import type { Grade } from '../../analysis/evidence/grade.ts';
import type { Holding } from '../../analysis/memory/holding.ts';
import type {
  BlockAccess,
  Cause,
  EvidenceTally,
  Finding,
  FindingKind,
  Levels,
  Operation,
  Peak,
  Peaks,
  Place,
  Severity,
  Unseen,
  UnseenKind,
} from '../../analysis/records.ts';

export type { Coverage, FindingKind, Holding, Levels, Peak, Registration, Severity, UnseenKind };

/** `0x` and lower-case hexadecimal digits. */
export type HexAddress = string;

export interface TimeWindow {
  from: number;
  to: number;
}

/** An idle stretch, which a folded axis draws as if it lasted `length`. */
export interface Fold extends TimeWindow {
  length: number;
}

export interface DrawnWindow extends TimeWindow {
  /** The window's width on screen, which bounds the detail and so the cost. */
  pixels: number;
  /** It is drawn with the trace's folds. */
  folded?: boolean;
}

/** One device of one process. `device` is -1 for host memory. */
export interface DeviceRef {
  process: number;
  device: number;
}

export interface StackFrame extends Frame {
  /** Inside a framework, the language's runtime or CUDA. */
  library: boolean;
  /** The line's text, when the trace holds it. */
  source: string | null;
}

/** Innermost first. */
export type Stack = StackFrame[];

export interface ProcessView {
  id: number;
  /** "rank 1", "pid 4242" or the file's name; unique in the trace. */
  name: string;
  format: string;
  /** For people: "PyTorch snapshot". */
  formatName: string;
  file: string;
  pid: number | null;
  rank: number | null;
  host: string | null;
  command: string | null;
  /** `deep` is there if it was recorded with `--deep`. */
  sees: Coverage & { deep?: boolean };
  startsMidRun: boolean;
  allocatorSettings: string | null;
  /** Of the driver, Python and PyTorch, where the source says. */
  versions: { name: string; version: string }[];
  notes: { kind: NoteEvent['kind']; text: string }[];
  /** How many rows its ranges need: every `RangeView.depth` is below it. */
  rangeRows: number;
}

export interface DeviceView extends DeviceRef {
  name: string | null;
  totalBytes: number | null;
  allocations: number;
  pooled: boolean;
  peaks: Peaks;
}

export interface StreamView extends DeviceRef {
  id: number;
  name: string;
}

export interface PoolView {
  id: number;
  process: number;
  allocator: Allocator;
  name: string;
  graphPrivate: boolean;
}

/** The blocks allocated on one stream of a device (or on none), and that stream's operations. */
export interface Lane extends DeviceRef {
  id: number;
  stream: number | null;
  name: string;
  blocks: number;
  operations: number;
  /** The lane's vertical extent: all addresses that its blocks ever used, laid end to end. */
  heightBytes: number;
}

/** The operators of one thread, whose `device` is -1, or the work that one stream of a GPU ran. */
export interface ActivityTrack extends DeviceRef {
  id: number;
  /** The source's own number for the thread or stream. */
  queue: number;
  /** Every `ActivityView.depth` is below it. */
  rows: number;
}

export interface OomView extends DeviceRef {
  time: number;
  size: number;
  deviceFreeBytes: number | null;
  /** False for a failed driver call, which a pool may have survived. */
  fromPool: boolean;
  stack: Stack;
}

export interface Overview {
  title: string;
  duration: number;
  processes: ProcessView[];
  /** GPUs and host memory. */
  devices: DeviceView[];
  streams: StreamView[];
  pools: PoolView[];
  lanes: Lane[];
  activityTracks: ActivityTrack[];
  /** The kinds that occur among the blocks. */
  registrations: Registration[];
  /** At most the last thousand. */
  ooms: OomView[];
  /** Why some hazards were not checked. */
  notChecked: string[];
  /** The version of the earlier rules that gave these findings, where no log is left to analyse again. */
  olderRules: number | null;
  /** What a reduced copy left out. */
  omitted: string[];
  /** The recording is still running. */
  growing: boolean;
}

/** The highest value of each level in buckets that start at `times`; each holds until the next. */
export interface LevelSeries extends Record<keyof Levels, number[]> {
  times: number[];
}

/** The levels at one time. */
export interface LevelsAt extends Levels {
  time: number;
  /** False where a reduced copy only knows the highest of each level from `time` on. */
  exact: boolean;
}

export interface BlockFilter {
  minSize?: number;
  maxSize?: number;
  registrations?: Registration[];
  streams?: number[];
  /** What the user searched for: see `search-text.ts`. */
  stackText?: string;
}

export interface BlockSpan {
  id: number;
  lane: number;
  /** Bytes from the lane's bottom. Tenants of one address share it. */
  offset: number;
  size: number;
  allocTime: number;
  freeTime: number | null;
  reusableTime: number | null;
  registration: Registration;
  pool: number | null;
  /** The allocation's stack id, 0 for none. */
  stack: number;
}

/** A rectangle that holds blocks too brief or too many to list at this zoom. */
export interface BlockCluster extends TimeWindow {
  offset: number;
  size: number;
  /** The share of the rectangle that they fill, from 0 to 1. */
  density: number;
  /** Those of its largest block. */
  registration: Registration;
  pool: number | null;
  stack: number;
}

export interface OperationMark {
  id: number;
  time: number;
  kind: Operation['kind'];
  name: string;
  /** Above 1 when it stands for several that share a pixel. */
  count: number;
  waitsFor: { stream: number; time: number } | null;
}

export interface LaneRequest extends DrawnWindow {
  lane: number;
  /** The visible part of the lane, when zoomed in vertically. */
  bytes?: { from: number; to: number };
  filter?: BlockFilter;
}

export interface LaneWindow {
  blocks: BlockSpan[];
  clusters: BlockCluster[];
  operations: OperationMark[];
}

export interface RangeView extends TimeWindow {
  process: number;
  name: string;
  thread: number | null;
  /** Its row. Each thread has rows of its own. */
  depth: number;
}

export interface ActivityView extends TimeWindow {
  name: string;
  depth: number;
  /** When the host called for work that a GPU ran, where the source tells. */
  queuedAt: number | null;
}

export type Match =
  | { type: 'block' | 'operation'; time: number; id: number; lane: number }
  /** `track` is null for an annotation. */
  | { type: 'range'; time: number; end: number; process: number; track: number | null };

export interface SearchRequest {
  filter: BlockFilter;
  /** Asks for the nearest match beyond a time. Past the last, that is the first. */
  beyond?: { time: number; direction: 1 | -1 };
}

export interface SearchResult {
  counts: Record<Match['type'], number>;
  /** `ordinal` counts from 1, by time. */
  next: { match: Match; ordinal: number } | null;
}

export interface BlockView extends BlockSpan, DeviceRef {
  address: HexAddress | null;
  requestedSize: number | null;
  stream: number | null;
  label: string | null;
  preexisting: boolean;
  deferred: boolean;
  /** The frame blamed for the allocation. */
  site: StackFrame | null;
}

export interface OperationView {
  id: number;
  process: number;
  time: number;
  kind: Operation['kind'];
  stream: number | null;
  name: string;
  operator: string | null;
  site: StackFrame | null;
  waitsFor: { stream: number; time: number } | null;
}

export interface AccessView extends Omit<BlockAccess, 'block'> {
  known: Grade;
}

export interface OperationDetail extends OperationView {
  stack: Stack;
  forwardStack: Stack;
  accesses: (AccessView & { block: BlockView })[];
}

export interface BlockDetail extends BlockView {
  allocStack: Stack;
  freeStack: Stack;
  heldFor: { stream: number; stack: Stack } | null;
  /** For a block that waited: the query or wait by which its pool learnt that it could be reused. */
  releasedBy: OperationView | null;
  /** Where the source has no calls: the next allocation, during which PyTorch's pool looks. */
  releasedDuring: BlockView | null;
  /** The first and last few; `accessCount` counts them all. */
  accesses: (AccessView & { operation: OperationView })[];
  accessCount: number;
  /** The nearest tenants of its bytes. */
  before: BlockView[];
  after: BlockView[];
  findings: number[];
}

export interface SourceExcerpt {
  file: string;
  firstLine: number;
  lines: string[];
}

export interface FindingSideView {
  /** Its process's name, in a finding between two processes. */
  process: string | null;
  operation: string;
  kernel: string | null;
  role: string;
  /** Null for a side that is no access, and in a file that release 0.1.0 analysed. */
  known: Finding['earlier']['known'];
  /** The stream's name, or "host". */
  stream: string;
  streamId: number | null;
  time: number | null;
  stack: Stack;
  forwardStack: Stack;
  /** The frame that is blamed, and the lines around it. */
  site: StackFrame | null;
  excerpt: SourceExcerpt | null;
  block: BlockView | null;
}

export type CauseView = Cause<Place & { source: string | null }>;

/** One cause. Where ranks share it, the details are the first rank's and `count` is their sum. */
export interface FindingView extends Pick<
  Finding,
  'kind' | 'severity' | 'count' | 'message' | 'fix' | 'edit' | 'device' | 'size'
> {
  id: number;
  processes: number[];
  address: HexAddress | null;
  /** The bytes in conflict, in words: "512 B at 0x2400, 1 KiB into the block". Null for advice, and where unknown. */
  bytes: string | null;
  earlier: FindingSideView;
  later: FindingSideView;
  /** Null until `memlane confirm` has tried it. */
  confirmation: Confirmation | null;
  /** Null in a file that release 0.1.0 analysed, and between processes. */
  cause: CauseView | null;
  /** The buffers concerned and the first line that reads the doubtful value, in sentences, with names in backticks. */
  stake: string | null;
  /** The last few waits and syncs that concern either stream, up to the later operation. */
  waits: OperationView[];
  /** A baseline that the app has loaded holds it. */
  inBaseline?: boolean;
}

export interface UnseenSite {
  /** The frame that is blamed, and the lines around it. */
  frame: StackFrame;
  excerpt: SourceExcerpt | null;
  stack: Stack;
}

/** Processes share a limit by its kind, and an open question by its kind and sites. */
export interface UnseenView extends Omit<Unseen, 'sites'> {
  id: number;
  processes: number[];
  sites: UnseenSite[];
  /** For an open question with a site, the line of a suppression file that accepts it. */
  suppression: string | null;
  /** A baseline that the app has loaded holds it. */
  inBaseline?: boolean;
}

/** What the suppression files and baselines that the app has loaded did. */
export interface AcceptedView {
  files: string[];
  /** These are left out of the findings and open questions. `origin` is the rule's `file:line`. */
  suppressed: { kind: string; message: string; sites: StackFrame[]; origin: string; reason: string | null }[];
  /** The origins of the rules that matched nothing. */
  unusedRules: string[];
}

export interface LedgerView {
  /** One sentence: what was checked, and what was not. */
  scope: string;
  /** The trace holds the output of racecheck. */
  sharedMemoryChecked: boolean;
  /** Open questions first, then by kind. */
  unseen: UnseenView[];
  /** Null if older rules, which did not count, judged any of the accesses. */
  evidence: EvidenceTally | null;
  /** `Overview.olderRules`, in words. */
  olderRules: string | null;
  accepted?: AcceptedView;
}

export interface Instant extends DeviceRef {
  time: number;
}

/** The blocks of an instant that share an allocation stack, a label, and the figure that they count in. */
export interface BlockGroup {
  stackId: number;
  label: string | null;
  held: Holding;
}

export interface StackUsage extends BlockGroup {
  stack: Stack;
  site: StackFrame | null;
  bytes: number;
  blocks: number;
}

export interface SegmentView {
  address: HexAddress;
  size: number;
  /** Null for memory outside any pool. */
  pool: number | null;
  stream: number | null;
  registration: Registration;
  /** Set where it is no part of the reserved level. */
  outside?: Holding;
  /** In address order; the gaps are holes. */
  blocks: (Pick<BlockSpan, 'id' | 'size' | 'stack' | 'allocTime' | 'freeTime'> & {
    offset: number;
    pendingFree: boolean;
  })[];
}

export interface BlockPageRequest extends Instant {
  filter?: BlockFilter;
  groups?: BlockGroup[];
  sortBy: 'size' | 'allocTime' | 'freeTime' | 'address' | 'registration' | 'stream' | 'site';
  descending: boolean;
  offset: number;
  limit: number;
}

export interface BlockPage {
  total: number;
  totalBytes: number;
  bytesHeld: Partial<Record<Holding, number>>;
  blocks: BlockView[];
  /** A reduced copy may have left out blocks of this instant, here and in `usageByStack` and `addressMap`. */
  partial?: boolean;
}

export interface SqlResult {
  columns: string[];
  /** For each column, what its values are the ids of. */
  links: ('block' | 'operation' | null)[];
  rows: (string | number | null)[][];
  truncated: boolean;
}

export interface TraceSource {
  overview(): Promise<Overview>;
  folds(): Promise<Fold[]>;
  levels(request: DeviceRef & DrawnWindow): Promise<LevelSeries>;
  /** The first moment of a window at which a device has the most in use. Both ends belong to the window. */
  highestLevels(request: DeviceRef & TimeWindow): Promise<LevelsAt>;
  laneWindow(request: LaneRequest): Promise<LaneWindow>;
  ranges(request: DrawnWindow & { process: number }): Promise<RangeView[]>;
  activities(request: DrawnWindow & { track: number }): Promise<ActivityView[]>;
  /** Finds the blocks that pass a filter, and the operations, ranges and activities whose names hold its text. */
  search(request: SearchRequest): Promise<SearchResult>;
  /** The times of a lane's operations that `search` finds, at most one to a pixel. */
  matchTimes(request: DrawnWindow & { lane: number; filter: BlockFilter }): Promise<number[]>;
  /** What the program's source calls each stream, by id, where it tells. */
  streamVariables(): Promise<Record<number, string>>;
  findings(): Promise<FindingView[]>;
  ledger(): Promise<LedgerView>;
  block(id: number): Promise<BlockDetail | null>;
  /** The time of a device block's last access. Null if it has none, or if unseen work may have made a later one. */
  idleSince(id: number): Promise<number | null>;
  operation(id: number): Promise<OperationDetail | null>;
  stack(id: number): Promise<Stack>;
  excerpt(request: { file: string; line: number }): Promise<SourceExcerpt | null>;
  usageByStack(request: Instant & { filter?: BlockFilter }): Promise<StackUsage[]>;
  addressMap(request: Instant): Promise<SegmentView[]>;
  liveBlocks(request: BlockPageRequest): Promise<BlockPage>;
  /** A read-only query over the documented views. */
  sql(request: { query: string; maxRows: number }): Promise<SqlResult>;
}
