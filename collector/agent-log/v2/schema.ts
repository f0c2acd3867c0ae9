// The records of log format 2. `npm run log-format` generates the agent's writer, the reader and the documentation's
// tables from this. Released tags, fields and values stay where they are; docs/log-format.md says how to add to them.

export interface Enumeration {
  /** Numbered from 0. */
  values: (string | null)[];
  /** What a reader takes a newer agent's value for. Without it such a value is damage. */
  otherwise?: string | null;
}

export const ENUMERATIONS = {
  Language: { values: ['python', 'native', 'device', 'operator'], otherwise: 'native' },
  Flavor: { values: ['legacy', 'per-thread', 'blocking', 'non-blocking', 'unknown'], otherwise: 'unknown' },
  Allocator: {
    values: ['pytorch', 'pytorch-pinned', 'cupy', 'cupy-pinned', 'nvtx', 'bfc', 'rmm', 'other', 'cubecl'],
    otherwise: 'other',
  },
  NoteKind: { values: ['cut-short', 'opaque-pool', 'not-checked', 'notice'], otherwise: 'not-checked' },
  BlindSpot: {
    values: [
      null,
      'paused',
      'graph-contents',
      'outside-signal',
      'dependent-launch',
      'unread-call',
      'shared-with-process',
    ],
    otherwise: null,
  },
  Registration: {
    values: [
      'device',
      'stream-ordered',
      'virtual',
      'managed',
      'host-allocated',
      'host-registered',
      'ipc',
      'graph-private',
    ],
    otherwise: 'unknown',
  },
  SegmentRegistration: { values: [null, 'virtual'], otherwise: null },
  ReleaseMethod: { values: ['free', 'free-async', 'free-host', 'unregister', 'unmap', 'ipc-close'] },
  ShareDirection: { values: ['export', 'import'] },
  HostWaits: { values: ['nothing', 'earlier-work', 'completion'] },
  WorkKind: { values: ['kernel', 'copy', 'memset', 'collective', 'host-function'], otherwise: 'kernel' },
  Mode: { values: ['unknown', 'read', 'write', 'read-write'] },
  Evidence: { values: ['exact', 'operator', 'parameter', 'struct-word'], otherwise: 'struct-word' },
  Remark: {
    values: [null, 'outside-operator', 'unexplained', 'generator-state', 'remapped', 'descriptor', 'table'],
    otherwise: 'unexplained',
  },
  WatchGap: { values: ['memory', 'process', 'lapse'], otherwise: 'lapse' },
  RunMode: { values: ['read', 'write', 'atomic'] },
  Destroyed: { values: ['stream', 'event', 'context', 'graph-node', 'graph-exec'] },
  EventAction: { values: ['record', 'wait'] },
  HolderPlace: {
    values: ['native', 'local', 'global', 'closure', 'traceback', 'generator', 'cycle'],
    otherwise: 'native',
  },
  CardOccasion: { values: ['growth', 'context', 'before-graph', 'graph', 'failure'], otherwise: 'growth' },
} satisfies Record<string, Enumeration>;

/** A `?` marks a type whose 0 stands for none. */
export type Primitive =
  | `${'id' | 'size' | 'text' | 'string' | 'stream' | 'pool'}${'' | '?'}`
  | 'flag'
  | 'request'
  | 'earlier'
  | 'device'
  | 'address'
  | 'key?'
  | 'frame'
  | 'stack'
  | 'scope'
  | 'queue'
  | 'rows'
  | 'peers'
  | 'launch'
  | 'sequence';

export type GroupName = 'access' | 'step' | 'run' | 'kernel' | 'body' | 'holder' | 'library';
export type FieldType = Primitive | keyof typeof ENUMERATIONS | GroupName;

export interface Field {
  type: FieldType;
  /** A count, then that many. */
  list?: true;
  /** It lies in the flags, and takes this many of their bits. A `flag` always takes one. */
  bits?: number;
  /** It is written only when it has a value, which a bit of the flags tells. */
  flagged?: true;
  /** The record may end before it. */
  trailing?: true;
  /** Without a value, the event lacks the property. */
  optional?: true;
  /** Its name in C++, where that differs. */
  member?: string;
}

export interface Layout {
  fields: Record<string, FieldType | Field>;
  /** The type that is read, where it is needed and is not the event of the record's name. */
  reads?: string;
}

export interface RecordLayout extends Layout {
  tag: number;
  /** It is written without a look at the clock. */
  untimed?: true;
  /** It is not an event as it stands. */
  raw?: true;
}

const OPTIONAL_FLAG: Field = { type: 'flag', optional: true };
const TRAILING_ID: Field = { type: 'id', trailing: true, optional: true };
const SEQUENCE: Field = { type: 'sequence', trailing: true, optional: true };

