// The event vocabulary: all that a collector may say about one process, in the order it happened.

/** Unsigned 64-bit, so never a `number`. */
export type Address = bigint;
/** Nanoseconds since the process's `originUnixNs`. Sources without a clock give 0. */
export type Time = number;

// Ids are positive integers, local to the process, and declared before their first use.
export type FrameId = number;
/** The innermost node of a stack; nodes share their callers. */
export type StackId = number;
export type StreamId = number;
export type PoolId = number;

/** Counts a process's work and graph launches from 1, so that a later record can name one. */
export type LaunchId = number;
/**
 * Orders calls across processes: it is drawn from one counter as the call returns. Only a process that has shared
 * memory or an event draws them.
 */
export type Sequence = number;

export const NO_STACK: StackId = 0;
/** The `device` of host memory. */
export const HOST = -1;

/** What a source was able to see. What it could not see is never reported as safe. */
export interface Coverage {
  /** False for a dump of one instant: times then only keep events in order. */
  clock: boolean;
  addresses: boolean;
  lifetimes: boolean;
  requestedSizes: boolean;
  /** Block sizes after rounding, stated or derived from the allocator's rules. */
  allocatedSizes: boolean;
  reservedSizes: boolean;
  streams: boolean;
  stacks: boolean;
  /** Who touched each block, and the synchronisation between them. */
  accesses: boolean;
}

export const SEES_EVERYTHING: Readonly<Coverage> = {
  clock: true,
  addresses: true,
  lifetimes: true,
  requestedSizes: true,
  allocatedSizes: true,
  reservedSizes: true,
  streams: true,
  stacks: true,
  accesses: true,
};

export interface ProcessInfo {
  /** The format's short id, such as `agent` or `pytorch-snapshot`. */
  format: string;
  /** The file that it was read from, without its folder. */
  file: string;
  /** The name that an agent log was written under, which its symbols keep. */
  firstName?: string;
  /** Where the file's name or folder tells which of a series of dumps it is: "iteration_20". */
  dump?: string;
  pid: number | null;
  rank: number | null;
  host: string | null;
  command: string | null;
  originUnixNs: bigint | null;
  sees: Coverage;
  /** Whether memory levels are summed from blocks or taken from `totals` events. */
  levels: 'summed' | 'reported';
  /** Memory and work from before the first event may be unknown. */
  startsMidRun: boolean;
  /** It was cut from a longer recording, so it may well hold no work. */
  isStretch?: boolean;
  /** Names one boot of a machine. Its logs in one folder share their sequence numbers. */
  machine?: string;
  /** It was recorded with `--deep`. */
  deep?: boolean;
  /** It is compute-sanitizer's output. Of its tools, racecheck watches all shared memory and nothing else. */
  sanitizer?: 'racecheck' | 'other';
}

/** How the driver knows a piece of memory. */
export const REGISTRATIONS = [
  'device',
  'stream-ordered',
  'virtual',
  'managed',
  'host-allocated',
  'host-registered',
  'ipc',
  'graph-private',
  'pageable',
  'unknown',
] as const;
export type Registration = (typeof REGISTRATIONS)[number];

export type Allocator =
  'pytorch' | 'pytorch-pinned' | 'cupy' | 'cupy-pinned' | 'nvtx' | 'bfc' | 'rmm' | 'cubecl' | 'other';

/** The labels of a source that knows what each tensor is for, in PyTorch's order. */
export const TENSOR_CATEGORIES = [
  'parameters',
  'optimizer state',
  'inputs',
  'temporaries',
  'activations',
  'gradients',
  'autograd detail',
] as const;

export interface Frame {
  /** A source file, or the module for a native frame without line information. */
  file: string;
  line: number | null;
  function: string;
  language: 'python' | 'native' | 'device' | 'operator';
  /** For a Python method named `forward`, where the source tells. */
  className?: string;
}

