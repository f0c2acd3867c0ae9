// The CSV of rocprofv3 --memory-allocation-trace.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type Address, HOST, NO_STACK, type OpenProcess } from '../../analysis/events.ts';
import type { Format, Input } from '../format.ts';
import { NothingRecorded } from '../input-error.ts';
import { InputFile } from '../input-file.ts';
import { PACKED_SUFFIXES, unpackedName } from '../packing/index.ts';
import { clipName } from '../tables/stack-table.ts';
import { AllocatorTable, type MemoryCall, MemoryLog } from './memory-log.ts';
import { processInfo } from './process-info.ts';
import type { Row } from './syntax/csv-row.ts';
import type { Layout, Table } from './syntax/csv-tables.ts';
import { hasColumns, readTables } from './syntax/csv.ts';
import { deviceNumber } from './syntax/numbers.ts';

const LAYOUT: Layout = {
  columns: ['Operation', 'Agent_Id', 'Allocation_Size', 'Address', 'Start_Timestamp', 'End_Timestamp'],
  // A time that has lost a digit lies before its start.
  isWhole: (row, column) => column === 'End_Timestamp' && row.bigint(column) >= row.bigint('Start_Timestamp'),
};
const AGENT_LAYOUT: Layout = { columns: ['Logical_Node_Id', 'Agent_Type'] };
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
  const tables = await readTables(input, LAYOUT, () => new CallReader(agents));
  const recorded = tables.filter(({ reader }) => reader.calls.some(({ allocation }) => allocation));
  if (recorded.length === 0) throw new NothingRecorded(input.path, 'a rocprofv3 trace without allocations');
  for (const table of recorded) await replay(input, open, agents, table);
}

class CallReader {
  readonly calls: Call[] = [];
  /** An agent's kind was unknown. */
  guessed = false;
  private readonly agents: Agents;
  private firstNs: bigint | undefined;

  constructor(agents: Agents) {
    this.agents = agents;
  }

  add(row: Row): void {
    const [, virtual, verb] = /(VMEM_)?(ALLOCATE|FREE|NONE)$/.exec(row.text('Operation').toUpperCase()) ?? [];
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

async function replay(input: Input, open: OpenProcess, agents: Agents, table: Table<CallReader>): Promise<void> {
  const { writer, reader, notes } = table;
  const calls = matchFrees(reader.calls);
  const pid = Number(/^(\d{1,9})_memory/.exec(basename(input.path))?.[1]) || writer.pid;
  const sees = { clock: true, addresses: true, lifetimes: true, requestedSizes: true, allocatedSizes: true };
  const emit = open(processInfo(input, rocprofv3CsvFormat.id, { pid, levels: 'reported', sees }, writer));
  const used = new Set(calls.map(({ by }) => by.device));
  for (const { device, name } of agents.values()) {
    if (device !== HOST && used.has(device)) emit({ type: 'device', device, name, totalBytes: null });
  }
  for (const note of notes) emit(note);
  if (reader.guessed) {
    const text =
      'Without the agent_info.csv of this run beside it, each agent is shown as a device, though some may be CPUs.';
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

/** Agents are CPUs as well as GPUs; the run's agent_info.csv says which. GPUs are numbered in its order. */
async function readAgents(tracePath: string): Promise<Agents> {
  const agents: Agents = new Map();
  const name = unpackedName(basename(tracePath));
  const prefix = FILE_NAME.test(name) ? name.replace(FILE_NAME, '') : '';
  const path = PACKED_SUFFIXES.map((suffix) => join(dirname(tracePath), `${prefix}agent_info.csv${suffix}`)).find(
    existsSync,
  );
  if (path === undefined) return agents;
  let gpus = 0;
  const add = (row: Row) => {
    const device = row.text('Agent_Type').toUpperCase() === 'GPU' ? gpus++ : HOST;
    agents.set(row.integer('Logical_Node_Id'), {
      device,
      name: clipName(row.text('Product_Name') || row.text('Name')) || null,
    });
  };
  await readTables((await InputFile.open(path)).input(), AGENT_LAYOUT, () => ({ add }));
  return agents;
}