/** A group that is no list's item adds its fields to the record, and has to end it. */
export const GROUPS: Record<GroupName, Layout> = {
  access: {
    reads: 'Events.Access',
    fields: {
      address: 'address',
      mode: { type: 'Mode', bits: 2 },
      dense: 'flag',
      size: { type: 'size?', flagged: true },
      evidence: { type: 'Evidence', bits: 3 },
      rows: { type: 'rows', flagged: true, optional: true },
      remark: { type: 'Remark', bits: 4, optional: true },
    },
  },
  step: {
    reads: "Events.GraphExecEvent['steps'][number]",
    fields: { node: 'id?', after: { type: 'id', list: true }, startsEarly: OPTIONAL_FLAG },
  },
  run: {
    reads: 'Events.FootprintRun',
    fields: { address: 'address', size: 'size', mode: { type: 'RunMode', bits: 2 }, sparse: 'flag' },
  },
  kernel: {
    reads: 'Events.Footprint',
    fields: { step: 'id', complete: 'flag', runs: { type: 'run', list: true } },
  },
  holder: {
    reads: 'Events.Holder',
    fields: {
      address: 'address',
      place: { type: 'HolderPlace', bits: 4 },
      throughGraph: 'flag',
      path: 'string?',
      keeper: 'string?',
      tensorBytes: 'size?',
      stack: 'stack',
    },
  },
  library: { reads: 'Events.LibraryMemory', fields: { name: 'string', bytes: 'size' } },
  body: {
    fields: {
      kind: { type: 'WorkKind', bits: 4 },
      name: 'string',
      operator: { type: 'string?', member: 'operatorName' },
      stack: 'stack',
      forwardStack: 'stack',
      startsEarly: OPTIONAL_FLAG,
      unusedWords: { type: 'id', flagged: true, optional: true },
      accesses: { type: 'access', list: true },
    },
  },
};

const declaration = (tag: number, fields: Layout['fields']): RecordLayout => ({
  tag,
  untimed: true,
  raw: true,
  fields: { id: 'id', ...fields },
});

