// Finds a run's steps: from its annotations, else from the way that its allocations repeat.
import { firstIndex } from '../allocator/history.ts';
import type { Steps } from './answers.ts';
import type { CallSites, Origin } from './call-sites.ts';
import { isModuleCall } from './roles.ts';

export const MIN_STEPS = 3;
/** Names that mark a step, most trusted first. */
const STEP_NAMES = [/^ProfilerStep\b/, /^Optimizer\.step\b/, /(?:^|[^a-z])(?:step|iter(?:ation)?|batch)(?:$|[^a-z])/i];
/** One line may allocate several blocks in a row. */
const MAX_BLOCKS_PER_VISIT = 16;
/** Enough to judge whether a line recurs evenly. */
const SAMPLED_VISITS = 256;

export interface Annotation {
  name: string;
  end: number;
}

export interface Loop extends Steps {
  /** The start of the first step, then the end of each. */
  boundaries: number[];
}

/** The annotated steps, and a loop that follows them, such as evaluation. */
export function findLoops(sites: CallSites, annotations: Annotation[]): Loop[] {
  if (!sites.history.sees.lifetimes) return [];
  const annotated = annotatedLoop(annotations);
  return [annotated, repeatedLoop(sites, annotated?.boundaries.at(-1))].filter((loop) => loop !== null);
}

function annotatedLoop(annotations: Annotation[]): Loop | null {
  const byName = Map.groupBy(annotations, ({ name }) => name.replace(/[\s#:_=-]*\d+/g, ''));
  for (const pattern of STEP_NAMES) {
    const [best] = [...byName]
      .filter(([name, ranges]) => ranges.length >= MIN_STEPS && pattern.test(name))
      .sort((a, b) => b[1].length - a[1].length);
    if (!best) continue;
    const ends = best[1].map(({ end }) => end).sort((a, b) => a - b);
    return { count: ends.length, foundBy: 'annotation', marker: best[0], boundaries: [-Infinity, ...ends] };
  }
  return null;
}

interface Recurrence {
  origin: Origin;
  /** The first block of each visit. */
  visits: number[];
  insideModule: boolean;
}

/** Looks, among the blocks allocated after `since`, for a line that is visited at even intervals throughout. */
function repeatedLoop(sites: CallSites, since = -Infinity): Loop | null {
  const { count, preexisting, allocTime, freeTime } = sites.history.blocks;
  const first = firstIndex(count, (i) => i >= preexisting && allocTime[i]! > since);
  const frees = freeTime.toSorted();
  const freesBefore = (i: number) => firstIndex(count, (k) => frees[k]! > allocTime[i]!);
  const blocksOf = sites.origins.map((): number[] => []);
  for (let i = first; i < count; i++) blocksOf[sites.originOf[i]!]!.push(i);

  const isSetUp = ({ role }: Origin) => role === 'weights' || role === 'optimizer';
  const working = sites.origins.reduce(
    (sum, origin) => sum + (isSetUp(origin) ? 0 : blocksOf[origin.index]!.length),
    0,
  );
  const candidates = sites.origins.flatMap((origin): Recurrence[] => {
    if (isSetUp(origin) || origin.frames.length === 0) return [];
    const visits = evenVisits(blocksOf[origin.index]!, (i) => i + freesBefore(i));
    if (!visits) return [];
    const [from, to] = [visits[0]!, visits.at(-1)!];
    const spansRun = ((to - from) * visits.length) / (visits.length - 1) >= working / 2;
    // A loop that frees nothing builds something, such as weights or a data set.
    const works = freesBefore(to) - freesBefore(from) >= visits.length - 2;
    return spansRun && works ? [{ origin, visits, insideModule: origin.frames.some(isModuleCall) }] : [];
  });
  // Outside the model the most frequent line marks the step. Inside it, frequent lines mark its layers.
  const [best] = candidates.sort(
    (a, b) =>
      Number(a.insideModule) - Number(b.insideModule) ||
      (a.insideModule ? 1 : -1) * (a.visits.length - b.visits.length) ||
      a.visits[0]! - b.visits[0]!,
  );
  if (!best || mayBeLayers(sites, best, blocksOf)) return null;
  const boundaries = best.visits.map((i) => allocTime[i]! - 1);
  return { count: best.visits.length, foundBy: 'repetition', marker: best.origin.name, boundaries };
}

/** Every n-th of a line's blocks, for the smallest n at which the same number of events lies between most of them. */
function evenVisits(blocks: number[], position: (block: number) => number): number[] | null {
  if (blocks.length <= MIN_STEPS) return null;
  // The first visit may do extra work, so visits are counted from the end.
  const positions = blocks.slice(-SAMPLED_VISITS).map(position);
  for (let stride = 1; stride <= MAX_BLOCKS_PER_VISIT && blocks.length > MIN_STEPS * stride; stride++) {
    const visits = (list: number[]) => list.filter((_, k) => (list.length - k) % stride === 0);
    const marks = visits(positions);
    const gaps = marks.slice(1).map((mark, k) => mark - marks[k]!);
    const typical = median(gaps);
    const even = gaps.filter((gap) => Math.abs(gap - typical) <= typical / 10).length;
    const longest = Math.max(...gaps.slice(1));
    const bursts = gaps.filter((gap) => gap > 3 * typical).length > 1 && longest > 3 * typical * Math.sqrt(gaps.length);
    if (marks.length > MIN_STEPS && even >= 0.75 * (gaps.length - 1) && !bursts) return visits(blocks);
  }
  return null;
}

/** One forward pass also repeats and also grows: each layer keeps its activations for the backward pass. */
function mayBeLayers(sites: CallSites, { origin, visits, insideModule }: Recurrence, blocksOf: number[][]): boolean {
  const [from, to] = [visits[0]!, visits.at(-1)!];
  const within = (other: Origin) => blocksOf[other.index]!.some((i) => i > from && i < to);
  if (sites.origins.some((other) => (other.role === 'backward' || other.role === 'optimizer') && within(other))) {
    return false;
  }
  if (insideModule) {
    // A model that is called again starts again from its first allocation.
    const caller = callerOf(origin);
    const siblings = sites.origins.filter((other) => blocksOf[other.index]!.length > 0 && callerOf(other) === caller);
    const opening = siblings.map((other) => blocksOf[other.index]!).reduce((a, b) => (a[0]! < b[0]! ? a : b));
    if (opening.length < MIN_STEPS) return true;
  }
  // Each layer has weights of its own, whereas steps share theirs.
  const { size } = sites.history.blocks;
  const weights = sites.origins.flatMap((other) => (other.role === 'weights' ? blocksOf[other.index]! : []));
  const alike = [...Map.groupBy(weights, (i) => size[i]!).values()].map((group) => group.length);
  return alike.some((layers) => layers === visits.length || layers === visits.length + 1);
}

/** The frames outside the outermost module call. */
function callerOf({ frames }: Origin): string | null {
  const outermost = frames.findLastIndex(isModuleCall);
  if (outermost < 0) return null;
  return frames
    .slice(outermost + 1)
    .map((frame) => `${frame.file}:${frame.line}`)
    .join();
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;
}
