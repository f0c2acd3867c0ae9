// The dump that TensorFlow's and XLA's BFC allocator logs when it runs out of memory, amid any other output.
import { type Address, type Emit, NO_STACK, type OpenProcess, type StatedMemory } from '../../../analysis/events.ts';
import { sumOf } from '../../../analysis/sum.ts';
import { formatBytes, plural } from '../../../analysis/units.ts';
import type { Format, Input } from '../../format.ts';
import { NothingRecorded } from '../../input-error.ts';
import { StackTable } from '../../tables/stack-table.ts';
import { processInfo } from '../process-info.ts';
import { readByWriter } from '../syntax/lines.ts';
import type { Writer } from '../syntax/writers.ts';
import { xlaAllocator } from '../xla-allocator.ts';
import { byAddress, bytesInUse, type Dump, DUMP_LINE, DumpReader } from './dumps.ts';

export const bfcLogFormat: Format = {
  id: 'bfc-log',
  name: 'BFC out-of-memory log',
  recognises: () => false,
  marker:
    /(?:[Rr]an out of memory|Out of memory while) trying to allocate \d|Failed to allocate request for \d|OOM when allocating tensor with shape ?\[\d|BFCAllocator dump for \w|\b(?:InUse|Chunk) at \w+ (?:next \d+ )?of size \d/,
  read,
};

const MIXED =
  'The lines of several dumps alternate, so their chunks are left out. ' +
  'Give each process its own log, or label its lines, as srun --label does.';

async function read(input: Input, open: OpenProcess): Promise<void> {
  const readers = await readByWriter(input, DUMP_LINE, () => new DumpReader());
  const processes = [...readers]
    .map(([writer, reader]) => ({ writer, dumps: reader.finish() }))
    .filter(({ dumps }) => dumps.length > 0);
  if (processes.length === 0) {
    throw new NothingRecorded(input.path, 'the log holds no failed allocation and no dump of chunks');
  }
  for (const { writer, dumps } of processes) emitProcess(input, open, writer, dumps);
}

function emitProcess(input: Input, open: OpenProcess, writer: Writer, dumps: Dump[]): void {
  const pools = [...Map.groupBy(dumps, ({ allocator }) => allocator ?? 'GPU_0_bfc')].map(([name, own], index) => {
    const dump = own.findLast(({ chunks, mixed }) => chunks.length > 0 && !mixed) ?? own.at(-1)!;
    return { name, pool: index + 1, own, dump: dump.mixed ? { ...dump, chunks: [], statistics: new Map() } : dump };
  });
  const listed = pools.some(({ dump }) => dump.chunks.length > 0);
  const hasLines = pools.some(({ dump }) =>
    Boolean(dump.stack?.length || dump.plan?.buffers.some(({ frame }) => frame)),
  );
  const sees = { addresses: listed, allocatedSizes: listed, reservedSizes: listed, stacks: hasLines };
  const emit = open(processInfo(input, bfcLogFormat.id, { sees }, writer));
  for (const { name, dump, pool } of pools) emitChunks(emit, name, dump, pool);
  const stacks = new StackTable();
  for (const { name, dump, own, pool } of pools) {
    emitTotals(emit, name, dump, highestUse(own));
    emitFailure(emit, name, dump, pool, stacks);
  }
  if (dumps.some(({ mixed }) => mixed)) emit({ type: 'note', kind: 'cut-short', text: MIXED });
  else if (dumps.length > pools.length) {
    const text = `The log holds ${dumps.length} failures; each allocator's last dump is shown.`;
    emit({ type: 'note', kind: 'notice', text });
  }
}

function highestUse(dumps: Dump[]): number {
  return dumps.reduce(
    (most, { chunks, statistics, mixed }) =>
      Math.max(most, statistics.get('MaxInUse') ?? 0, statistics.get('InUse') ?? 0, mixed ? 0 : bytesInUse(chunks)),
    0,
  );
}

function emitChunks(emit: Emit, name: string, { chunks }: Dump, pool: number): void {
  const { device, registration, allocator } = xlaAllocator(name);
  emit({ type: 'pool', id: pool, allocator: chunks.length > 0 ? 'bfc' : allocator, name, graphPrivate: false });
  const regions: { address: Address; size: number }[] = [];
  for (const { address, size, startsRegion } of byAddress(chunks)) {
    const last = regions.at(-1);
    if (last && !startsRegion && last.address + BigInt(last.size) === address) last.size += size;
    else regions.push({ address, size });
  }
  const common = { time: 0, device, pool, stream: null, stack: NO_STACK, registration, preexisting: true };
  for (const region of regions) emit({ type: 'segment-add', ...region, ...common });
  for (const { address, size, inUse, label } of chunks) {
    if (inUse) emit({ type: 'alloc', address, size, requestedSize: null, label, ...common });
  }
}

const poolBytes = ({ statistics }: Dump) =>
  statistics.get('Total bytes in pool') ?? statistics.get('total_region_allocated_bytes_');

function emitTotals(emit: Emit, name: string, dump: Dump, peak: number): void {
  const { chunks, statistics, unreadChunks, mixed } = dump;
  const { device } = xlaAllocator(name);
  const notice = (text: string) => emit({ type: 'note', kind: 'notice', text });
  const listed = bytesInUse(chunks);
  const inUse = statistics.get('InUse');
  const totals = { time: 0, device, requested: null, allocated: null, reserved: null, anonymousAllocations: 0 };
  if (unreadChunks > 0) {
    const text = `The dump of ${name} has ${plural(unreadChunks, 'chunk line')} that could not be read.`;
    emit({ type: 'note', kind: 'cut-short', text });
  }
  if (inUse === undefined && !mixed && chunks.length + unreadChunks + dump.regionBytes === 0) {
    notice(`The log lists no chunks of ${name}, so what was in use is unknown.`);
  } else if (inUse === undefined && !mixed) {
    const text = `The dump of ${name} lacks its closing statistics, so chunks may be missing.`;
    emit({ type: 'note', kind: 'cut-short', text });
  } else if (inUse !== undefined && inUse > listed) {
    emit({ type: 'totals', ...totals, allocated: inUse, reserved: poolBytes(dump) ?? null });
    notice(
      `The log lists chunks for only ${formatBytes(listed)} of the ${formatBytes(inUse)} that ${name} had in use.`,
    );
  }
  const limit = statistics.get('Limit');
  if (limit) notice(`${name} was limited to ${formatBytes(limit)}.`);
  if (peak > (inUse ?? listed)) {
    emit({ type: 'totals', ...totals, allocatedEver: peak });
    if (!mixed) notice(`Before this dump, ${name} had up to ${formatBytes(peak)} in use.`);
  }
}

function emitFailure(emit: Emit, name: string, dump: Dump, pool: number, stacks: StackTable): void {
  const { failedBytes: size, plan, statistics } = dump;
  if (size === null) return;
  const peakBuffers = plan?.buffers.flatMap(({ bytes, shape, label, frame }) =>
    bytes === undefined ? [] : { bytes, shape, label, stack: stacks.stackId(frame ? [frame] : []) },
  );
  const stack = stacks.stackId(dump.stack ?? []);
  stacks.declare(emit);
  const limitBytes = statistics.get('Limit') || undefined;
  const stated = { ...levelsOf(dump), limitBytes, plannedBytes: plan?.totalBytes, peakBuffers };
  const { device } = xlaAllocator(name);
  emit({ type: 'oom', time: 0, device, size, deviceFreeBytes: null, pool, stream: null, stack, stated });
}

/** The chunks are added up only if the regions or the statistics show that none is missing. */
function levelsOf(dump: Dump): StatedMemory {
  const { chunks, statistics, regionBytes, unreadChunks } = dump;
  const listed = sumOf(chunks, ({ size }) => size);
  const inUse = statistics.get('InUse');
  const agrees = (inUse ?? bytesInUse(chunks)) === bytesInUse(chunks);
  const whole =
    listed > 0 && unreadChunks === 0 && agrees && (regionBytes > 0 ? regionBytes === listed : inUse !== undefined);
  const liveBytes = whole ? bytesInUse(chunks) : inUse;
  const reserved = poolBytes(dump) ?? (whole ? listed : undefined);
  if (liveBytes === undefined || reserved === undefined) return { liveBytes };
  return { liveBytes, cachedBytes: Math.max(0, reserved - liveBytes) };
}