export interface Access {
  address: Address;
  /** Null when the extent is unknown, which stands for the whole block. */
  size: number | null;
  /** True when every byte of the extent is touched; false when it only bounds a strided view. */
  dense: boolean;
  /** For a pitched copy: the extent is rows of `width` bytes, each `pitch` after the last. `dense` speaks of those. */
  rows?: { width: number; pitch: number };
  mode: 'read' | 'write' | 'read-write' | 'unknown';
  /**
   * `exact`: an argument of a copy, memset or collective. `operator`: a tensor of the framework's
   * operator that the kernel was also handed. `parameter`: a pointer-sized kernel parameter, or a
   * struct slot known to be in use. `struct-word`: any other word, which may be a stale leftover.
   */
  evidence: 'exact' | 'operator' | 'parameter' | 'struct-word';
  /**
   * What else the agent noticed about the pointer; `analysis/evidence/` decides what follows.
   * `outside-operator`: it is none of the running built-in operator's tensors, which are all known.
   * `unexplained`: no known tensor of a built-in operator holds it, but a library's workspace may.
   * `generator-state`: PyTorch fills it as a capture begins. `remapped`: the address was released,
   * and the driver has since mapped something there that the agent did not see. `descriptor`: a tensor
   * map among the parameters describes it. `table`: the analysis found it in a `table` that the kernel was handed.
   */
  remark?: 'outside-operator' | 'unexplained' | 'generator-state' | 'remapped' | 'descriptor' | 'table';
}

export interface FootprintRun {
  address: Address;
  size: number;
  mode: 'read' | 'write' | 'atomic';
  /** Only its first and last byte are certainly accessed. */
  sparse: boolean;
}

/** What one kernel was seen to access as it ran, but for what went through a tensor map. */
export interface Footprint {
  /** In a graph, the kernel's index among the executable's steps. Otherwise 0. */
  step: number;
  /** False if it accessed more than the agent had room for. */
  complete: boolean;
  runs: FootprintRun[];
}

/** Follows a watched launch, once that has run. */
export interface FootprintEvent {
  type: 'footprint';
  time: Time;
  launch: LaunchId;
  kernels: Footprint[];
}

interface Watchable {
  launch?: LaunchId;
  /** A `footprint` follows, unless the run ends first. */
  watched?: boolean;
  /** The analysis puts that footprint's kernels here. */
  footprints?: Footprint[];
}

/** Something that a stream executes. */
export interface Work {
  kind: 'kernel' | 'copy' | 'memset' | 'collective' | 'host-function';
  /** The demangled kernel, or the API call. */
  name: string;
  /** The framework's operator, such as `aten::mul`. */
  operator: string | null;
  stack: StackId;
  /** For backward-pass work, the stack of the forward call. */
  forwardStack: StackId;
  accesses: Access[];
  /** Slots that the kernel's convention marks as unused: those that held a pointer, and those that were not read. */
  unusedWords?: number;
  /**
   * A kernel may start before the stream's previous one ends, as a programmatic dependent launch does. A copy may run
   * before any of the stream's earlier work, as one does that reads its source in any order.
   */
  startsEarly?: boolean;
  /** For a small copy from the host whose words are all null or addresses: those that are not null, in order. */
  table?: Address[];
}

export interface FrameEvent extends Frame {
  type: 'frame';
  id: FrameId;
}

export interface StackEvent {
  type: 'stack';
  id: StackId;
  frame: FrameId;
  /** The caller's node, or NO_STACK. */
  parent: StackId;
}

/** Lines of a source file, declared before the frames that point into them. */
export interface SourceEvent {
  type: 'source';
  file: string;
  firstLine: number;
  lines: string[];
}

export interface DeviceEvent {
  type: 'device';
  device: number;
  name: string | null;
  totalBytes: number | null;
  /** The same in every process that uses the card, whatever its ordinal there. */
  uuid?: string;
}

/** The process is one of this many ranks. */
export interface JobEvent {
  type: 'job';
  worldSize: number;
}

/** The process is exiting. One that a signal kills gives none. */
export interface ExitEvent {
  type: 'exit';
  time: Time;
  status: number;
}

/** One stream for its whole life: a recycled handle, or another thread's per-thread stream, gets a new id. */
export interface StreamEvent {
  type: 'stream';
  id: StreamId;
  device: number;
  context: number;
  /** For a green context, the primary one whose records and waits cover it too. */
  parentContext?: number;
  flavor: 'legacy' | 'per-thread' | 'blocking' | 'non-blocking' | 'unknown';
  handle: Address | null;
  thread: number | null;
  /** Where the driver was asked for it. PyTorch makes all of its streams when the first is asked for. */
  stack?: StackId;
}

