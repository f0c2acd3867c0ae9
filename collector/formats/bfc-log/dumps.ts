// Gathers the dumps in one process's lines.
import type { Address, Frame } from '../../../analysis/events.ts';
import { sumOf } from '../../../analysis/sum.ts';
import { TRACEBACK, Traceback } from '../syntax/traceback/traceback.ts';
import { xlaDevice } from '../xla-allocator.ts';
import { BufferPlan, PLAN_START } from './buffer-plan.ts';
import { ERROR_LINE, type FailedRequest, failedRequest } from './errors.ts';

const FAILURE =
  /(?:Allocator \(([\w:.-]{1,80})\) r|R)an out of memory trying to allocate ([\d.]{1,20})\s?([KMGT]?)i?B(?:\s+\(rounded to (\d{1,15})\))?/;
const HEADING = /BFCAllocator dump for ([\w:.-]{1,80})/;
const CHUNK =
  /\b(InUse|Chunk|Free)\s+at (?:0x)?([\da-fA-F]{1,16})(?: next \d{1,20})? of size (\d{1,15})\b(?: by op (\S+))?/;
const ANY_CHUNK = /\b(?:InUse|Chunk|Free)\s+at (?:0x)?[\da-fA-F]{6}/;
const REGION = /Next region of size(?: (\d{1,15})\b)?/;
const STATISTIC = /\b(InUse|MaxInUse|Limit|Total bytes in pool|total_region_allocated_bytes_):\s+(\d{1,15})\b/;
/** A request that the caller can do without. */
const SURVIVED = /this is not a failure/;
/** Abseil's prefix, which has the thread. Each GPU's allocator dumps on the thread that failed. */
const THREAD = /\b[IWEF]\d{4} [\d:.]{8,40} +(\d{1,20}) [\w.]+:\d+\]/;

/** How many dumps back a heading may find its failure: one for each GPU. */
const MAX_WAITING = 64;
/** The allocator rounds a request up to this. */
const ROUNDING = 256;

export const DUMP_LINE = new RegExp(
  [FAILURE, ERROR_LINE, HEADING, CHUNK, TRACEBACK].map(({ source }) => source).join('|'),
);

export interface Chunk {
  address: Address;
  size: number;
  inUse: boolean;
  startsRegion: boolean;
  label: string | undefined;
}

export interface Dump {
  allocator: string | null;
  failedBytes: number | null;
  chunks: Chunk[];
  /** Lines that begin as a chunk's do, in a wording that is not known. */
  unreadChunks: number;
  /** The sum of the regions that it announces. */
  regionBytes: number;
  statistics: Map<string, number>;
  plan?: BufferPlan;
  /** Of the exception that the failure raised. */
  stack?: Frame[];
  /** The lines of several dumps alternate, and nothing tells whose each is. */
  mixed: boolean;
}

export const bytesInUse = (chunks: Chunk[]) => sumOf(chunks, ({ size, inUse }) => (inUse ? size : 0));

export const byAddress = (chunks: Chunk[]) => chunks.toSorted((a, b) => Number(a.address - b.address));

const isEmpty = ({ chunks, statistics }: Dump) => chunks.length === 0 && statistics.size === 0;

function contradictsItself({ chunks, statistics }: Dump): boolean {
  const overlaps = byAddress(chunks).some(
    ({ address, size }, index, sorted) =>
      index + 1 < sorted.length && address + BigInt(size) > sorted[index + 1]!.address,
  );
  return overlaps || bytesInUse(chunks) > (statistics.get('InUse') ?? Infinity);
}

interface Thread {
  dumps: Dump[];
  current: Dump | undefined;
  startsRegion: boolean;
}

export class DumpReader {
  private readonly all: Dump[] = [];
  private readonly threads = new Map<string, Thread>();
  /** A message's further lines have no prefix. */
  private thread = this.threadOf('');
  private failed: Dump | undefined;
  private readonly traceback = new Traceback();
  private plan: { of: Dump; read: BufferPlan } | undefined;

  add(line: string, ended: boolean): void {
    const id = THREAD.exec(line)?.[1];
    if (id !== undefined) this.thread = this.threadOf(id);
    let match: RegExpExecArray | null;
    let request: FailedRequest | null;
    const mayBeCut = (found: RegExpExecArray) => !ended && found.index + found[0].length === line.length;
    if ((match = CHUNK.exec(line))) {
      if (!mayBeCut(match) || this.fillsRegions(Number(match[3]))) this.addChunk(match);
    } else if (ANY_CHUNK.test(line)) {
      if (ended) this.current().unreadChunks++;
    } else if ((match = FAILURE.exec(line)) && !SURVIVED.test(line)) this.addFailure(match);
    else if ((request = failedRequest(line))) this.addError(request);
    else if ((match = HEADING.exec(line))) this.addHeading(match[1]!);
    else if ((match = STATISTIC.exec(line))) {
      // A cut MaxInUse is lower than the whole one, and so claims nothing false.
      if (!mayBeCut(match) || match[1] === 'MaxInUse') this.addStatistic(match[1]!, Number(match[2]));
    } else if (line.includes('Bin (256):')) {
      if (this.current().chunks.length > 0) this.begin();
    } else if ((match = REGION.exec(line))) {
      this.thread.startsRegion = true;
      this.current().regionBytes += Number(match[1] ?? 0);
    } else this.addToPlan(line);
    this.traceback.add(line);
  }

