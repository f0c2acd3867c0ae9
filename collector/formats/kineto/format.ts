// What torch.profiler's export_chrome_trace writes, on CUDA and ROCm.
import { type Emit, HOST, NO_STACK, type OpenProcess } from '../../../analysis/events.ts';
import type { Format, Input } from '../../format.ts';
import { InputError } from '../../input-error.ts';
import { clipName } from '../../tables/stack-table.ts';
import { type LoggedActivity, MemoryLog } from '../memory-log.ts';
import { processInfo } from '../process-info.ts';
import { asJson, type ChromeTrace, isChromeTrace, readChromeTrace } from '../syntax/chrome-trace.ts';
import { asAddress, asSize, asUnixNs, microsecondsToNs } from '../syntax/numbers.ts';
import { GpuWork } from './gpu-work.ts';
import { KinetoProcess } from './process.ts';

const MEMORY_EVENT = /\[(?:memory|OutOfMemory)\]/;

export const kinetoFormat: Format = {
  id: 'kineto',
  name: 'PyTorch profiler trace',
  recognises: isChromeTrace,
  // Other profilers leave a Chrome trace without memory events beside their own file.
  incidental: ({ head }) => !/"(?:schemaVersion|deviceProperties|cpu_op|\[memory\])"/.test(head.toString('latin1')),
  fileNames: /\.pt\.trace\.json(?:\.tmp)?$/,
  replayShare: 0.2,
  read,
};

async function read(input: Input, open: OpenProcess): Promise<void> {
  const processes = new Map<unknown, KinetoProcess>();
  const processOf = (pid: unknown) => {
    const key = typeof pid === 'string' && /^\d+$/.test(pid) ? Number(pid) : pid;
    if (!processes.has(key)) processes.set(key, new KinetoProcess());
    return processes.get(key)!;
  };
  const work = new GpuWork<KinetoProcess>();
  const trace = await readChromeTrace(input, MEMORY_EVENT, (event, offset) => {
    const { name, ts, dur } = event;
    const timed = typeof ts === 'number' && Math.abs(ts) < 2 ** 63;
    if (name === '[memory]' || name === '[OutOfMemory]') {
      if (timed && processOf(event.pid).addMemoryEvent(event, ts)) return;
      throw new InputError(input.path, `a ${name} event has no valid time, size or device`, offset);
    }
    if (event.ph === 'X' && timed && typeof name === 'string' && typeof dur === 'number' && dur >= 0) {
      const process = () => processOf(event.pid);
      if (!work.addSpan(event, name, ts, ts + dur, process)) process().addSpan(event, name, ts, ts + dur);
    }
  });
  const recorded = [...processes].filter(([, process]) => process.calls.length > 0);
  if (recorded.length === 0) {
    throw trace.nothingRecorded('a Chrome trace without memory events; in PyTorch, profile with profile_memory=True');
  }
  for (const [pid, process] of recorded) {
    await replay(input, open, trace, asSize(pid), process, work.of(process, recorded.length === 1));
  }
}

async function replay(
  input: Input,
  open: OpenProcess,
  trace: ChromeTrace,
  pid: number | null,
  process: KinetoProcess,
  work: LoggedActivity[],
) {
  const { calls, ranges, stacks } = process;
  const { header } = trace;
  const addresses = calls.some(({ address }) => address !== null);
  if (addresses) process.assignStacks();
  const log = new MemoryLog(
    calls,
    ranges,
    { nanosecondsPerTick: 1000, levelIs: ['allocated'] },
    process.operators.concat(work),
  );
  const emit = open(
    processInfo(input, kinetoFormat.id, {
      pid,
      rank: asSize(asJson(header.distributedInfo).rank),
      host: typeof header.host_name === 'string' ? clipName(header.host_name) : null,
      originUnixNs: asUnixNs((asAddress(header.baseTimeNanoseconds) ?? 0n) + microsecondsToNs(log.origin)),
      levels: 'reported',
      sees: {
        clock: true,
        addresses,
        lifetimes: addresses,
        allocatedSizes: true,
        reservedSizes: calls.some(({ reserved }) => reserved !== null),
        stacks: calls.some(({ stack }) => stack !== NO_STACK),
      },
    }),
  );
  const worldSize = asSize(asJson(header.distributedInfo).world_size);
  if (worldSize) emit({ type: 'job', worldSize });
  if (addresses) stacks.declare(emit);
  declareDevices(emit, new Set(calls.map(({ by }) => by.device)), header.deviceProperties);
  for (const note of trace.notes) emit({ ...note });
  if (calls.every(({ level }) => level === null)) {
    const text = 'This profiler gives no totals, so levels count only the change since profiling began.';
    emit({ type: 'note', kind: 'notice', text });
  }
  await log.replay(input, emit);
}

function declareDevices(emit: Emit, devices: Set<number>, properties: unknown): void {
  const described = Array.isArray(properties) ? properties.map(asJson) : [];
  for (const device of devices) {
    if (device === HOST) continue;
    const { name, totalGlobalMem } = described.find(({ id }) => id === device) ?? {};
    emit({
      type: 'device',
      device,
      name: typeof name === 'string' ? clipName(name) : null,
      totalBytes: asSize(totalGlobalMem),
    });
  }
}