/** A sub-allocator above the driver. */
export interface PoolEvent {
  type: 'pool';
  id: PoolId;
  allocator: Allocator;
  name: string;
  /** Its memory is kept for the graphs captured in it, whatever is freed meanwhile. */
  graphPrivate: boolean;
}

/** PyTorch's allocator settings from now on, written as in `PYTORCH_CUDA_ALLOC_CONF`. */
export interface SettingsEvent {
  type: 'settings';
  conf: string;
  /** Set where they hold for one device only, as a memory fraction may. */
  device?: number;
}

/** Failed requests that a source only counts. They have no size and no moment. */
export interface OomCountEvent {
  type: 'oom-count';
  device: number;
  count: number;
}

/** The version of something that the process ran with, such as `PyTorch`. */
export interface VersionEvent {
  type: 'version';
  of: string;
  version: string;
}

/** Where a chain of Python references begins, or the last frame or closure that it passes through. */
export type HolderPlace = 'native' | 'local' | 'global' | 'closure' | 'traceback' | 'generator' | 'cycle';

/** One way in which a program keeps a block alive. */
export interface Holder {
  address: Address;
  place: HolderPlace;
  /** The path leads to a tensor whose autograd graph saved the block. */
  throughGraph: boolean;
  /** `trainer.cache['logits']`. In a cycle, or beneath native code, it begins with the name of a type. */
  path: string | null;
  /** The path to the function, exception or generator whose variable `path` begins with. */
  keeper: string | null;
  /** The elements of the tensor, which may be a view of less than the block. */
  tensorBytes: number | null;
  /** One frame without a line: the function whose variable `path` begins with, or for a closure `keeper`. */
  stack: StackId;
}

/** What a search of the program's objects found for some large live blocks. */
export interface HoldersEvent {
  type: 'holders';
  time: Time;
  device: number;
  holders: Holder[];
}

/** Live driver memory, by the package and file of the module that asked for it. */
export interface LibraryMemory {
  name: string;
  bytes: number;
}

/** The card as `nvidia-smi` shows it. */
export interface CardEvent {
  type: 'card';
  time: Time;
  device: number;
  /** What had just happened. A graph is measured on both sides of its instantiation. */
  occasion: 'growth' | 'context' | 'before-graph' | 'graph' | 'failure';
  usedBytes: number;
  /** Null where the driver's list does not tell which process is this one, as in some containers. */
  processBytes: number | null;
  otherProcesses: number;
  libraries: LibraryMemory[];
}

/** What a source can tell that it is unable to follow. */
export const BLIND_SPOTS = [
  'paused',
  'graph-contents',
  'outside-signal',
  'dependent-launch',
  'unread-call',
  'shared-with-process',
  'forgotten',
] as const;
export type BlindSpot = (typeof BLIND_SPOTS)[number];

/** Why a log is cut short that has no ending. */
export const KILLED = 'the process was killed, crashed or is still running';

export interface NoteEvent {
  type: 'note';
  /** All but `notice` mean that some hazards were not checked. */
  kind: 'cut-short' | 'opaque-pool' | 'not-checked' | 'notice';
  text: string;
  blindSpot?: BlindSpot;
  /** The call that it is about. A text is repeated for each distinct stack. */
  stack?: StackId;
}

/** Memory from the driver. It is a block of its own unless a pool claims it with `segment-add`. */
export interface AcquireEvent {
  type: 'acquire';
  time: Time;
  address: Address;
  size: number;
  device: number;
  registration: Registration;
  call: string;
  /** Set for stream-ordered allocations. */
  stream: StreamId | null;
  stack: StackId;
  /**
   * The framework that asked for it, when that framework is known to sub-allocate such memory
   * unseen (XLA's BFC pool, say). Left unclaimed, it is reported as an opaque pool.
   */
  opaqueOwner?: string;
  /** It was there before the trace began. */
  preexisting?: boolean;
  /** It leads to memory that is counted elsewhere: another process's, or what a multicast object stands for. */
  borrowed?: boolean;
  /** It only fills the driver's stream-ordered pool, and is freed at once: no block, and in no level. */
  preallocation?: boolean;
  /** Equal for all mappings of one physical allocation, which takes its memory once. */
  physical?: number;
}

/** A CUDA array takes memory, but has no address. */
export interface ArrayCreateEvent {
  type: 'array-create';
  time: Time;
  array: number;
  /** That of its elements. The driver's padding is unknown. */
  size: number;
  device: number;
  stack: StackId;
}

