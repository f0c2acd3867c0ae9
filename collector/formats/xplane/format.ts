// What tf.profiler and jax.profiler write: one .xplane.pb for each host.
import { type Emit, HOST, NO_STACK, type OpenProcess } from '../../../analysis/events.ts';
import type { Format, Input } from '../../format.ts';
import { InputError, NothingRecorded } from '../../input-error.ts';
import { StackTable } from '../../tables/stack-table.ts';
import { type Activity, EnclosingSpans } from '../enclosing-spans.ts';
import { AllocatorTable, type LoggedActivity, type LoggedRange, type MemoryCall, MemoryLog } from '../memory-log.ts';
import { processInfo } from '../process-info.ts';
import { asAddress, asSize, asUnixNs } from '../syntax/numbers.ts';
import { ProtobufFile } from '../syntax/protobuf.ts';
import { xlaAllocator } from '../xla-allocator.ts';
import { type Line, type Plane, readEvent, readLine, readSpace, type Stats } from './schema.ts';

/** The first plane: its length, perhaps an id, then its name. */
const FIRST_PLANE =
  // eslint-disable-next-line no-control-regex
  /^\n[\x80-\xff]{0,9}.(?:\x08[\x80-\xff]{0,9}.)?\x12.(?:\/(?:host|device|custom):|Host |Task Env|#Chip)/s;
const MEMORY_EVENTS = new Map<string, MemoryCall['does']>([
  ['MemoryAllocation', 'alloc'],
  ['MemoryDeallocation', 'free'],
]);
const GPU_PLANE = /^\/device:GPU:(\d{1,3})$/;
/** A GPU's other lines repeat its streams' work, grouped by step or operator. */
const STREAM_LINE = /^Stream #(\d{1,9})\b/;
/** How the Python tracer names a call. */
const PYTHON_CALL = /^\$([^:]+):(\d+) (.+)/;

export const xplaneFormat: Format = {
  id: 'xplane',
  name: 'TensorFlow or JAX XPlane',
  recognises: ({ head }) => FIRST_PLANE.test(head.toString('latin1', 0, 64)),
  fileNames: /\.xplane\.pb$/,
  replayShare: 0.9,
  read,
};

const sizeIn = (stats: Stats, name: string) => asSize(Number(stats.get(name) ?? NaN));

function textIn(stats: Stats, name: string): string | null {
  const text = stats.get(name);
  return typeof text === 'string' && text !== '' && text !== '(null)' ? text : null;
}

async function read(input: Input, open: OpenProcess): Promise<void> {
  const proto = await ProtobufFile.load(input);
  const { planes, host } = readSpace(proto);
  const gathered = new Gatherer(proto);
  const withMemory = planes.filter(({ eventNames }) =>
    [...eventNames.values()].some((name) => MEMORY_EVENTS.has(name)),
  );
  // Two protobufs end to end read as one.
  if (new Set(withMemory.map(({ name }) => name)).size < withMemory.length) {
    throw new InputError(input.path, 'it holds several profiles end to end; keep each in its own file');
  }
  for (const plane of withMemory) {
    for (const line of plane.lines) {
      gathered.addLine(plane, readLine(proto, line));
      await input.replayed(0);
    }
  }
  const { calls, ranges, stacks, threads, baseNs } = gathered;
  if (calls.length === 0) {
    throw new NothingRecorded(input.path, 'an XPlane without memory events; profile with host_tracer_level 2 or more');
  }
  for (const thread of threads.values()) thread.assignStacks(stacks);

  const work = planes.flatMap((plane) => gpuWork(proto, plane, baseNs!));
  const log = new MemoryLog(calls, ranges, { nanosecondsPerTick: 1, levelIs: ['allocated'] }, work);
  const stats: Stats = new Map(planes.flatMap((plane) => [...plane.stats]));
  const originNs = baseNs! + BigInt(Math.round(log.origin));
  const addresses = calls.some(({ address }) => address !== null);
  const emit = open(
    processInfo(input, xplaneFormat.id, {
      pid: sizeIn(stats, 'process_id'),
      host,
      originUnixNs: asUnixNs(originNs) ?? asUnixNs(originNs + (asAddress(stats.get('profile_start_time')) ?? 0n)),
      levels: 'reported',
      sees: {
        clock: true,
        addresses,
        lifetimes: addresses,
        // Each call has one, but they add up to a level only if no memory escaped the profile.
        requestedSizes: addresses && !log.hasUnseenMemory && calls.every((call) => call.requestedSize !== null),
        allocatedSizes: true,
        stacks: !stacks.isEmpty,
      },
    }),
  );
  stacks.declare(emit);
  declareDevices(emit, new Set(calls.map(({ by }) => by.device)), planes);
  await log.replay(input, emit);
}

function gpuWork(proto: ProtobufFile, plane: Plane, baseNs: bigint): LoggedActivity[] {
  const device = GPU_PLANE.exec(plane.name)?.[1];
  if (device === undefined) return [];
  return plane.lines.flatMap((part) => {
    const line = readLine(proto, part);
    const stream = STREAM_LINE.exec(line.name)?.[1];
    if (stream === undefined) return [];
    return line.events.map((packed) => {
      const { name, offsetPs, durationPs } = readEvent(proto, plane, packed);
      const start = Number(line.startNs - baseNs) + offsetPs / 1000;
      return {
        name,
        start,
        time: start + durationPs / 1000,
        device: Number(device),
        queue: Number(stream),
        queuedAt: null,
      };
    });
  });
}

function declareDevices(emit: Emit, devices: Set<number>, planes: Plane[]): void {
  for (const device of devices) {
    if (device === HOST) continue;
    const stats: Stats =
      planes.find(({ name }) => /^\/device:[GT]PU:(\d+)$/.exec(name)?.[1] === `${device}`)?.stats ?? new Map();
    const name = textIn(stats, 'gpu_device_name') ?? textIn(stats, 'device_type_string');
    emit({ type: 'device', device, name, totalBytes: sizeIn(stats, 'memory_size') || null });
  }
}

/** Collects memory calls, steps and Python calls, with times in nanoseconds from `baseNs`. */
class Gatherer {
  readonly calls: MemoryCall[] = [];
  readonly ranges: LoggedRange[] = [];
  readonly stacks = new StackTable();
  readonly threads = new Map<bigint, EnclosingSpans>();
  baseNs: bigint | null = null;
  private readonly proto: ProtobufFile;
  private readonly allocators = new AllocatorTable();
  private readonly activities = new Map<string, Activity | null>();

  constructor(proto: ProtobufFile) {
    this.proto = proto;
  }

  addLine(plane: Plane, line: Line): void {
    if (line.events.length === 0) return;
    const lineStart = Number(line.startNs - (this.baseNs ??= line.startNs));
    const thread = this.threads.get(line.id) ?? new EnclosingSpans();
    this.threads.set(line.id, thread);
    for (const part of line.events) {
      const event = readEvent(this.proto, plane, part);
      const start = lineStart + event.offsetPs / 1000;
      const end = start + event.durationPs / 1000;
      const does = MEMORY_EVENTS.get(event.name);
      const { stats } = event;
      const activity = this.pythonCall(event.name);
      if (does) {
        const call = this.memoryCall(does, start, stats);
        this.calls.push(call);
        thread.calls.push(call);
      } else if (activity) thread.addSpan(start, end, activity);
      else if (stats.has('step_num')) {
        this.ranges.push({
          name: `${event.name} ${stats.get('step_num')}`,
          start,
          end,
          thread: asSize(Number(line.id)),
        });
      }
    }
  }

  private memoryCall(does: MemoryCall['does'], time: number, stats: Stats): MemoryCall {
    const index = sizeIn(stats, 'index_on_host') ?? sizeIn(stats, 'device_ordinal') ?? 0;
    return {
      does,
      time,
      by: this.allocators.get(xlaAllocator(textIn(stats, 'allocator_name') ?? `Device ${index} allocator`)),
      address: asAddress(stats.get('addr')),
      size: sizeIn(stats, 'allocation_bytes'),
      requestedSize: sizeIn(stats, 'requested_bytes'),
      level: sizeIn(stats, 'bytes_allocated'),
      reserved: null,
      levelEver: sizeIn(stats, 'peak_bytes_in_use') ?? undefined,
      stack: NO_STACK,
      label: textIn(stats, 'tf_op') ?? undefined,
    };
  }

  private pythonCall(name: string): Activity | null {
    let activity = this.activities.get(name);
    if (activity === undefined) {
      const [, file, line, func] = PYTHON_CALL.exec(name) ?? [];
      activity = file
        ? { frame: this.stacks.frameId({ file, line: Number(line), function: func!, language: 'python' }) }
        : null;
      this.activities.set(name, activity);
    }
    return activity;
  }
}
