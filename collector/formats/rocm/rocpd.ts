// rocpd, the SQLite database that rocprofv3 writes by default.
import { type Access, type Emit, HOST, NO_STACK, type OpenProcess, type Time } from '../../../analysis/events.ts';
import { formatBytes } from '../../../analysis/units.ts';
import type { Format, Input } from '../../format.ts';
import { InputError, NothingRecorded } from '../../input-error.ts';
import { LIMITS } from '../../limits.ts';
import { StreamTable } from '../../tables/stream-table.ts';
import { processInfo } from '../process-info.ts';
import { asTime } from '../syntax/numbers.ts';
import { isSqlite, type Row, SqliteFile } from '../syntax/sqlite-file.ts';
import { type HipCall, hipCalls } from './hip-calls.ts';
import { RocpdMemory, type Step } from './rocpd-memory.ts';
import { integer, PROCESS_TABLE, type Region, RocpdTables, type Span, text, type WorkRow } from './rocpd-tables.ts';

/** The variables of the rank and the world size. The innermost launcher comes first. */
const LAUNCHERS = [
  ['RANK', 'WORLD_SIZE'],
  ['OMPI_COMM_WORLD_RANK', 'OMPI_COMM_WORLD_SIZE'],
  ['MV2_COMM_WORLD_RANK', 'MV2_COMM_WORLD_SIZE'],
  ['PMIX_RANK', 'SLURM_STEP_NUM_TASKS'],
  ['PMI_RANK', 'PMI_SIZE'],
  ['SLURM_PROCID', 'SLURM_STEP_NUM_TASKS'],
];
const STEPS_BETWEEN_PAUSES = 10_000;