export interface ArrayDestroyEvent {
  type: 'array-destroy';
  time: Time;
  array: number;
  stack: StackId;
}

/** Memory becomes reachable from another process (`export`), or is another process's (`import`, after its `acquire`). */
export interface ShareEvent {
  type: 'share';
  time: Time;
  direction: 'export' | 'import';
  address: Address;
  size: number;
  device: number;
  /** Equal in every process that shares these bytes; null where the handle does not tell. */
  key: string | null;
  /** Where `address` lies in what the key names. */
  offset: number;
  stack: StackId;
  sequence?: Sequence;
}

/** Other processes may record an event and wait for it from now on. */
export interface ShareEventEvent {
  type: 'share-event';
  time: Time;
  direction: ShareEvent['direction'];
  event: number;
  /** Equal in every process that shares it. */
  key: string | null;
  sequence?: Sequence;
}

/** The family of a release call, which has to suit the memory's registration. */
export type ReleaseMethod = 'free' | 'free-async' | 'free-host' | 'unregister' | 'unmap' | 'ipc-close';

/** An attempt to give memory back to the driver. */
export interface ReleaseEvent {
  type: 'release';
  time: Time;
  address: Address;
  /** Set for `unmap`, which may span several mappings. */
  size: number | null;
  method: ReleaseMethod;
  call: string;
  /** The driver's error name when the call failed. */
  error: string | null;
  /** The calling thread's current context. */
  context: number;
  /** Set for `free-async`. */
  stream: StreamId | null;
  stack: StackId;
  sequence?: Sequence;
}

/** A pool reserves a range to carve blocks from. */
export interface SegmentAddEvent {
  type: 'segment-add';
  time: Time;
  address: Address;
  size: number;
  device: number;
  pool: PoolId;
  stream: StreamId | null;
  /** `virtual` marks PyTorch's expandable segments. Null takes it from the `acquire` beneath. */
  registration: Registration | null;
  stack: StackId;
  preexisting?: boolean;
}

/** A pool gives up a range: a segment, or any part of its expandable ones. */
export interface SegmentRemoveEvent {
  type: 'segment-remove';
  time: Time;
  address: Address;
  size: number;
  device: number;
  stack: StackId;
}

/** A pool hands out a block. At least one of the two sizes is known. */
export interface AllocEvent {
  type: 'alloc';
  time: Time;
  /** Null where the source lists live objects without addresses; those are never freed. */
  address: Address | null;
  requestedSize: number | null;
  /** After rounding. When null it is derived for PyTorch's allocator, else taken as requested. */
  size: number | null;
  device: number;
  pool: PoolId;
  stream: StreamId | null;
  stack: StackId;
  /** Only for a source without segments; otherwise a block has its segment's. */
  registration?: Registration;
  /** The operator or tensor that the source names. */
  label?: string;
  preexisting?: boolean;
}

/** The program says more about a live block. */
export interface LabelEvent {
  type: 'label';
  address: Address;
  device: number;
  label: string;
}

/** The owner lets go of a block. */
export interface FreeEvent {
  type: 'free';
  time: Time;
  address: Address;
  device: number;
  /** False when a `reusable` event follows. */
  reusable: boolean;
  stack: StackId;
  /** It was freed before the trace began, and still waits. */
  preexisting?: boolean;
}

/** A freed block may be handed out again. */
export interface ReusableEvent {
  type: 'reusable';
  time: Time;
  address: Address;
  device: number;
}

/** The program told the pool that another stream uses a block (`record_stream`). */
export interface RecordStreamEvent {
  type: 'record-stream';
  time: Time;
  address: Address;
  device: number;
  stream: StreamId;
  stack: StackId;
  /** An edit added it, so no wait of the pool's follows: the stream is taken to be done with the block once it is freed. */
  assumed?: boolean;
}

/** Levels as the source reports them. A null leaves that level as it was. */
export interface TotalsEvent {
  type: 'totals';
  time: Time;
  device: number;
  requested: number | null;
  allocated: number | null;
  reserved: number | null;
  /** Allocations that no `alloc` event describes. */
  anonymousAllocations: number;
  /** The most that the allocator says it has had in use, which may have been before the trace. */
  allocatedEver?: number;
}

