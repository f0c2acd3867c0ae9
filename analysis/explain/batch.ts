// The largest batch that would have fitted. Steps of different sizes show how each block grows with the batch, and the
// allocator model then runs the first steps at any size.
import type { Range } from '../allocator/block-pool.ts';
import { CachingAllocator, DEFAULT_POOL } from '../allocator/caching-allocator.ts';
import { firstIndex, type RecordedOom } from '../allocator/history.ts';
import type { MemoryLimit } from '../allocator/predictions.ts';
import { recordedSettings } from '../allocator/settings.ts';
import { sumOf } from '../sum.ts';
import type { BatchFit } from './answers.ts';
import type { CallSites } from './call-sites.ts';

const LATEST_STEPS = 10;
/** The sizes that a step's blocks are given may miss those of each recorded step by this share in all. */
const TOLERANCE = 0.02;
/** What the first step leaves behind, such as a workspace, decides whether the next ones fit. */
const REPLAYED_STEPS = 3;
const MOST_ALLOCATIONS = 2_000_000;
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
  const { requested, allocTime } = sites.history.blocks;
  const firstAfter = (time: number) => firstIndex(allocTime.length, (i) => allocTime[i]! > time);
  const starts = [...boundaries.filter((time) => time < failure.time), failure.time].map(firstAfter);
  const count = starts.length - 1;
  if (count <= REPLAYED_STEPS) return null;
  const all = Array.from({ length: count }, (_, i) => i)
    .filter((i) => i < REPLAYED_STEPS || i >= count - LATEST_STEPS)
    .map((i) => stepOf(sites, starts[i]!, starts[i + 1]!));
  const [steps, failed, model] = [all.slice(0, -1), all.at(-1)!, all.at(-2)!];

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

  const lawOf = new Map(
    steps.slice(0, REPLAYED_STEPS).flatMap((step) => [...step].map(([key, block]) => [block, laws.get(key)])),
  );
  const end = starts[REPLAYED_STEPS]!;
  const fits = (percent: number) =>
    fitsRun(sites, end, (block) => lawOf.get(block)?.((percent * failedBytes) / PERCENT) ?? requested[block]!, limit);
  // The model has to agree with the run about the batch that failed.
  if (fits(PERCENT)) return null;
  // Fragmentation lets some batches fit that are larger than one that does not, so this stops at the first failure.
  const stride = Math.ceil((PERCENT * end) / MOST_ALLOCATIONS);
  let percent = Math.floor((PERCENT * fitted) / failedBytes);
  while (percent + stride < PERCENT && fits(percent + stride)) percent += stride;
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

/** Whether the run's first blocks, with these sizes, stay within the limit. */
function fitsRun(sites: CallSites, end: number, sizeOf: (block: number) => number, limit: MemoryLimit): boolean {
  const { blocks, conf } = sites.history;
  const { allocTime, reusableTime, stream } = blocks;
  // The driver mostly hands out falling addresses.
  let bottom = 2 ** 48;
  const allocator = new CachingAllocator(recordedSettings(conf), limit, (size) => (bottom -= size));
  const dueAt = new Map<number, Range[]>();
  for (let block = 0; block < end; block++) {
    for (const range of dueAt.get(block) ?? []) allocator.free(range);
    if (!sites.counts(block)) continue;
    const range = allocator.allocate(sizeOf(block), DEFAULT_POOL, stream[block]!);
    if (!range) return false;
    const due = firstIndex(end, (i) => allocTime[i]! > reusableTime[block]!);
    (dueAt.get(due) ?? dueAt.set(due, []).get(due)!).push(range);
  }
  return true;
}
