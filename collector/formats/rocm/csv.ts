// The CSV of rocprofv3 --memory-allocation-trace, and of rocpd convert.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type Address, HOST, NO_STACK, type OpenProcess } from '../../../analysis/events.ts';
import type { Format, Input } from '../../format.ts';
import { NothingRecorded } from '../../input-error.ts';
import { InputFile } from '../../input-file.ts';
import { LIMITS } from '../../limits.ts';
import { PACKED_SUFFIXES, unpackedName } from '../../packing/index.ts';
import { clipName } from '../../tables/stack-table.ts';
import { AllocatorTable, type MemoryCall, MemoryLog } from '../memory-log.ts';
import { processInfo } from '../process-info.ts';
import type { Row } from '../syntax/csv-row.ts';
import type { Layout, Table } from '../syntax/csv-tables.ts';
import { hasColumns, readTables } from '../syntax/csv.ts';
import { deviceNumber } from '../syntax/numbers.ts';
import { UNLABELLED } from '../syntax/writers.ts';

const LAYOUT: Layout = {
  columns: ['Operation', 'Agent_Id', 'Allocation_Size', 'Address', 'Start_Timestamp', 'End_Timestamp'],
  // A time that has lost a digit lies before its start.
  isWhole: (row, column) => column === 'End_Timestamp' && row.bigint(column) >= row.bigint('Start_Timestamp'),
};
const AGENT_LAYOUT: Layout = { columns: ['Logical_Node_Id', 'Agent_Type'] };
/** `rocpd convert` has no name for the reclaiming of scratch memory, and leaves that cell empty. */
const SCRATCH = /^$|SCRATCH|RECLAIM$/;
const FILE_NAME = /memory_allocation_trace\.csv$/;

export const rocprofv3CsvFormat: Format = {
  id: 'rocprofv3-csv',
  name: 'rocprofv3 allocation trace',
  recognises: (input) => hasColumns(input, LAYOUT),
  fileNames: FILE_NAME,
  companions: /agent_info\.csv$/,
  replayShare: 0.4,
  read,
};

/** By logical node id. */
type Agents = Map<number, { device: number; name: string | null }>;

interface Call {
  time: number;
  address: Address;
  /** The address is then a handle, not a place in memory. */
  virtual: boolean;
  /** Null for a free, which states neither. */
  allocation: { size: number; device: number } | null;
}

async function read(input: Input, open: OpenProcess): Promise<void> {
  const agents = await readAgents(input.path);
  const tables = await readTables(input, LAYOUT, () => new ProcessesReader(agents));
  const recorded = tables.flatMap((table) => table.reader.recorded().map((process) => ({ table, process })));
  if (recorded.length === 0) throw new NothingRecorded(input.path, 'a rocprofv3 trace without allocations');
  for (const { table, process } of recorded) await replay(input, open, table, process);
}

/** `rocpd convert` writes several processes into one table, each under its `Guid`. rocprofv3 has no such column. */
class ProcessesReader {
  readonly processes = new Map<string, CallReader>();
  private readonly agents: Map<string, Agents>;

  constructor(agents: Map<string, Agents>) {
    this.agents = agents;
  }

  add(row: Row): void {
    const guid = row.text('Guid');
    let process = this.processes.get(guid);
    if (!process) {
      if (this.processes.size === LIMITS.processes) throw row.fault(`there are more than ${LIMITS.processes} Guids`);
      const agents = this.agents.get(guid) ?? this.agents.get('') ?? (new Map() as Agents);
      this.processes.set(guid, (process = new CallReader(guid, agents)));
    }
    process.add(row);
  }

  recorded(): CallReader[] {
    return [...this.processes.values()].filter(({ calls }) => calls.some(({ allocation }) => allocation));
  }
}

class CallReader {
  readonly guid: string;
  readonly agents: Agents;
  readonly calls: Call[] = [];
  /** An agent's kind was unknown. */
  guessed = false;
  scratchRows = 0;
  private firstNs: bigint | undefined;

  constructor(guid: string, agents: Agents) {
    this.guid = guid;
    this.agents = agents;
  }

  add(row: Row): void {
    const operation = row.text('Operation').toUpperCase();
    if (SCRATCH.test(operation)) return void this.scratchRows++;
    const [, virtual, verb] = /(VMEM_)?(ALLOCATE|FREE|NONE)$/.exec(operation) ?? [];
    if (verb === undefined) throw row.invalid('Operation', 'an allocation or a free');
    const address = row.address('Address');
    if (verb === 'NONE' || address === 0n) return;
    // Timed so that one thread's reuse of an address never precedes another's free.
    const ns = row.bigint(verb === 'FREE' ? 'Start_Timestamp' : 'End_Timestamp');
    const allocation = verb === 'FREE' ? null : { size: row.integer('Allocation_Size'), device: this.deviceOf(row) };
    this.calls.push({ time: Number(ns - (this.firstNs ??= ns)), address, virtual: virtual !== undefined, allocation });
  }

