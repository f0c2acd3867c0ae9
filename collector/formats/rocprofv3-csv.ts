// The CSV of rocprofv3 --memory-allocation-trace.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type Address, HOST, NO_STACK, type OpenProcess } from '../../analysis/events.ts';
import type { Format, Input } from '../format.ts';
import { NothingRecorded } from '../input-error.ts';
import { InputFile } from '../input-file.ts';
import { clipName } from '../tables/stack-table.ts';
import { AllocatorTable, type MemoryCall, MemoryLog } from './memory-log.ts';
import { processInfo } from './process-info.ts';
import { forEachRow, hasColumns, type Row } from './syntax/csv.ts';

const COLUMNS = ['Operation', 'Agent_Id', 'Allocation_Size', 'Address', 'Start_Timestamp', 'End_Timestamp'];
const FILE_NAME = /memory_allocation_trace\.csv(?:\.gz)?$/;

export const rocprofv3CsvFormat: Format = {
  id: 'rocprofv3-csv',
  name: 'rocprofv3 allocation trace',
  recognises: (input) => hasColumns(input, COLUMNS),
  fileNames: FILE_NAME,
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
  const rows: Call[] = [];
  let firstNs: bigint | undefined;
  let guessed = false;
  const deviceOf = (row: Row) => {
    const [, type, digits] = /^(agent|cpu|gpu)?\s*(\d{1,3})$/i.exec(row.text('Agent_Id')) ?? [];
    if (digits === undefined) throw row.invalid('Agent_Id', 'an agent such as Agent 2');
    if (/[cg]pu/i.test(type ?? '')) return /cpu/i.test(type!) ? HOST : Number(digits);
    guessed ||= !agents.has(Number(digits));
    return agents.get(Number(digits))?.device ?? Number(digits);
  };
  const cutShort = await forEachRow(input, COLUMNS, (row) => {
    const [, virtual, verb] = /(VMEM_)?(ALLOCATE|FREE|NONE)$/.exec(row.text('Operation').toUpperCase()) ?? [];
    if (verb === undefined) throw row.invalid('Operation', 'an allocation or a free');
    const address = row.address('Address');
    if (verb === 'NONE' || address === 0n) return;
    // Timed so that one thread's reuse of an address never precedes another's free.
    const ns = row.bigint(verb === 'FREE' ? 'Start_Timestamp' : 'End_Timestamp');
    const allocation = verb === 'FREE' ? null : { size: row.integer('Allocation_Size'), device: deviceOf(row) };
    rows.push({ time: Number(ns - (firstNs ??= ns)), address, virtual: virtual !== undefined, allocation });
  });
  const calls = matchFrees(rows);
  if (calls.length === 0) throw new NothingRecorded(input.path, 'a rocprofv3 trace without allocations');

  const emit = open(
    processInfo(input, rocprofv3CsvFormat.id, {
      pid: Number(/^(\d{1,9})_memory/.exec(basename(input.path))?.[1]) || null,
      levels: 'reported',
      sees: { clock: true, addresses: true, lifetimes: true, requestedSizes: true, allocatedSizes: true },
    }),
  );
  const used = new Set(calls.map(({ by }) => by.device));
  for (const { device, name } of agents.values()) {
    if (device !== HOST && used.has(device)) emit({ type: 'device', device, name, totalBytes: null });
  }
  if (cutShort) emit({ type: 'note', kind: 'cut-short', text: cutShort });
  if (guessed) {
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
  const prefix = FILE_NAME.test(tracePath) ? basename(tracePath).replace(FILE_NAME, '') : '';
  const path = ['', '.gz']
    .map((ending) => join(dirname(tracePath), `${prefix}agent_info.csv${ending}`))
    .find(existsSync);
  if (path === undefined) return agents;
  let gpus = 0;
  await forEachRow((await InputFile.open(path)).input(), ['Logical_Node_Id', 'Agent_Type'], (row) => {
    const device = row.text('Agent_Type').toUpperCase() === 'GPU' ? gpus++ : HOST;
    agents.set(row.integer('Logical_Node_Id'), {
      device,
      name: clipName(row.text('Product_Name') || row.text('Name')) || null,
    });
  });
  return agents;
}
