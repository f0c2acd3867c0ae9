// Call sites whose memory grows with every step.
import { firstIndex } from '../allocator/history.ts';
import { sumOf } from '../sum.ts';
import type { Growth, LeakExplanation, Steps } from './answers.ts';
import { type CallSites, type Origin } from './call-sites.ts';
import { concludeGrowth } from './leak-conclusion.ts';
import { type Loop, median, MIN_STEPS } from './repetition.ts';

const LISTED_SITES = 10;
const EXAMINED_ORIGINS = 500;
/** Bounds origins times steps, and so memory. */
const EXAMINED_POINTS = 10_000_000;
const HISTORY_POINTS = 100;
/** Growth that starts late counts once it has gone on for this many steps. */
const LONG_GROWTH = 20;
/** A few batches of rising length are chance; this many rises in a row are not. */
const MIN_REGROWTHS = 6;
/** Growth below both of these is a few scalars. */
const NEGLIGIBLE = { bytesPerStep: 4 * 1024, bytes: 16 * 1024 * 1024 };

/** What an origin holds at each of a loop's boundaries. */
interface Series {
  origin: Origin;
  kind: Growth['kind'];
  blocks: Float64Array;
  bytes: Float64Array;
}

export function explainGrowth(sites: CallSites, loops: Loop[]): LeakExplanation {
  const leaks: Growth[] = [];
  const growingBuffers: Growth[] = [];
  for (const loop of loops) {
    const series = holdings(sites, loop);
    leaks.push(...bySite(sites, loop, series.filter(pilesUp)));
    leaks.push(...bySite(sites, loop, streamCaches(sites, loop).filter(keepsMakingStreams)));
    growingBuffers.push(...bySite(sites, loop, series.filter(regrows)));
  }
  const top = (list: Growth[]) => list.sort((a, b) => b.bytesPerStep - a.bytesPerStep).slice(0, LISTED_SITES);
  const matters = (leak: Growth) => leak.bytesPerStep >= NEGLIGIBLE.bytesPerStep || leak.bytes >= NEGLIGIBLE.bytes;
  const found = {
    steps: loops[0] ? stepsOf(loops[0]) : null,
    leaks: top(leaks.filter(matters)),
    negligible: top(leaks.filter((leak) => !matters(leak))),
    growingBuffers: top(growingBuffers),
  };
  return { ...concludeGrowth(found, sites.history), ...found };
}

function stepsOf({ count, foundBy, marker }: Loop): Steps {
  return { count, foundBy, marker };
}

/** The series of the origins that hold most at the loop's end. */
function holdings(sites: CallSites, { boundaries, foundBy }: Loop): Series[] {
  const { blocks, pools, ooms } = sites.history;
  const { count, allocTime, freeTime, size, pool } = blocks;
  const end = boundaries.at(-1)!;
  // An unannotated loop may be part of a larger step, so its growth counts only if the program never lets go of it.
  const lastRequest = ooms.find((oom) => oom.time > end)?.time ?? allocTime[count - 1] ?? 0;
  const horizon = foundBy === 'repetition' ? Math.max(end, lastRequest) : end;
  const eligible = (i: number) => {
    const { role } = sites.ofBlock(i);
    return (
      role !== 'optimizer' && (role !== 'weights' || foundBy !== 'repetition') && !pools.get(pool[i]!)?.graphPrivate
    );
  };

  const atEnd = new Float64Array(sites.origins.length);
  const kept = new Float64Array(sites.origins.length);
  const inPool = new Uint8Array(sites.origins.length);
  for (let i = 0; i < count && allocTime[i]! <= horizon; i++) {
    if (freeTime[i]! <= end || !eligible(i)) continue;
    if (sites.counts(i)) inPool[sites.originOf[i]!] = 1;
    if (allocTime[i]! <= end) atEnd[sites.originOf[i]!]! += size[i]!;
    if (freeTime[i]! > horizon) kept[sites.originOf[i]!]! += size[i]!;
  }
  const series = new Map(
    sites.origins
      .filter(({ index }) => atEnd[index]! > 0 && kept[index]! >= atEnd[index]! / 2)
      .sort((a, b) => atEnd[b.index]! - atEnd[a.index]!)
      .slice(0, Math.min(EXAMINED_ORIGINS, Math.ceil(EXAMINED_POINTS / boundaries.length)))
      .map((origin): [number, Series] => {
        const column = () => new Float64Array(boundaries.length);
        const kind = inPool[origin.index] ? 'blocks' : 'outside-pool';
        return [origin.index, { origin, kind, blocks: column(), bytes: column() }];
      }),
  );

  for (let i = 0, born = 0; i < count && allocTime[i]! <= end; i++) {
    while (boundaries[born]! < allocTime[i]!) born++;
    const own = freeTime[i]! > boundaries[born]! && series.get(sites.originOf[i]!);
    if (!own || !eligible(i)) continue;
    own.blocks[born]!++;
    own.bytes[born]! += size[i]!;
    const gone = firstIndex(boundaries.length, (k) => boundaries[k]! >= freeTime[i]!);
    if (gone === boundaries.length) continue;
    own.blocks[gone]!--;
    own.bytes[gone]! -= size[i]!;
  }
  return [...series.values()].map(accumulated);
}

