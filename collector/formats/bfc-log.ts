// The dump that TensorFlow's and XLA's BFC allocator logs when it runs out of memory, amid any other output.
import { type Address, type Emit, NO_STACK, type OpenProcess } from '../../analysis/events.ts';
import { formatBytes } from '../../analysis/units.ts';
import type { Format, Input } from '../format.ts';
import { NothingRecorded } from '../input-error.ts';
import { processInfo } from './process-info.ts';
import { forEachLine } from './syntax/lines.ts';
import { xlaAllocator } from './xla-allocator.ts';

const FAILURE =
  /(?:Allocator \(([\w:.-]{1,80})\) r|R)an out of memory trying to allocate ([\d.]{1,20})\s?([KMGT]?)i?B(?:\s+\(rounded to (\d{1,15})\))?/;
const HEADING = /BFCAllocator dump for ([\w:.-]{1,80})/;
const CHUNK = /\b(InUse|Chunk|Free)\s+at (?:0x)?([\da-fA-F]{1,16}) of size (\d{1,15})\b(?: by op (\S+))?/;
const STATISTIC = /\b(InUse|MaxInUse|Limit|Total bytes in pool|total_region_allocated_bytes_):\s+(\d{1,15})\b/;
/** A request that the caller can do without. */
const SURVIVED = /this is not a failure/;

export const bfcLogFormat: Format = {
  id: 'bfc-log',
  name: 'BFC out-of-memory log',
  recognises: () => false,
  marker: /[Rr]an out of memory trying to allocate \d|BFCAllocator dump for \w|\b(?:InUse|Chunk) at \w+ of size \d/,
  incidental: () => true,
  read,
};

interface Chunk {
  address: Address;
  size: number;
  inUse: boolean;
  startsRegion: boolean;
  label: string | undefined;
}

interface Dump {
  allocator: string | null;
  failedBytes: number | null;
  chunks: Chunk[];
  statistics: Map<string, number>;
}

async function readDumps(input: Input): Promise<Dump[]> {
  const dumps: Dump[] = [];
  const begin = () => dumps[dumps.push({ allocator: null, failedBytes: null, chunks: [], statistics: new Map() }) - 1]!;
  const current = () => dumps.at(-1) ?? begin();
  const unfilled = () => (current().chunks.length > 0 ? begin() : current());
  let startsRegion = false;
  await forEachLine(input, (line) => {
    let match: RegExpExecArray | null;
    if ((match = CHUNK.exec(line))) {
      const [, state, address, size, operation] = match;
      const label = operation === 'UNKNOWN' ? undefined : operation;
      current().chunks.push({
        address: BigInt(`0x${address}`),
        size: Number(size),
        inUse: state !== 'Free',
        startsRegion,
        label,
      });
      startsRegion = false;
    } else if ((match = FAILURE.exec(line)) && !SURVIVED.test(line)) {
      const [, allocator, amount, prefix, rounded] = match;
      // The oldest logs name no allocator, and tell of the failure after the dump.
      const dump = allocator ? begin() : current();
      dump.allocator = allocator ?? dump.allocator;
      dump.failedBytes = Number(rounded ?? Math.round((Number(amount) || 0) * 1024 ** ' KMGT'.indexOf(prefix || ' ')));
    } else if ((match = HEADING.exec(line))) unfilled().allocator = match[1]!;
    else if ((match = STATISTIC.exec(line))) current().statistics.set(match[1]!, Number(match[2]));
    else if (line.includes('Bin (256):')) unfilled();
    else if (line.includes('Next region of size')) startsRegion = true;
  });
  return dumps.filter(({ chunks, failedBytes }) => chunks.length > 0 || failedBytes !== null);
}

async function read(input: Input, open: OpenProcess): Promise<void> {
  const dumps = await readDumps(input);
  if (dumps.length === 0)
    throw new NothingRecorded(input.path, 'the log holds no failed allocation and no dump of chunks');
  const latest = new Map<string, Dump>();
  for (const dump of dumps) {
    const name = dump.allocator ?? 'GPU_0_bfc';
    if (dump.chunks.length > 0 || !latest.get(name)?.chunks.length) latest.set(name, dump);
  }
  const listed = dumps.some(({ chunks }) => chunks.length > 0);
  const sees = { addresses: listed, allocatedSizes: listed, reservedSizes: listed };
  const emit = open(processInfo(input, bfcLogFormat.id, { sees }));
  const pools = [...latest].map(([name, dump], index) => ({ name, dump, pool: index + 1 }));
  for (const { name, dump, pool } of pools) emitChunks(emit, name, dump, pool);
  for (const { name, dump, pool } of pools) emitOutcome(emit, name, dump, pool);
  if (dumps.length > latest.size) {
    emit({
      type: 'note',
      kind: 'notice',
      text: `The log holds ${dumps.length} failures; each allocator's last dump is shown.`,
    });
  }
}

function emitChunks(emit: Emit, name: string, { chunks }: Dump, pool: number): void {
  const { device, registration } = xlaAllocator(name);
  emit({ type: 'pool', id: pool, allocator: 'bfc', name, graphPrivate: false });
  const regions: { address: Address; size: number }[] = [];
  for (const { address, size, startsRegion } of chunks.toSorted((a, b) => Number(a.address - b.address))) {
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

function emitOutcome(emit: Emit, name: string, { chunks, statistics, failedBytes }: Dump, pool: number): void {
  const { device } = xlaAllocator(name);
  const notice = (text: string) => emit({ type: 'note', kind: 'notice', text });
  const listed = chunks.reduce((sum, { size, inUse }) => sum + (inUse ? size : 0), 0);
  const inUse = statistics.get('InUse');
  if (inUse === undefined) {
    emit({
      type: 'note',
      kind: 'cut-short',
      text: `The dump of ${name} lacks its closing statistics, so chunks may be missing.`,
    });
  } else if (inUse > listed) {
    const reserved = statistics.get('Total bytes in pool') ?? statistics.get('total_region_allocated_bytes_') ?? null;
    emit({ type: 'totals', time: 0, device, requested: null, allocated: inUse, reserved, anonymousAllocations: 0 });
    notice(
      `The log lists chunks for only ${formatBytes(listed)} of the ${formatBytes(inUse)} that ${name} had in use.`,
    );
  }
  const [peak, limit] = [statistics.get('MaxInUse'), statistics.get('Limit')];
  if (limit) notice(`${name} was limited to ${formatBytes(limit)}.`);
  if (peak && peak > (inUse ?? listed)) notice(`Before this dump, ${name} had up to ${formatBytes(peak)} in use.`);
  if (failedBytes !== null) {
    emit({
      type: 'oom',
      time: 0,
      device,
      size: failedBytes,
      deviceFreeBytes: null,
      pool,
      stream: null,
      stack: NO_STACK,
    });
  }
}
