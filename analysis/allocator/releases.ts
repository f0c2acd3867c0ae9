// Reads the recorded segments: which releases the program asked for, and what the others say about its limit.
import { sumOf } from '../sum.ts';
import { type DeviceHistory, firstIndex, type RecordedOom, type RecordedSegment } from './history.ts';
import type { MemoryLimit } from './predictions.ts';
import { roundSize, segmentSize, SMALL_REQUEST_LIMIT, SMALL_SEGMENT_SIZE } from './rounding.ts';
import { type AllocatorSettings, MiB } from './settings.ts';

/** The driver's own overhead can refuse a request that is slightly smaller than its free memory. */
const DRIVER_SLACK = 32 * MiB;

/** Memory that the recorded allocator obtained for one request. */
export interface Growth {
  address: number;
  size: number;
  reservedAfter: number;
}

export interface Release {
  time: number;
  pool: number;
  /** By a limit or by garbage collection, inside a request, as opposed to `empty_cache()`. */
  forced: boolean;
}

export interface RecordedCache {
  initialReserved: number;
  peakReserved: number;
  /** By the index of the block that caused it. */
  growths: Map<number, Growth>;
  releases: Release[];
  /** Null when the run met no limit, or when no single limit explains it. */
  limit: MemoryLimit | null;
}

interface Request {
  time: number;
  size: number;
  stream: number;
  stack: number;
  failure: RecordedOom | null;
}

/** All that happened to segments between one request and the next. */
interface Episode {
  request: Request | null;
  block: number;
  reservedBefore: number;
  reservedBeforeGrowth: number;
  reservedAfter: number;
  added: RecordedSegment[];
  removed: RecordedSegment[];
}

export function cardHadRoom(oom: Pick<RecordedOom, 'size' | 'deviceFreeBytes'>, settings: AllocatorSettings): boolean {
  return (oom.deviceFreeBytes ?? 0) > segmentSize(roundSize(oom.size, settings), settings) + DRIVER_SLACK;
}

/** `history` must hold only PyTorch's segments and failures. */
export function readRecordedCache(history: DeviceHistory, settings: AllocatorSettings): RecordedCache {
  const initial = sumOf(history.segments, (one) => (one.preexisting && !one.continued ? one.size : 0));
  const all = episodes(history, initial);
  const peakReserved = all.reduce((peak, episode) => Math.max(peak, episode.reservedAfter), initial);
  const growths = new Map<number, Growth>();
  const releases: Release[] = [];
  const squeezed: Episode[] = [];
  for (const episode of all) {
    const [first] = episode.added;
    if (first && episode.request && !episode.request.failure) {
      growths.set(episode.block, { address: first.address, size: first.size, reservedAfter: episode.reservedAfter });
    }
    const own = episode.removed.map((segment) => ({
      time: segment.removeTime,
      pool: segment.pool,
      forced: wasForced(segment, episode, history, settings, peakReserved),
    }));
    for (const release of own) releases.push(release);
    if (episode.request?.failure || (own.length > 0 && own.every((release) => release.forced))) squeezed.push(episode);
  }
  return {
    initialReserved: initial,
    peakReserved,
    growths,
    releases,
    limit: inferLimit(all, squeezed, history, settings, initial),
  };
}

function episodes({ blocks, segments, ooms }: DeviceHistory, initial: number): Episode[] {
  const changes = [
    ...segments.filter((one) => one.removeTime !== Infinity).map((segment) => ({ segment, adds: false })),
    ...segments.filter((one) => one.continued || !one.preexisting).map((segment) => ({ segment, adds: true })),
    ...ooms.map((oom) => ({ oom })),
  ]
    .map((change) => ({
      ...change,
      time: 'oom' in change ? change.oom.time : change.adds ? change.segment.addTime : change.segment.removeTime,
    }))
    .sort((a, b) => a.time - b.time);

  const all: Episode[] = [];
  let reserved = initial;
  for (const change of changes) {
    const block = firstIndex(blocks.count, (i) => i >= blocks.preexisting && blocks.allocTime[i]! >= change.time);
    const failure = ooms[firstIndex(ooms.length, (i) => ooms[i]!.time >= change.time)];
    let request: Request | null = null;
    if (failure && failure.time < (blocks.allocTime[block] ?? Infinity)) request = { ...failure, failure };
    else if (block < blocks.count) {
      const { allocTime, requested, stream, stack } = blocks;
      request = {
        time: allocTime[block]!,
        size: requested[block]!,
        stream: stream[block]!,
        stack: stack[block]!,
        failure: null,
      };
    }
    if (all.length === 0 || all.at(-1)!.request?.time !== request?.time) {
      const levels = { reservedBefore: reserved, reservedBeforeGrowth: reserved, reservedAfter: reserved };
      all.push({ request, block, ...levels, added: [], removed: [] });
    }
    if ('oom' in change) continue;
    const episode = all.at(-1)!;
    const { segment, adds } = change;
    reserved += adds ? segment.size : -segment.size;
    if (!adds) episode.removed.push(segment);
    else if (!segment.continued) episode.added.push(segment);
    if (episode.added.length === 0) episode.reservedBeforeGrowth = reserved;
    episode.reservedAfter = reserved;
  }
  return all;
}

