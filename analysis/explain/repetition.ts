// Finds the steps of a run that nothing marks, by a line that allocates at even intervals.
import { firstIndex } from '../allocator/history.ts';
import { AUTOTUNING } from '../blame.ts';
import { sumOf } from '../sum.ts';
import type { Steps } from './answers.ts';
import { type CallSites, type Origin } from './call-sites.ts';
import { isModuleCall } from './roles.ts';

export const MIN_STEPS = 3;
/** One line may allocate several blocks in a row. */
const MAX_BLOCKS_PER_TURN = 16;
/** Enough to judge whether a line recurs evenly. */
const SAMPLED_BLOCKS = 256;
const CANDIDATES_TRIED = 8;

export interface Loop extends Steps {
  /** The start of the first step, then the end of each. */
  boundaries: number[];
}

interface Recurrence {
  origin: Origin;
  /** The first block of each turn. */
  turns: number[];
  insideModule: boolean;
}

/** Looks among the blocks allocated after `since`. */
export function repeatedLoop(sites: CallSites, since = -Infinity): Loop | null {
  const { count, preexisting, allocTime, freeTime } = sites.history.blocks;
  const first = firstIndex(count, (i) => i >= preexisting && allocTime[i]! > since);
  if (count - first <= MIN_STEPS) return null;
  const frees = freeTime.filter((time) => time > since).sort();
  const freesBefore = (i: number) => firstIndex(frees.length, (k) => frees[k]! > allocTime[i]!);
  const blocksOf = sites.origins.map((): number[] => []);
  // XLA's autotuner has a loop of its own.
  for (let i = first; i < count; i++) if (sites.ofBlock(i).name !== AUTOTUNING) blocksOf[sites.originOf[i]!]!.push(i);

  const working = sumOf(sites.origins, ({ role, index }) => (role === 'weights' ? 0 : blocksOf[index]!.length));
  const candidates = sites.origins.flatMap((origin): Recurrence[] => {
    if (origin.role === 'weights' || origin.role === 'optimizer' || origin.frames.length === 0) return [];
    const turns = evenTurns(blocksOf[origin.index]!, (i) => i + freesBefore(i));
    if (!turns) return [];
    const [from, to] = [turns[0]!, turns.at(-1)!];
    const spansRun = ((to - from) * turns.length) / (turns.length - 1) >= working / 2;
    // A loop that frees nothing builds something, such as weights or a data set.
    const works = freesBefore(to) - freesBefore(from) >= turns.length - 2;
    return spansRun && works ? [{ origin, turns, insideModule: origin.frames.some(isModuleCall) }] : [];
  });

  const best = inOrderOfTrust(candidates).find(({ turns }) => stepsAreAlike(turns, blocksOf));
  if (!best || mayBeLayers(sites, best, blocksOf)) return null;
  const boundaries = best.turns.map((i) => allocTime[i]! - 1);
  return { count: best.turns.length, foundBy: 'repetition', marker: best.origin.name, boundaries };
}

/** One line for each count of turns. Outside a model, trust the count that most lines share; inside, the lowest. */
function inOrderOfTrust(candidates: Recurrence[]): Recurrence[] {
  const earliest = (a: Recurrence, b: Recurrence) =>
    Number(a.insideModule) - Number(b.insideModule) || a.turns[0]! - b.turns[0]!;
  return [...Map.groupBy(candidates, ({ turns }) => turns.length).values()]
    .map((group) => ({ ...group.toSorted(earliest)[0]!, support: group.length }))
    .sort(
      (a, b) =>
        Number(a.insideModule) - Number(b.insideModule) ||
        (a.insideModule ? a.turns.length - b.turns.length : b.support - a.support || b.turns.length - a.turns.length),
    )
    .slice(0, CANDIDATES_TRIED);
}

