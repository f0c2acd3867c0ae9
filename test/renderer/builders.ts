// Small values of the views' input types.
import { SEES_EVERYTHING } from '../../analysis/events.ts';
import type {
  BlockView,
  DeviceView,
  FindingSideView,
  FindingView,
  Lane,
  Overview,
  ProcessView,
  StackFrame,
} from '../../db/queries/trace-source.ts';

export const frame = (name: string, change: Partial<StackFrame> = {}): StackFrame => ({
  function: name,
  file: `/src/${name}.py`,
  line: 1,
  language: 'python',
  library: false,
  source: null,
  ...change,
});

export function processView(id: number, sees: Partial<ProcessView['sees']> = {}): ProcessView {
  return {
    id,
    name: `rank ${id}`,
    format: 'agent',
    formatName: 'Memlane recording',
    file: 'log',
    pid: null,
    rank: id,
    host: null,
    command: null,
    startsMidRun: false,
    allocatorSettings: null,
    versions: [],
    notes: [],
    rangeRows: 0,
    sees: { ...SEES_EVERYTHING, ...sees },
  };
}

export function deviceView(process: number, device: number, bytes: number): DeviceView {
  const peak = { bytes, time: 500 };
  return {
    process,
    device,
    name: null,
    totalBytes: null,
    allocations: 1,
    pooled: true,
    peaks: { requested: peak, allocated: peak, reserved: peak, pendingFree: null, outOfPool: null },
  };
}

export const lane = (id: number, process: number, change: Partial<Lane> = {}): Lane => ({
  id,
  process,
  device: 0,
  stream: id,
  name: `stream ${id}`,
  blocks: 5,
  operations: 5,
  heightBytes: 2 ** 30,
  ...change,
});

export const overview = (change: Partial<Overview> = {}): Overview => ({
  title: 'run',
  duration: 1e9,
  processes: [processView(0)],
  devices: [deviceView(0, 0, 100)],
  streams: [],
  pools: [],
  lanes: [lane(1, 0), lane(2, 0)],
  activityTracks: [],
  registrations: ['device'],
  ooms: [],
  notChecked: [],
  olderRules: null,
  omitted: [],
  growing: false,
  ...change,
});

export const block = (id: number, allocTime: number, freeTime: number | null): BlockView => ({
  id,
  allocTime,
  freeTime,
  reusableTime: freeTime,
  lane: 1,
  process: 0,
  device: 0,
  offset: 2 ** 20,
  size: 512,
  requestedSize: 512,
  address: '0x7f0000100000',
  registration: 'device',
  pool: 1,
  stack: 1,
  stream: 1,
  label: null,
  preexisting: false,
  deferred: false,
  site: null,
});

export const side = (streamId: number | null, time: number | null, held: BlockView | null): FindingSideView => ({
  process: null,
  operation: 'aten::mul',
  kernel: null,
  role: 'reads it',
  stream: streamId === null ? 'host' : `stream ${streamId}`,
  streamId,
  time,
  stack: [],
  forwardStack: [],
  site: null,
  excerpt: null,
  block: held,
});

export const finding = (change: Partial<FindingView> = {}): FindingView => ({
  id: 1,
  kind: 'unsafe-reuse',
  severity: 'error',
  count: 1,
  message: 'Reused early.',
  fix: 'Wait.',
  edit: null,
  device: 0,
  size: 512,
  address: '0x7f0000100000',
  processes: [0],
  confirmation: null,
  waits: [],
  earlier: side(2, 1000, block(1, 100, 1200)),
  later: side(1, 2000, block(2, 1500, null)),
  ...change,
});