  private deviceOf(row: Row): number {
    const [, type, digits] = /^(agent|cpu|gpu)?\s*(\d+)$/i.exec(row.text('Agent_Id')) ?? [];
    if (digits === undefined) throw row.invalid('Agent_Id', 'an agent such as Agent 2');
    const number = deviceNumber(digits);
    if (/[cg]pu/i.test(type ?? '')) return /cpu/i.test(type!) ? HOST : number;
    this.guessed ||= !this.agents.has(number);
    return this.agents.get(number)?.device ?? number;
  }
}

async function replay(input: Input, open: OpenProcess, table: Table<ProcessesReader>, process: CallReader) {
  const calls = matchFrees(process.calls);
  const isAlone = table.reader.processes.size === 1;
  const writer = isAlone ? table.writer : { ...UNLABELLED, label: clipName(process.guid) };
  const pid = (isAlone && Number(/^(\d{1,9})_memory/.exec(basename(input.path))?.[1])) || writer.pid;
  const sees = { clock: true, addresses: true, lifetimes: true, requestedSizes: true, allocatedSizes: true };
  const emit = open(processInfo(input, rocprofv3CsvFormat.id, { pid, levels: 'reported', sees }, writer));
  const used = new Set(calls.map(({ by }) => by.device));
  for (const { device, name } of process.agents.values()) {
    if (device !== HOST && used.has(device)) emit({ type: 'device', device, name, totalBytes: null });
  }
  for (const note of table.notes) emit(note);
  if (process.guessed) {
    const text =
      'Without the agent_info.csv of this run beside it, each agent is shown as a device, though some may be CPUs.';
    emit({ type: 'note', kind: 'notice', text });
  }
  if (process.scratchRows > 0) {
    const text = `Kernels' scratch memory is not counted. Rows of it, or without an operation: ${process.scratchRows}.`;
    emit({ type: 'note', kind: 'notice', text });
  }
  await new MemoryLog(calls, [], { nanosecondsPerTick: 1, levelIs: ['requested', 'allocated'] }).replay(input, emit);
}

function matchFrees(rows: Call[]): MemoryCall[] {
  const allocators = new AllocatorTable();
  const live = new Map<string, MemoryCall>();
  const calls: MemoryCall[] = [];
  for (const { time, address, virtual, allocation } of rows.sort((a, b) => a.time - b.time)) {
    const key = `${virtual} ${address}`;
    const earlier = live.get(key);
    if (earlier) calls.push({ ...earlier, does: 'free', time });
    live.delete(key);
    if (!allocation) continue;
    const { size, device } = allocation;
    const registration = device === HOST ? 'host-allocated' : 'device';
    const by = allocators.get({ device, allocator: 'other', name: 'ROCm runtime', registration });
    const sizes = { size, requestedSize: size, level: null, reserved: null };
    const call: MemoryCall = { does: 'alloc', time, by, address: virtual ? null : address, ...sizes, stack: NO_STACK };
    live.set(key, call);
    calls.push(call);
  }
  return calls;
}

/** Agents are CPUs as well as GPUs; the run's agent_info.csv says which, for each `Guid`. GPUs are numbered in its order. */
async function readAgents(tracePath: string): Promise<Map<string, Agents>> {
  const byGuid = new Map<string, Agents>();
  const name = unpackedName(basename(tracePath));
  const prefix = FILE_NAME.test(name) ? name.replace(FILE_NAME, '') : '';
  const path = PACKED_SUFFIXES.map((suffix) => join(dirname(tracePath), `${prefix}agent_info.csv${suffix}`)).find(
    existsSync,
  );
  if (path === undefined) return byGuid;
  const gpus = new Map<string, number>();
  const add = (row: Row) => {
    const guid = row.text('Guid');
    const agents = byGuid.get(guid) ?? (new Map() as Agents);
    byGuid.set(guid, agents);
    const device = row.text('Agent_Type').toUpperCase() === 'GPU' ? (gpus.get(guid) ?? 0) : HOST;
    if (device !== HOST) gpus.set(guid, device + 1);
    agents.set(row.integer('Logical_Node_Id'), {
      device,
      name: clipName(row.text('Product_Name') || row.text('Name')) || null,
    });
  };
  await readTables((await InputFile.open(path)).input(), AGENT_LAYOUT, () => ({ add }));
  return byGuid;
}