/** What a source that does not list every block says of the memory at a failure. A missing figure is unknown. */
export interface StatedMemory {
  liveBytes?: number;
  /** Reserved and free, outside private pools. */
  cachedBytes?: number;
  idleInPrivatePoolsBytes?: number;
  /** The most that the pool may reserve. Null where the source tells that no limit is set. */
  limitBytes?: number | null;
  /** All that this process has on the card, in the pool or not. */
  processBytes?: number;
  otherProcesses?: { pid: number; bytes: number }[];
  /** What a compiler laid out for the computation that failed, and its largest buffers at that plan's peak. */
  plannedBytes?: number;
  peakBuffers?: { bytes: number; shape: string | null; label: string | null; stack: StackId }[];
}

export interface OomEvent {
  type: 'oom';
  time: Time;
  device: number;
  size: number;
  /** What the card had free, where the source says. */
  deviceFreeBytes: number | null;
  /** Null for a failed driver call, which a pool may survive by flushing its cache. */
  pool: PoolId | null;
  stream: StreamId | null;
  stack: StackId;
  /** Without it, the blocks and segments tell. */
  stated?: StatedMemory;
}

/** A user annotation, an NVTX range or a profiler step, given once it has ended. */
export interface RangeEvent {
  type: 'range';
  start: Time;
  time: Time;
  name: string;
  thread: number | null;
}

/** An operator as a thread ran it, or a kernel or copy as a GPU did. It is only drawn, so it may come in any order. */
export interface ActivityEvent {
  type: 'activity';
  start: Time;
  time: Time;
  name: string;
  /** HOST for an operator. */
  device: number;
  /** The source's own number for the thread, or for the GPU's stream. */
  queue: number;
  /** When the host called for work that a GPU ran, where the source tells. */
  queuedAt: Time | null;
}

export interface WorkEvent extends Work, Watchable {
  type: 'work';
  time: Time;
  stream: StreamId;
  /** What the host had waited for when the call returned: nothing, the stream's earlier work, or this too. */
  hostWaits: 'nothing' | 'earlier-work' | 'completion';
  /** Further contexts whose legacy streams it serialises with, as a plain peer copy does. */
  peerContexts?: number[];
  sequence?: Sequence;
}

/**
 * Takes a snapshot of a stream, or of a whole context. A stream's host function and a value written
 * for `cuStreamWaitValue` are told the same way, under event ids of their own.
 */
export interface EventRecordEvent {
  type: 'event-record';
  time: Time;
  event: number;
  scope: SyncScope;
  stack: StackId;
  sequence?: Sequence;
}

export type SyncScope = { stream: StreamId } | { context: number };

export interface EventWaitEvent {
  type: 'event-wait';
  time: Time;
  /** Null when what it waits for is out of sight: an unmatched value, or in format 1 another process's event. */
  event: number | null;
  scope: SyncScope;
  stack: StackId;
  sequence?: Sequence;
  /** Names a wait for a value or a semaphore. Unlike an event, its signal may be queued after it. */
  gate?: number;
}

/** The latest record of `event` is the signal for a wait that was queued before it. */
export interface GateOpenEvent {
  type: 'gate-open';
  gate: number;
  event: number;
}

/** The host has learnt, by waiting or by a successful query, that work is complete. */
export interface HostSyncEvent {
  type: 'host-sync';
  time: Time;
  scope: SyncScope | { event: number };
  call: string;
  stack: StackId;
  sequence?: Sequence;
  /** How long the call blocked its thread. A query has none, nor has format 1. */
  waitedNs?: number;
}

/** The host read or wrote pinned memory that the source took to be in flight. */
export interface HostAccessEvent extends Pick<Access, 'address' | 'dense' | 'mode'> {
  type: 'host-access';
  time: Time;
  /** A page fault shows only the first byte. */
  size: number;
  /** It is known from an operator's schema, and was not seen to happen. */
  declared: boolean;
  /** The operator or system call; null for a plain load or store. */
  name: string | null;
  stack: StackId;
}

/** In a deep recording: the host may access these pinned bytes unseen, until the work queued on them so far is done. */
export interface HostUnwatchedEvent {
  type: 'host-unwatched';
  time: Time;
  address: Address;
  size: number;
  /** Whether that memory cannot be watched, or none in the process, or its watch was lifted. */
  gap: 'memory' | 'process' | 'lapse';
}