/** For each origin, the streams that it was the first to allocate on, in `blocks`, and the idle segments that they keep. */
function streamCaches(sites: CallSites, { boundaries }: Loop): Series[] {
  const { blocks, segments, pools } = sites.history;
  const end = boundaries.at(-1)!;
  const isCached = (pool: number) => pools.get(pool)?.allocator === 'pytorch' && !pools.get(pool)!.graphPrivate;
  const kept = segments.filter(
    (one) => isCached(one.pool) && one.stream !== 0 && one.addTime <= end && one.removeTime > end,
  );
  const byStream = Map.groupBy(kept, (one) => one.stream);
  if (byStream.size < MIN_STEPS) return [];
  const streams = new Map<number, { first: number; liveBytes: number }>();
  for (let i = 0; i < blocks.count && blocks.allocTime[i]! <= end; i++) {
    if (!isCached(blocks.pool[i]!)) continue;
    if (!streams.has(blocks.stream[i]!)) streams.set(blocks.stream[i]!, { first: i, liveBytes: 0 });
    if (blocks.freeTime[i]! > end) streams.get(blocks.stream[i]!)!.liveBytes += blocks.size[i]!;
  }
  const series = new Map<string, Series>();
  for (const [stream, { first, liveBytes }] of streams) {
    const idleBytes = sumOf(byStream.get(stream) ?? [], (one) => one.size) - liveBytes;
    if (idleBytes <= liveBytes || first < blocks.preexisting) continue;
    const origin = sites.ofBlock(first);
    const column = () => new Float64Array(boundaries.length);
    if (!series.has(origin.key))
      series.set(origin.key, { origin, kind: 'stream-caches', blocks: column(), bytes: column() });
    const own = series.get(origin.key)!;
    const step = firstIndex(boundaries.length, (k) => boundaries[k]! >= blocks.allocTime[first]!);
    own.blocks[step]!++;
    own.bytes[step]! += idleBytes;
  }
  return [...series.values()].map(accumulated);
}

/** Turns the changes in each step into levels. */
function accumulated(series: Series): Series {
  for (const column of [series.blocks, series.bytes])
    for (let k = 1; k < column.length; k++) column[k]! += column[k - 1]!;
  return series;
}

/** PyTorch hands out 32 streams in turn, so the growth stops in a long run while the memory stays. */
const keepsMakingStreams = (series: Series) => pilesUp(series) || lastingRises(series.blocks).length >= LONG_GROWTH;

/** The boundaries at which a count rises and never falls back. */
function lastingRises(counts: Float64Array): number[] {
  const rises: number[] = [];
  for (let k = counts.length - 1, floor = Infinity; k > 0; k--) {
    floor = Math.min(floor, counts[k]!);
    if (counts[k - 1]! < floor) rises.push(k);
  }
  return rises.reverse();
}

/** Blocks accumulate again and again, up to the last step, and were never cleared on the way. */
function pilesUp({ blocks }: Series): boolean {
  const rises = lastingRises(blocks);
  if (rises.length < MIN_STEPS) return false;
  const [first, last, end] = [rises[0]!, rises.at(-1)!, blocks.length - 1];
  const longestPause = rises.reduce((most, rise, k) => Math.max(most, rise - (rises[k - 1] ?? rise)), 1);
  const growth = blocks[end]! - blocks[first - 1]!;
  let [highest, deepestFall] = [0, 0];
  for (const count of blocks) deepestFall = Math.max(deepestFall, (highest = Math.max(highest, count)) - count);
  const persistent = last - first + longestPause > end / 2 || rises.length >= LONG_GROWTH;
  return end - last < longestPause && persistent && deepestFall <= growth / 2;
}

/** The same few blocks, larger at every step. */
function regrows({ blocks, bytes }: Series): boolean {
  const end = bytes.length - 1;
  if (blocks[end]! > blocks[Math.min(2, end)]! || bytes[end]! < 1.5 * bytes[Math.min(2, end)]!) return false;
  // Rounding makes a slowly growing block pause, and an unsplit remainder can make it dip.
  const rises = lastingRises(bytes).length;
  return rises >= MIN_REGROWTHS && rises >= end / 2;
}

function bySite(sites: CallSites, loop: Loop, growing: Series[]): Growth[] {
  return [...Map.groupBy(growing, ({ origin, kind }) => kind + origin.key).values()].map((group) => {
    const total = (column: 'bytes' | 'blocks') => loop.boundaries.map((_, k) => sumOf(group, (one) => one[column][k]!));
    const [bytes, blocks] = [total('bytes'), total('blocks')];
    const { kind } = group[0]!;
    const whileGrowing = (levels: number[]) =>
      kind === 'stream-caches' ? levels.slice(0, levels.indexOf(levels.at(-1)!) + 1) : levels;
    const stride = Math.ceil(bytes.length / HISTORY_POINTS);
    return {
      ...sites.callSite(group.map(({ origin }) => origin)),
      kind,
      bytesPerStep: Math.round(perStep(whileGrowing(bytes))),
      blocksPerStep: perStep(whileGrowing(blocks)),
      bytes: bytes.at(-1)!,
      steps: stepsOf(loop),
      history: bytes
        .map((held, step) => ({ step, time: loop.boundaries[step]!, bytes: held }))
        .filter(({ step }) => step > 0 && (bytes.length - 1 - step) % stride === 0),
    };
  });
}

/** The usual increase if there is one, else the mean. The first rise may include warm-up, so it is left out. */
function perStep(levels: number[]): number {
  const start = levels.findIndex((level) => level > levels[0]!);
  const increases = levels.slice(start + 1).map((level, k) => level - levels[start + k]!);
  const usual = median(increases);
  const steady = usual > 0 && increases.filter((increase) => increase === usual).length > increases.length / 2;
  return steady ? usual : sumOf(increases, (increase) => increase) / Math.max(1, increases.length);
}
