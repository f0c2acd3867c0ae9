// The largest batch that would have fitted. Steps of different sizes show how each block grows with the batch, and the
// allocator model then runs a step of any size.
import type { Range } from '../allocator/block-pool.ts';
import { CachingAllocator, DEFAULT_POOL } from '../allocator/caching-allocator.ts';
import { firstIndex, type RecordedOom } from '../allocator/history.ts';
import type { MemoryLimit } from '../allocator/predictions.ts';
import { recordedSettings } from '../allocator/settings.ts';
import { sumOf } from '../sum.ts';
import type { BatchFit } from './answers.ts';
import type { CallSites } from './call-sites.ts';

const EXAMINED_STEPS = 12;
/** The sizes that a step's blocks are given may miss those of each recorded step by this share in all. */
const TOLERANCE = 0.02;
/** The cache of the first steps differs from that of the later ones. */
const ROUNDS = 3;
const PERCENT = 100;

/** A step's blocks, by their origin and their number among its blocks, in order. */
type Step = Map<string, number>;

/** Null unless the earlier steps are smaller than the failed one, of two sizes or more, and grow with one figure. */
export function fitBatch(
  sites: CallSites,
  boundaries: number[],
  failure: RecordedOom,
  limit: MemoryLimit,
): BatchFit | null {
  const { requested, allocTime, count } = sites.history.blocks;
  const firstAfter = (time: number) => firstIndex(count, (i) => allocTime[i]! > time);
  const starts = [...boundaries.filter((time) => time < failure.time), failure.time].map(firstAfter);
  const all = starts
    .slice(-EXAMINED_STEPS - 1)
    .flatMap((end, i, kept) => (i > 0 ? [stepOf(sites, kept[i - 1]!, end)] : []));
  const [steps, failed, model] = [all.slice(0, -1), all.at(-1), all.at(-3)];
  if (!failed || !model || steps.length < 3) return null;

  const sizeIn = (step: Step, key: string) => requested[step.get(key) ?? -1];
  const varies = (key: string) => new Set(steps.map((step) => sizeIn(step, key))).size > 1;
  const input = [...model.keys()].find((key) => all.every((step) => step.has(key)) && varies(key));
  if (input === undefined) return null;
  const batchOf = (step: Step) => sizeIn(step, input)!;
  const bySize = [...new Map(steps.map((step) => [batchOf(step), step])).values()].sort(
    (a, b) => batchOf(b) - batchOf(a),
  );
  const [fitted, failedBytes] = [batchOf(bySize[0]!), batchOf(failed)];
  if (fitted >= failedBytes) return null;

  const laws = new Map(
    [...model].map(([key, block]) => {
      const points = bySize.filter((step) => step.has(key)).map((step) => [batchOf(step), sizeIn(step, key)!] as const);
      return [key, through(points.length > 0 ? points.slice(0, 3) : [[0, requested[block]!]])];
    }),
  );
  const misses = (step: Step) => {
    const keys = [...laws.keys()].filter((key) => step.has(key));
    const error = sumOf(keys, (key) => Math.abs(laws.get(key)!(batchOf(step)) - sizeIn(step, key)!));
    return error > TOLERANCE * sumOf(keys, (key) => sizeIn(step, key)!);
  };
  if (all.some(misses)) return null;

  const fits = (percent: number) => {
    const sizes = [...laws.values()].map((law) => law((percent * failedBytes) / PERCENT));
    return runs(sites, [...model.values()], sizes, failure.time, limit);
  };
  const least = Math.floor((PERCENT * fitted) / failedBytes);
  const percent = least + firstIndex(PERCENT - 1 - least, (more) => !fits(least + more + 1));
  // The model has to agree with the run about the batch that failed.
  if (percent === 0 || fits(PERCENT)) return null;
  const share = Math.max(percent / PERCENT, fitted / failedBytes);
  return { share, inputBytes: failedBytes, input: sites.callSite([sites.ofBlock(failed.get(input)!)]) };
}

function stepOf(sites: CallSites, first: number, end: number): Step {
  const step: Step = new Map();
  const counts = new Map<number, number>();
  for (let block = first; block < end; block++) {
    const origin = sites.originOf[block]!;
    if (!sites.counts(block)) continue;
    counts.set(origin, (counts.get(origin) ?? 0) + 1);
    step.set(`${origin} ${counts.get(origin)}`, block);
  }
  return step;
}

/** The polynomial through the points, since attention grows with the square of a length. */
function through(points: (readonly [x: number, y: number])[]): (x: number) => number {
  const weight = (x: number, own: number) =>
    points.reduce((product, [other]) => (other === own ? product : (product * (x - other)) / (own - other)), 1);
  return (x) => Math.max(1, Math.round(sumOf(points, ([own, y]) => y * weight(x, own))));
}

/** Whether a fresh run that repeats `step` with these sizes stays within the limit. */
function runs(sites: CallSites, step: number[], sizes: number[], failureTime: number, limit: MemoryLimit): boolean {
  const { blocks, conf } = sites.history;
  const { allocTime, reusableTime, requested, stream } = blocks;
  let top = 0;
  const allocator = new CachingAllocator(recordedSettings(conf), limit, (size) => (top += size) - size);
  for (let i = 0; i < step[0]!; i++) {
    const lasts = sites.counts(i) && reusableTime[i]! > failureTime;
    if (lasts && !allocator.allocate(requested[i]!, DEFAULT_POOL, stream[i]!)) return false;
  }
  const length = step.at(-1)! - step[0]! + 1;
  const indexIn = new Map(step.map((block, index) => [block, index]));
  const dueAt = new Map<number, Range[]>();
  for (let place = 0; place < ROUNDS * length; place++) {
    for (const range of dueAt.get(place) ?? []) allocator.free(range);
    const block = step[0]! + (place % length);
    if (!indexIn.has(block)) continue;
    const range = allocator.allocate(sizes[indexIn.get(block)!]!, DEFAULT_POOL, stream[block]!);
    if (!range) return false;
    if (reusableTime[block]! > failureTime) continue;
    const due = place + firstIndex(blocks.count, (i) => allocTime[i]! > reusableTime[block]!) - block;
    dueAt.set(due, [...(dueAt.get(due) ?? []), range]);
  }
  return true;
}