export interface DestroyEvent {
  type: 'destroy';
  time: Time;
  /** A context's last wait and the release of its memory are told before this. */
  what: 'stream' | 'event' | 'context' | 'graph-node' | 'graph-exec';
  id: number;
}

export type GraphNodeAction =
  | ({ does: 'work' } & Work)
  | { does: 'alloc'; address: Address; size: number; device: number; stack: StackId }
  | { does: 'free'; address: Address; stack: StackId }
  | { does: 'record' | 'wait'; event: number; stack: StackId };

/**
 * Describes a graph node at the moment it is captured, added or changed: its pointers belong to the
 * blocks that are live now. Captured calls are told only this way, since they do not execute.
 */
export interface GraphNodeEvent {
  type: 'graph-node';
  time: Time;
  node: number;
  action: GraphNodeAction;
}

/** Fixes what future launches of an executable graph do, at instantiation and after every update. */
export interface GraphExecEvent {
  type: 'graph-exec';
  time: Time;
  exec: number;
  /** In dependency order, child graphs flattened. `node` is null for an empty or disabled node. */
  steps: {
    node: number | null;
    after: number[];
    /** A programmatic edge leads to it; see `Work.startsEarly`. */
    startsEarly?: boolean;
  }[];
  /** Its owner checks every pointer before each launch, so they belong to the blocks that are live then. */
  rebindsAtLaunch?: boolean;
  /** It has host nodes, whose signals to the program are out of sight. */
  runsOnHost?: boolean;
  /** Each launch first frees what the last one allocated and left. */
  freesAtLaunch?: boolean;
}

/** Replaces one step of an executable graph, by its index in `steps`. */
export interface GraphStepEvent {
  type: 'graph-step';
  time: Time;
  exec: number;
  step: number;
  node: number | null;
}

export interface GraphLaunchEvent extends Watchable {
  type: 'graph-launch';
  time: Time;
  exec: number;
  stream: StreamId;
  stack: StackId;
  sequence?: Sequence;
}

/** A fault that another tool established: compute-sanitizer, or a trace of API calls. */
export interface SanitizerEvent {
  type: 'sanitizer-report';
  kind:
    | 'shared-memory-race'
    | 'free-in-flight'
    | 'use-before-alloc'
    | 'use-after-free'
    | 'release-mismatch'
    | 'out-of-bounds'
    | 'uninitialised-read';
  severity: 'error' | 'warning';
  count: number;
  address: Address | null;
  size: number | null;
  /** For an access out of bounds, the allocation that lies nearest. */
  nearest?: { address: Address; size: number };
  /** From a source that knows more than its kind's usual words say. */
  words?: { message: string; roles?: [string, string]; fix: string };
  earlier: { operation: string; stack: StackId };
  later: { operation: string; stack: StackId };
}

export type TraceEvent =
  | FrameEvent
  | StackEvent
  | SourceEvent
  | DeviceEvent
  | StreamEvent
  | PoolEvent
  | SettingsEvent
  | VersionEvent
  | OomCountEvent
  | HoldersEvent
  | CardEvent
  | JobEvent
  | ExitEvent
  | NoteEvent
  | AcquireEvent
  | ArrayCreateEvent
  | ArrayDestroyEvent
  | ShareEvent
  | ShareEventEvent
  | ReleaseEvent
  | SegmentAddEvent
  | SegmentRemoveEvent
  | AllocEvent
  | LabelEvent
  | FreeEvent
  | ReusableEvent
  | RecordStreamEvent
  | TotalsEvent
  | OomEvent
  | RangeEvent
  | ActivityEvent
  | WorkEvent
  | FootprintEvent
  | EventRecordEvent
  | EventWaitEvent
  | GateOpenEvent
  | HostSyncEvent
  | HostAccessEvent
  | HostUnwatchedEvent
  | DestroyEvent
  | GraphNodeEvent
  | GraphExecEvent
  | GraphStepEvent
  | GraphLaunchEvent
  | SanitizerEvent;

/** Takes the next event. The receiver may keep it, so a collector never reuses the object. */
export type Emit = (event: TraceEvent) => void;

/** Starts a process. A file may hold several, and their events may interleave. */
export type OpenProcess = (process: ProcessInfo) => Emit;