export const rocpdFormat: Format = {
  id: 'rocpd',
  name: 'rocpd database',
  recognises: (input) => isSqlite(input) && /CREATE TABLE[^(]{0,40}rocpd_/.test(input.head.toString('latin1')),
  fileNames: /_results\.db$/,
  replayShare: 0.9,
  read: (input, open) => SqliteFile.use(input, (file) => read(input, open, file)),
};

interface Process {
  info: Row;
  host: string | null;
  memory: RocpdMemory;
  calls: HipCall[];
  work: WorkRow[];
  ranges: Region[];
}

async function read(input: Input, open: OpenProcess, file: SqliteFile): Promise<void> {
  const captures = file.tableNames().filter((name) => name.startsWith(PROCESS_TABLE));
  if (captures.length === 0) {
    throw new InputError(input.path, `a rocpd database without ${PROCESS_TABLE}: only schemas 3 and 4 are read`);
  }
  let [seen, opened] = [0, 0];
  for (const [index, name] of captures.entries()) {
    const tables = await RocpdTables.open(input, file, name.slice(PROCESS_TABLE.length));
    const processes = await processesIn(tables);
    seen += processes.length || 1;
    if (seen > LIMITS.processes) throw new InputError(input.path, `it has more than ${LIMITS.processes} processes`);
    for (const process of processes) {
      if (!process.memory.hasAllocations && process.calls.length + process.work.length === 0) continue;
      opened++;
      await replay(input, open, tables, process, (done) => (index + done) / captures.length);
    }
  }
  if (opened === 0) {
    throw new NothingRecorded(input.path, 'a rocpd database without allocations or work; profile with --runtime-trace');
  }
}

async function processesIn(tables: RocpdTables): Promise<Process[]> {
  const regions = await tables.regions();
  const work = await tables.work();
  const ranges = await readEvents(tables, regions, work);
  const byProcess = <Each extends Span>(spans: Each[]) => Map.groupBy(spans, ({ pid }) => pid);
  const [rowsOf, callsOf] = [byProcess(await tables.memory()), byProcess(await hipCalls(tables, regions))];
  const [workOf, rangesOf] = [byProcess(work), byProcess(ranges)];

  const hosts = new Map<unknown, string>();
  await tables.each('info_node', ['id'], ['hostname'], (row) => hosts.set(row.id, text(row.hostname)));
  const infos = new Map<unknown, Row>();
  await tables.each('info_process', ['id', 'pid'], ['nid', 'command', 'environment'], (row) => infos.set(row.id, row));
  return [...infos].map(([id, info]) => {
    const calls = callsOf.get(id) ?? [];
    const memory = new RocpdMemory(rowsOf.get(id) ?? [], calls);
    const host = hosts.get(info.nid) || null;
    return { info, host, memory, calls, work: workOf.get(id) ?? [], ranges: rangesOf.get(id) ?? [] };
  });
}

/** Dates work by the call that queued it, which shares its `stack_id`. Gives the ROCTx ranges. */
async function readEvents(tables: RocpdTables, regions: Region[], work: WorkRow[]): Promise<Region[]> {
  const correlations = new Map<unknown, unknown>();
  const messages = new Map<unknown, string>();
  await tables.each('event', ['id'], ['stack_id', 'extdata'], ({ id, stack_id, extdata }) => {
    if (stack_id) correlations.set(id, stack_id);
    const message = extdata === '{}' ? '' : text(objectIn(extdata).message);
    if (message) messages.set(id, message);
  });
  const calls = new Map(regions.map((region) => [correlations.get(region.event), region]));
  calls.delete(undefined);
  for (const row of work) {
    const call = calls.get(correlations.get(row.event));
    if (!call || messages.has(call.event) || call.start > row.start) continue;
    row.queuedAt = call.start;
    if (row.copy) row.name = call.name;
  }
  return regions.flatMap((region) =>
    messages.has(region.event) ? { ...region, name: messages.get(region.event)! } : [],
  );
}

/** A column of JSON only adds detail, so one that cannot be read is taken to be empty. */
function objectIn(json: unknown): Row {
  try {
    return Object(JSON.parse(String(json))) as Row;
  } catch {
    return {};
  }
}

function placeInJob({ environment }: Row): { rank: number | null; worldSize: number | null } {
  const variables = objectIn(environment);
  const numberIn = (name: string) => (/^\d{1,6}$/.test(text(variables[name])) ? Number(variables[name]) : null);
  const [rank = null, worldSize = null] =
    LAUNCHERS.map((names) => names.map(numberIn)).find(([rank]) => rank !== null) ?? [];
  return { rank, worldSize };
}

async function replay(
  input: Input,
  open: OpenProcess,
  tables: RocpdTables,
  { info, host, memory, calls, work, ranges }: Process,
  share: (done: number) => number,
): Promise<void> {
  const { hasAllocations: sized } = memory;
  const { rank, worldSize } = placeInJob(info);
  const emit = withDevices(
    tables,
    open(
      processInfo(input, rocpdFormat.id, {
        pid: integer(info.pid),
        rank,
        host,
        command: text(info.command) || null,
        sees: {
          clock: true,
          addresses: true,
          streams: work.length > 0,
          lifetimes: sized,
          requestedSizes: sized,
          allocatedSizes: sized,
        },
      }),
    ),
  );
  if (worldSize) emit({ type: 'job', worldSize });
  for (const text of notices(memory, calls)) emit({ type: 'note', kind: 'notice', text });

  const streams = new StreamTable(emit);
  const steps: Step[] = [
    ...memory.steps(emit),
    ...work.map((row) => ({ at: row.queuedAt ?? row.start, run: (time: Time) => queue(emit, streams, row, time) })),
    ...ranges.map(({ name, start, end, thread }) => ({
      at: end,
      run: (time: Time) =>
        emit({ type: 'range', start: asTime(time - (end - start)), time, name, thread: integer(thread) }),
    })),
  ].sort((a, b) => a.at - b.at);
  const origin = ranges.reduce((first, { start }) => Math.min(first, start), steps[0]?.at ?? 0);
  for (const [index, step] of steps.entries()) {
    step.run(asTime(step.at - origin));
    if (index % STEPS_BETWEEN_PAUSES === 0) await input.replayed(share(index / steps.length));
  }
}

function* notices(memory: RocpdMemory, calls: HipCall[]): Generator<string> {
  if (!memory.hasAllocations) yield 'This capture has no allocations. Add --memory-allocation-trace for them.';
  if (calls.length === 0) {
    yield 'This capture has no HIP calls that allocate or free, so releases were not checked. Add --hip-runtime-trace for them.';
  } else if (calls.every(({ address, size }) => address === null && size === null)) {
    yield "This capture lacks the HIP calls' arguments, so registered memory is missing, and most releases were not checked.";
  }
  if (memory.hasVirtualMemory) {
    yield 'The capture gives no addresses for virtual memory, so its blocks are laid out from 0x8000000000000000.';
  }
  if (memory.largestScratch > 0) {
    yield `Kernels' scratch memory is not counted. Its largest allocation is ${formatBytes(memory.largestScratch)}.`;
  }
}

/** A machine's GPUs are all listed, so each is declared only once it is used. */
function withDevices({ agents }: RocpdTables, emit: Emit): Emit {
  const unused = new Map([...agents.values()].map(({ device, name }) => [device, name]));
  unused.delete(HOST);
  return (event) => {
    if ('device' in event && event.device !== undefined && unused.has(event.device)) {
      emit({ type: 'device', device: event.device, name: unused.get(event.device)!, totalBytes: null });
      unused.delete(event.device);
    }
    emit(event);
  };
}

function queue(emit: Emit, streams: StreamTable, row: WorkRow, time: Time): void {
  const { name, copy, device, stream, queuedAt } = row;
  if (device === null || device === HOST) return;
  const start = asTime(time + (row.start - (queuedAt ?? row.start)));
  const ran = {
    start,
    time: asTime(start + Math.max(row.end - row.start, 0)),
    queuedAt: queuedAt === undefined ? null : time,
  };
  emit({ type: 'activity', name, device, queue: integer(stream) ?? 0, ...ran });
  const access = (address: bigint, mode: Access['mode']): Access[] =>
    address && copy?.size ? [{ address, size: copy.size, dense: true, mode, evidence: 'exact' }] : [];
  emit({
    type: 'work',
    time,
    stream: streams.id(device, stream),
    kind: copy ? 'copy' : 'kernel',
    name,
    operator: null,
    stack: NO_STACK,
    forwardStack: NO_STACK,
    accesses: copy ? [...access(copy.from, 'read'), ...access(copy.to, 'write')] : [],
    hostWaits: 'nothing',
  });
}