export const RECORDS: Record<string, RecordLayout> = {
  process: {
    tag: 1,
    untimed: true,
    raw: true,
    fields: { logName: 'text', host: 'text', command: 'text', machine: 'text', startsPaused: 'flag', deep: 'flag' },
  },
  string: declaration(2, { text: 'text' }),
  frame: {
    reads: 'Events.Frame & { id: number }',
    ...declaration(3, {
      file: 'string',
      line: 'id?',
      function: 'string',
      language: 'Language',
      className: { type: 'string?', trailing: true, optional: true },
    }),
  },
  'native-frame': declaration(4, { module: 'string', offset: 'size' }),
  stack: declaration(5, { caller: 'stack', frame: 'frame' }),
  device: {
    tag: 6,
    untimed: true,
    fields: {
      device: 'device',
      name: 'text?',
      totalBytes: 'size?',
      uuid: { type: 'text?', trailing: true, optional: true },
    },
  },
  stream: {
    reads: "Omit<Events.StreamEvent, 'type'>",
    ...declaration(7, {
      device: 'device',
      context: 'id',
      flavor: 'Flavor',
      handle: 'address',
      thread: 'id?',
      stack: 'stack',
      parentContext: TRAILING_ID,
    }),
  },
  pool: declaration(8, { allocator: 'Allocator', name: 'text', graphPrivate: 'flag' }),
  settings: { tag: 9, untimed: true, fields: { conf: 'text' } },
  note: {
    tag: 10,
    untimed: true,
    fields: {
      kind: 'NoteKind',
      text: 'string',
      blindSpot: { type: 'BlindSpot', optional: true },
      stack: { type: 'stack', optional: true },
    },
  },
  acquire: {
    tag: 11,
    fields: {
      address: 'address',
      size: 'size',
      device: 'device',
      registration: 'Registration',
      call: 'string',
      stream: 'stream?',
      stack: 'stack',
      opaqueOwner: { type: 'string', optional: true },
      preexisting: OPTIONAL_FLAG,
      borrowed: OPTIONAL_FLAG,
      preallocation: OPTIONAL_FLAG,
      physical: TRAILING_ID,
    },
  },
  release: {
    tag: 12,
    fields: {
      address: 'address',
      size: 'size?',
      method: 'ReleaseMethod',
      call: 'string',
      error: 'string?',
      context: 'id',
      stream: 'stream?',
      stack: 'stack',
      sequence: SEQUENCE,
    },
  },
  'segment-add': {
    tag: 13,
    fields: {
      address: 'address',
      size: 'size',
      device: 'device',
      pool: 'pool',
      stream: 'stream?',
      registration: 'SegmentRegistration',
      stack: 'stack',
      preexisting: OPTIONAL_FLAG,
    },
  },
  'segment-remove': { tag: 14, fields: { address: 'address', size: 'size', device: 'device', stack: 'stack' } },
  alloc: {
    tag: 15,
    fields: {
      address: 'address',
      requestedSize: 'size?',
      size: 'size?',
      device: 'device',
      pool: 'pool',
      stream: 'stream?',
      stack: 'stack',
      preexisting: OPTIONAL_FLAG,
    },
  },
  free: { tag: 16, fields: { address: 'address', device: 'device', reusable: 'flag', stack: 'stack' } },
  reusable: { tag: 17, fields: { address: 'address', device: 'device' } },
  'record-stream': { tag: 18, fields: { address: 'address', device: 'device', stream: 'stream', stack: 'stack' } },
  oom: {
    tag: 19,
    fields: {
      device: 'device',
      size: 'request',
      deviceFreeBytes: 'size?',
      pool: 'pool?',
      stream: 'stream?',
      stack: 'stack',
    },
  },
  range: { tag: 20, fields: { start: 'earlier', name: 'text', thread: 'id?' } },
  work: {
    tag: 21,
    fields: {
      launch: 'launch',
      stream: 'stream',
      hostWaits: { type: 'HostWaits', bits: 2 },
      peerContexts: { type: 'peers', flagged: true, optional: true },
      sequence: { type: 'sequence', flagged: true, optional: true },
      watched: OPTIONAL_FLAG,
      body: 'body',
    },
  },
  'event-record': { tag: 22, fields: { event: 'id', scope: 'queue', stack: 'stack', sequence: SEQUENCE } },
  'event-wait': {
    tag: 23,
    fields: { event: 'id?', scope: 'queue', stack: 'stack', sequence: SEQUENCE, gate: TRAILING_ID },
  },
  'host-sync': {
    tag: 24,
    fields: {
      scope: 'scope',
      call: 'string',
      stack: 'stack',
      sequence: SEQUENCE,
      waitedNs: { type: 'size', trailing: true, optional: true },
    },
  },
  destroy: { tag: 25, fields: { what: 'Destroyed', id: 'id' } },
  'work-node': {
    tag: 26,
    raw: true,
    reads: 'Events.Work & { time: number; node: number }',
    fields: { node: 'id', body: 'body' },
  },
  'graph-exec': {
    tag: 27,
    fields: {
      exec: 'id',
      rebindsAtLaunch: OPTIONAL_FLAG,
      runsOnHost: OPTIONAL_FLAG,
      freesAtLaunch: OPTIONAL_FLAG,
      steps: { type: 'step', list: true },
    },
  },
  'graph-step': { tag: 28, fields: { exec: 'id', step: 'id', node: 'id?' } },
  'graph-launch': {
    tag: 29,
    fields: {
      launch: 'launch',
      exec: 'id',
      stream: 'stream',
      stack: 'stack',
      watched: OPTIONAL_FLAG,
      sequence: SEQUENCE,
    },
  },
  'alloc-node': {
    tag: 30,
    raw: true,
    fields: { node: 'id', address: 'address', size: 'size', device: 'device', stack: 'stack' },
  },
  'free-node': { tag: 31, raw: true, fields: { node: 'id', address: 'address', stack: 'stack' } },
  'event-node': { tag: 32, raw: true, fields: { node: 'id', does: 'EventAction', event: 'id', stack: 'stack' } },
  share: {
    tag: 33,
    fields: {
      direction: 'ShareDirection',
      address: 'address',
      size: 'size',
      device: 'device',
      key: 'key?',
      offset: 'size',
      stack: 'stack',
      sequence: SEQUENCE,
    },
  },
  footprint: { tag: 34, fields: { launch: 'size', kernels: { type: 'kernel', list: true } } },
  'host-access': {
    tag: 35,
    fields: {
      address: 'address',
      size: 'size',
      mode: { type: 'Mode', bits: 2 },
      dense: 'flag',
      declared: 'flag',
      name: 'string?',
      stack: 'stack',
    },
  },
  'host-unwatched': { tag: 36, fields: { address: 'address', size: 'size', gap: 'WatchGap' } },
  'share-event': {
    tag: 37,
    fields: { direction: 'ShareDirection', event: 'id', key: 'key?', sequence: SEQUENCE },
  },
  version: { tag: 38, untimed: true, fields: { of: 'text', version: 'text' } },
  holders: { tag: 39, fields: { device: 'device', holders: { type: 'holder', list: true } } },
  card: {
    tag: 40,
    fields: {
      device: 'device',
      occasion: 'CardOccasion',
      usedBytes: 'size',
      processBytes: 'size?',
      otherProcesses: 'id',
      libraries: { type: 'library', list: true },
    },
  },
  job: { tag: 41, untimed: true, fields: { worldSize: 'id' } },
  exit: { tag: 42, fields: { status: 'id' } },
  'gate-open': { tag: 43, untimed: true, fields: { gate: 'id', event: 'id' } },
  'array-create': { tag: 44, fields: { array: 'id', size: 'size', device: 'device', stack: 'stack' } },
  'array-destroy': { tag: 45, fields: { array: 'id', stack: 'stack' } },
  'device-settings': { tag: 46, untimed: true, raw: true, fields: { conf: 'text', device: 'device' } },
};