  finish(): Dump[] {
    for (const { dumps } of this.threads.values()) {
      for (let index = dumps.length - 1; index >= 0; index--) {
        const dump = dumps[index]!;
        // The rest of an unfinished dump is what was mixed into the next.
        dump.mixed ||= contradictsItself(dump) || (!dump.statistics.has('InUse') && dumps[index + 1]?.mixed === true);
      }
    }
    return this.all.filter(({ chunks, failedBytes }) => chunks.length > 0 || failedBytes !== null);
  }

  /** A size that has lost digits would leave a gap. */
  private fillsRegions(size: number): boolean {
    const { chunks, regionBytes } = this.current();
    return size + sumOf(chunks, (chunk) => chunk.size) === regionBytes;
  }

  private addChunk([, state, address, size, operation]: RegExpExecArray): void {
    this.current().chunks.push({
      address: BigInt(`0x${address}`),
      size: Number(size),
      inUse: state !== 'Free',
      startsRegion: this.thread.startsRegion,
      label: operation === 'UNKNOWN' ? undefined : operation,
    });
    this.thread.startsRegion = false;
  }

  private addFailure([, allocator, amount, prefix, rounded]: RegExpExecArray): void {
    // The oldest logs name no allocator, and tell of the failure after the dump.
    const dump = allocator ? this.begin() : this.current();
    dump.allocator = allocator ?? dump.allocator;
    dump.failedBytes = Number(rounded ?? Math.round((Number(amount) || 0) * 1024 ** ' KMGT'.indexOf(prefix || ' ')));
    this.failed = dump;
  }

  /** An error comes on another thread than the allocator's, so only the size links the two. */
  private addError({ bytes, allocator }: FailedRequest): void {
    const isSame = ({ failedBytes, allocator: own }: Dump) =>
      failedBytes !== null &&
      (!own || !allocator || xlaDevice(own) === xlaDevice(allocator)) &&
      Math.abs(failedBytes - bytes) < Math.max(ROUNDING, bytes / 100);
    const { current } = this.thread;
    // A dump that was pasted without its first line still waits for its failure.
    this.failed =
      this.all.slice(-MAX_WAITING).findLast(isSame) ?? (current?.failedBytes === null ? current : this.begin());
    this.failed.failedBytes ??= bytes;
    this.failed.allocator ??= allocator;
    if (!this.failed.stack?.length) this.failed.stack = this.traceback.stack;
  }

  /** A plan is printed with the error and again with the exception, and either may be cut. */
  private addToPlan(line: string): void {
    if (this.failed && PLAN_START.test(line)) this.plan = { of: this.failed, read: new BufferPlan() };
    if (!this.plan) return;
    const { of, read } = this.plan;
    read.add(line);
    if (!of.plan || read.buffers.length > of.plan.buffers.length) of.plan = read;
  }

  private addHeading(allocator: string): void {
    const waiting = this.thread.dumps.slice(-MAX_WAITING).findLast((dump) => dump.allocator === allocator);
    this.thread.current = waiting && isEmpty(waiting) ? waiting : this.begin();
    this.thread.current.allocator = allocator;
  }

  private addStatistic(name: string, value: number): void {
    const dump = this.current();
    dump.mixed ||= name === 'InUse' && (dump.statistics.get(name) ?? value) !== value;
    dump.statistics.set(name, Math.max(value, dump.statistics.get(name) ?? 0));
  }

  private current(): Dump {
    return this.thread.current ?? this.begin();
  }

  private begin(): Dump {
    const dump: Dump = {
      allocator: null,
      failedBytes: null,
      chunks: [],
      unreadChunks: 0,
      regionBytes: 0,
      statistics: new Map(),
      mixed: false,
    };
    this.all.push(dump);
    this.thread.dumps.push(dump);
    return (this.thread.current = dump);
  }

  private threadOf(id: string): Thread {
    if (!this.threads.has(id)) this.threads.set(id, { dumps: [], current: undefined, startsRegion: false });
    return this.threads.get(id)!;
  }
}
