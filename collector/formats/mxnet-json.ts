// MXNet's Chrome trace, whose counters follow the bytes requested on each device since profiling began.
import { HOST, NO_STACK, type OpenProcess } from '../../analysis/events.ts';
import type { Format, Input } from '../format.ts';
import { InputError } from '../input-error.ts';
import { AllocatorTable, type LoggedAllocator, type MemoryCall, MemoryLog } from './memory-log.ts';
import { processInfo } from './process-info.ts';
import { asJson, isChromeTrace, readChromeTrace } from './syntax/chrome-trace.ts';
import { asUnixNs, deviceNumber, isSize, microsecondsToNs } from './syntax/numbers.ts';

const COUNTER = /^Memory: (?:gpu\/(\d+)|cpu.{0,20})$/;

export const mxnetJsonFormat: Format = {
  id: 'mxnet-json',
  name: 'MXNet profiler trace',
  // It begins by naming a process after each device.
  recognises: (input) =>
    isChromeTrace(input) && /"name"\s*:\s*"(?:Memory: )?[cg]pu\/\d+"/.test(input.head.toString('latin1')),
  replayShare: 0.2,
  read,
};

async function read(input: Input, open: OpenProcess): Promise<void> {
  const allocators = new AllocatorTable();
  const calls: MemoryCall[] = [];
  const trace = await readChromeTrace(input, /"Memory: /, ({ name, ph, ts, args }, offset) => {
    const counter = ph === 'C' && typeof name === 'string' ? COUNTER.exec(name) : null;
    if (!counter) return;
    const value = asJson(args)[counter[0]];
    // The unsigned counter wraps when memory from before profiling is freed.
    const level = typeof value === 'number' && value >= 2 ** 63 ? 0 : value;
    if (!isSize(level) || typeof ts !== 'number' || !(Math.abs(ts) < 2 ** 63)) {
      throw new InputError(input.path, 'a memory counter has no valid time and value', offset);
    }
    const device = counter[1] === undefined ? HOST : deviceNumber(counter[1]);
    const registration = device !== HOST ? 'device' : counter[0].includes('pinned') ? 'host-allocated' : 'pageable';
    const by = allocators.get({
      device,
      allocator: 'other',
      name: counter[0].replace('Memory:', 'MXNet'),
      registration,
    });
    calls.push({
      does: 'level',
      time: ts,
      by,
      address: null,
      size: null,
      requestedSize: null,
      level,
      reserved: null,
      stack: NO_STACK,
    });
  });
  if (calls.length === 0)
    throw trace.nothingRecorded('an MXNet trace without memory counters; set profile_memory=True');

  const levels = new Map<LoggedAllocator, number>();
  for (const call of calls.sort((a, b) => a.time - b.time)) {
    const rise = call.level! - (levels.get(call.by) ?? 0);
    if (rise > 0) Object.assign(call, { does: 'alloc', size: rise });
    levels.set(call.by, call.level!);
  }
  const log = new MemoryLog(calls, [], { nanosecondsPerTick: 1000, levelIs: ['requested'] });
  const originUnixNs = asUnixNs(microsecondsToNs(log.origin));
  const sees = { clock: true, requestedSizes: true };
  const emit = open(processInfo(input, mxnetJsonFormat.id, { originUnixNs, levels: 'reported', sees }));
  for (const note of trace.notes) emit(note);
  emit({ type: 'note', kind: 'notice', text: 'MXNet counts only the memory allocated while profiling.' });
  await log.replay(input, emit);
}