/** Every n-th of a line's blocks, for the smallest n at which most of them are the same number of events apart. */
function evenTurns(blocks: number[], position: (block: number) => number): number[] | null {
  const positions = blocks.length > MIN_STEPS ? blocks.slice(-SAMPLED_BLOCKS).map(position) : [];
  for (let stride = 1; stride <= MAX_BLOCKS_PER_TURN && blocks.length > MIN_STEPS * stride; stride++) {
    // The first turn may do extra work, so turns are counted from the end.
    const turns = (list: number[]) => list.filter((_, k) => (list.length - k) % stride === 0);
    const marks = turns(positions);
    const gaps = marks.slice(1).map((mark, k) => mark - marks[k]!);
    const typical = median(gaps);
    const near = (gap: number, other = 0) => Math.abs(gap - other) <= other / 10;
    const even = gaps.filter((gap, k) => near(gap, typical) || near(gap, gaps[k - 1])).length;
    if (marks.length > MIN_STEPS && even >= 0.75 * (gaps.length - 1)) return turns(blocks);
  }
  return null;
}

/**
 * Steps do the same things: most blocks between the turns, and a fair share of the lines, recur in nearly every step.
 * If those lines go on for long after the last turn, the turns were only the start of the loop.
 */
function stepsAreAlike(turns: number[], blocksOf: number[][]): boolean {
  const [from, to] = [turns[0]!, turns.at(-1)!];
  let [recurring, afterwards, lines, recurringLines] = [0, 0, 0, 0];
  for (const blocks of blocksOf) {
    const [start, end] = [from, to].map((bound) => firstIndex(blocks.length, (k) => blocks[k]! >= bound));
    let [steps, next] = [0, 0];
    for (let k = start!; k < end!; k++) {
      if (blocks[k]! < turns[next]!) continue;
      steps++;
      while (turns[next]! <= blocks[k]!) next++;
    }
    if (steps > 0) lines++;
    if (steps < 0.9 * (turns.length - 2)) continue;
    recurringLines++;
    recurring += end! - start!;
    afterwards += blocks.length - end!;
  }
  return (
    recurring >= 0.75 * (to - from) && recurringLines >= lines / 5 && afterwards <= (2 * recurring) / (turns.length - 1)
  );
}

/** One forward pass also repeats and also grows: each layer keeps its activations for the backward pass. */
function mayBeLayers(sites: CallSites, { origin, turns, insideModule }: Recurrence, blocksOf: number[][]): boolean {
  const [from, to] = [turns[0]!, turns.at(-1)!];
  const active = sites.origins.filter(({ index }) => blocksOf[index]?.some((i) => i >= from && i < to));
  const has = (...roles: Origin['role'][]) => active.some(({ role }) => roles.includes(role));
  if (has('backward', 'optimizer')) return !has('forward', 'other');
  if (insideModule) {
    // A model that is called again starts again from its first allocation.
    const caller = callerOf(origin);
    const siblings = sites.origins.filter((other) => blocksOf[other.index]?.length && callerOf(other) === caller);
    const opening = siblings.map((other) => blocksOf[other.index]!).reduce((a, b) => (a[0]! < b[0]! ? a : b));
    if (opening.length < MIN_STEPS) return true;
  }
  // Each layer has weights of its own, whereas steps share theirs.
  const { size } = sites.history.blocks;
  const weights = sites.origins.flatMap(({ role, index }) => (role === 'weights' ? blocksOf[index]! : []));
  const alike = [...Map.groupBy(weights, (i) => size[i]!).values()].map((group) => group.length);
  return alike.some((layers) => layers === turns.length || layers === turns.length + 1);
}

/** For each line that calls a model again and again, when those calls begin. Looser than a loop's steps. */
export function repeatedCalls(sites: CallSites): number[][] {
  const { count, allocTime } = sites.history.blocks;
  const callers = sites.origins.map((origin) => (origin.role === 'forward' ? callerOf(origin) : null));
  const starts = new Map<string, number[]>();
  for (let i = 0, current: string | null = null; i < count; i++) {
    const caller = callers[sites.originOf[i]!] ?? null;
    if (sites.ofBlock(i).isWorkspace || caller === current) continue;
    current = caller;
    if (caller !== null) (starts.get(caller) ?? starts.set(caller, []).get(caller)!).push(allocTime[i]! - 1);
  }
  return [...starts.values()].filter((times) => times.length >= MIN_STEPS);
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
