// The SQLite export of an Nsight Systems report that was recorded with --cuda-memory-usage=true.
import {
  type Emit,
  HOST,
  type OpenProcess,
  type Registration,
  type ReleaseMethod,
  type StackId,
} from '../../../analysis/events.ts';
import type { Format, Input } from '../../format.ts';
import { InputError, NothingRecorded } from '../../input-error.ts';
import { StackTable } from '../../tables/stack-table.ts';
import { StreamTable } from '../../tables/stream-table.ts';
import { processInfo } from '../process-info.ts';
import { asAddress, asTime, isDevice } from '../syntax/numbers.ts';
import { type ApiCall, Context, integer, pidOf, processKey } from './context.ts';
import { isSqlite, type Row, SqliteFile } from '../syntax/sqlite-file.ts';

const EVENTS = 'CUDA_GPU_MEMORY_USAGE_EVENTS';
const REQUIRED = ['start', 'address', 'bytes', 'memoryOperationType'];
const OPTIONAL = ['globalPid', 'deviceId', 'memKind', 'correlationId', 'streamId', 'localMemoryPoolAddress'];
const ALLOCATION = 0n;
const DEALLOCATION = 1n;
/** By `memKind`: pageable, pinned, device, array, managed, device static, managed static. */
const KINDS: Registration[] = ['pageable', 'host-allocated', 'device', 'device', 'managed', 'device', 'managed'];
const ROWS_BETWEEN_PAUSES = 10_000;

export const nsightFormat: Format = {
  id: 'nsight-sqlite',
  name: 'Nsight Systems SQLite export',
  recognises: isSqlite,
  incidental: ({ head }) => !/StringIds|CUPTI_|CUDA_GPU_|TARGET_INFO_|META_DATA_|ENUM_/.test(head.toString('latin1')),
  fileNames: /\.sqlite$/,
  replayShare: 0.8,
  read: (input, open) => SqliteFile.use(input, (file) => read(input, open, file)),
};

async function read(input: Input, open: OpenProcess, file: SqliteFile): Promise<void> {
  const [counted] = file.has(EVENTS, ...REQUIRED) ? file.query(`SELECT count(*) AS total FROM ${EVENTS}`) : [];
  const total = Number(counted?.total ?? 0);
  if (total === 0) throw nothingIn(input.path, file);

  const context = new Context(file);
  const processes = new Map<bigint, NsightProcess>();
  const ranges = context.ranges();
  let range = ranges.next();
  const emitRangesBefore = (time: number) => {
    for (; !range.done && range.value[1].time < time; range = ranges.next())
      processes.get(range.value[0])?.emit(range.value[1]);
  };
  try {
    let done = 0;
    for (const row of file.rows(EVENTS, REQUIRED, OPTIONAL, 'ORDER BY start')) {
      const key = processKey(row.globalPid);
      if (!processes.has(key)) processes.set(key, new NsightProcess(input, open, context, key));
      emitRangesBefore(Number(row.start));
      processes.get(key)!.add(row);
      if (++done % ROWS_BETWEEN_PAUSES === 0) await input.replayed(Math.min(1, done / total));
    }
    emitRangesBefore(Infinity);
    for (const [key, work] of context.gpuWork()) processes.get(key)?.emit(work);
  } finally {
    ranges.return(undefined);
  }
}

function nothingIn(path: string, file: SqliteFile): InputError {
  const tables = file.tableNames();
  if (tables.includes(EVENTS) && !file.has(EVENTS, ...REQUIRED)) {
    return new InputError(path, `${EVENTS} lacks one of the columns ${REQUIRED.join(', ')}`);
  }
  if (!tables.some((name) => name === EVENTS || name === 'StringIds')) {
    return new InputError(path, 'an SQLite database, but not an Nsight Systems export', 0);
  }
  return new NothingRecorded(
    path,
    'an Nsight Systems export without memory events; profile with --cuda-memory-usage=true',
  );
}

class NsightProcess {
  readonly emit: Emit;
  private readonly path: string;
  private readonly context: Context;
  private readonly key: bigint;
  private readonly stacks = new StackTable();
  private readonly stackIds = new Map<unknown, StackId>();
  private readonly streams: StreamTable;
  private readonly devices = new Set([HOST]);

  constructor(input: Input, open: OpenProcess, context: Context, key: bigint) {
    const sizes = { requestedSizes: true, allocatedSizes: true };
    this.emit = open(
      processInfo(input, nsightFormat.id, {
        pid: pidOf(key) || null,
        command: context.command(key),
        originUnixNs: context.originUnixNs(),
        sees: { clock: true, addresses: true, lifetimes: true, ...sizes, stacks: context.hasStacks },
      }),
    );
    this.path = input.path;
    this.context = context;
    this.key = key;
    this.streams = new StreamTable(this.emit);
  }

  add(row: Row): void {
    const { emit } = this;
    const address = asAddress(row.address);
    const size = integer(row.bytes);
    const deviceId = integer(row.deviceId ?? 0n);
    const apiCall = this.context.call(this.key, row.correlationId);
    const call = apiCall?.name ?? '';
    const registration = registrationOf(row, call);
    const onHost = ['pageable', 'host-allocated', 'host-registered'].includes(registration);
    if (address === null || size === null || !(onHost || isDevice(deviceId))) {
      throw new InputError(this.path, `a row of ${EVENTS} has no valid address, size or device`);
    }
    const device = onHost ? HOST : deviceId!;
    if (!this.devices.has(device)) emit(this.context.device(this.key, device));
    this.devices.add(device);

    const stack = this.stackOf(apiCall);
    const streamId = registration === 'stream-ordered' ? asAddress(row.streamId) : null;
    const stream = streamId === null ? null : this.streams.id(device, streamId);
    const common = { time: asTime(Number(row.start)), address, stream, stack };
    if (row.memoryOperationType === ALLOCATION) {
      emit({ type: 'acquire', ...common, size, device, registration, call: call || 'allocation' });
    } else if (row.memoryOperationType === DEALLOCATION) {
      const method = RELEASES[registration] ?? 'free';
      emit({
        type: 'release',
        ...common,
        size: null,
        method,
        call: call || 'release',
        error: null,
        context: Math.max(device, 0),
      });
    }
  }

  private stackOf(call: ApiCall | undefined): StackId {
    let stack = this.stackIds.get(call?.callchain);
    if (stack === undefined) {
      this.stackIds.set(call?.callchain, (stack = this.stacks.stackId(this.context.frames(call))));
      this.stacks.declare(this.emit);
    }
    return stack;
  }
}

const RELEASES: Partial<Record<Registration, ReleaseMethod>> = {
  'stream-ordered': 'free-async',
  'host-allocated': 'free-host',
  'host-registered': 'unregister',
};

function registrationOf(row: Row, call: string): Registration {
  const kind = KINDS[integer(row.memKind) ?? -1] ?? 'unknown';
  if (kind === 'host-allocated' && /register/i.test(call)) return 'host-registered';
  return kind === 'device' && (row.localMemoryPoolAddress || call.includes('Async')) ? 'stream-ordered' : kind;
}