/** A forced release happens inside a request, so it has that request's stack and ends in growth or failure. */
function wasForced(
  segment: RecordedSegment,
  { request, added, reservedBefore }: Episode,
  history: DeviceHistory,
  settings: AllocatorSettings,
  peakReserved: number,
): boolean {
  if (!request || (added.length === 0 && !request.failure)) return false;
  const frames = history.frames(segment.removeStack);
  if (frames.some((frame) => /empty_?cache/i.test(frame.function))) return false;
  const pythonPath = (stack: number) =>
    history
      .frames(stack)
      .flatMap((frame) => (frame.language === 'python' ? [`${frame.file}:${frame.line}`] : []))
      .join();
  if (pythonPath(segment.removeStack) !== pythonPath(request.stack)) return false;
  // Where frees have no stacks of their own, a flush repeats the segment's first stack, which proves nothing.
  if (frames.length > 0 && segment.removeStack !== segment.addStack) return true;
  const size = roundSize(request.size, settings);
  const sameClass = size <= SMALL_REQUEST_LIMIT === (segment.size === SMALL_SEGMENT_SIZE);
  const fits = segment.size >= size && segment.size < settings.maxSplitSize && !segment.expandable;
  if (fits && sameClass && segment.stream === request.stream) return false;
  return (
    request.failure !== null ||
    settings.garbageCollectionThreshold > 0 ||
    reservedBefore + segmentSize(size, settings) > peakReserved
  );
}

/** The limit lies above every growth that succeeded and below every one that was refused. */
function inferLimit(
  all: Episode[],
  squeezed: Episode[],
  history: DeviceHistory,
  settings: AllocatorSettings,
  initial: number,
): MemoryLimit | null {
  const { memoryFraction, garbageCollectionThreshold: threshold } = settings;
  const wanted = ({ request }: Episode) => segmentSize(roundSize(request!.size, settings), settings);
  const fullCard = squeezed.find(({ request }) => request!.failure && !cardHadRoom(request!.failure, settings));

  let from = initial;
  for (const episode of all) {
    if (!episode.request || episode.request.failure || episode.added.length === 0) continue;
    from = Math.max(from, fullCard ? episode.reservedAfter : episode.reservedBeforeGrowth + wanted(episode));
  }
  // A stated limit may have been set late, after the run had already been above it.
  const stated =
    memoryFraction !== null && memoryFraction < 1 ? Math.floor(memoryFraction * (history.totalBytes ?? 0)) : 0;
  if (stated > 0 && stated >= from) return { bytes: stated, kind: 'process', inferred: null };
  if (squeezed.length === 0) return null;
  let to = Infinity;
  for (const episode of squeezed) {
    const failed = episode.request!.failure !== null;
    const refused = (failed ? episode.reservedAfter : episode.reservedBefore) + wanted(episode);
    to = Math.min(to, Math.max(refused, threshold && !failed ? episode.reservedBefore / threshold : 0) - 1);
  }
  if (from > to) return null;
  const free = fullCard?.request!.failure!.deviceFreeBytes ?? null;
  const estimate = free === null ? (from + to) / 2 : fullCard!.reservedAfter + free;
  const nearlyAllOfCard = !threshold && history.totalBytes !== null && to > 0.95 * history.totalBytes;
  return {
    bytes: Math.floor(Math.min(Math.max(estimate, from), to)),
    kind: fullCard || nearlyAllOfCard ? 'card' : 'process',
    inferred: { from, to: Math.floor(to) },
  };
}
