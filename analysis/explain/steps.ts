// Finds a run's steps: from its annotations, else from the way that its allocations repeat.
import { firstIndex } from '../allocator/history.ts';
import type { CallSites } from './call-sites.ts';
import { type Annotation, optimizerSteps } from './optimizer-steps.ts';
import { type Loop, MIN_STEPS, repeatedLoop } from './repetition.ts';

const OPTIMIZER_STEP = /^Optimizer\.step\b/;

/** Names that mark a step, most trusted first. XLA's own ranges, which list `name=value`, quote the program's functions. */
const STEP_NAMES = [
  /^ProfilerStep\b/,
  OPTIMIZER_STEP,
  /^(?:[^=]*[^a-z=])?(?:step|iter(?:ation)?|batch)(?:[^a-z=][^=]*)?$/i,
];

const LONGEST_NAME = 100;

export type { Annotation };

/** The steps of training, and a loop that follows them, such as evaluation. */
export function findLoops(sites: CallSites, annotations: Annotation[]): Loop[] {
  if (!sites.history.sees.lifetimes) return [];
  const training = annotatedLoop(sites, annotations) ?? optimizerLoop(sites);
  // Many calls in too few steps repeat too, but that is the loop over one step's optimizers.
  const calls = annotations.filter(({ name }) => OPTIMIZER_STEP.test(name));
  const lastCall = calls.length < MIN_STEPS ? undefined : outermost(calls).at(-1)!.end;
  return [training, repeatedLoop(sites, training?.boundaries.at(-1) ?? lastCall)].filter((loop) => loop !== null);
}

function annotatedLoop(sites: CallSites, annotations: Annotation[]): Loop | null {
  const { count, allocTime } = sites.history.blocks;
  const allocationsBy = (time: number) => firstIndex(count, (i) => allocTime[i]! > time);
  const named = annotations.filter(({ name }) => name.length <= LONGEST_NAME);
  const byName = Map.groupBy(named, ({ name }) => OPTIMIZER_STEP.exec(name)?.[0] ?? withoutNumber(name));
  const mostFrequent = [...byName].sort((a, b) => b[1].length - a[1].length);
  for (const pattern of STEP_NAMES) {
    for (const [name, ranges] of mostFrequent) {
      if (!pattern.test(name)) continue;
      const steps = /optimi[sz]er/i.test(name) ? optimizerSteps(sites, outermost(ranges)) : outermost(ranges);
      const ends = steps.map(({ end }) => end);
      // Ranges between which nothing is allocated, such as a compiler's passes, would clear any program.
      if (ends.length < MIN_STEPS || new Set(ends.map(allocationsBy)).size < 0.75 * ends.length) continue;
      const marker = withoutNumber(steps.at(-1)!.name);
      return { count: ends.length, foundBy: 'annotation', marker, boundaries: [-Infinity, ...ends] };
    }
  }
  return null;
}

const withoutNumber = (name: string): string => name.replace(/[\s#:_=-]*\d+$/, '');

/** The ranges that no other holds, in order. */
function outermost(ranges: Annotation[]): Annotation[] {
  const kept: Annotation[] = [];
  for (const range of ranges.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (range.end > (kept.at(-1)?.end ?? -Infinity)) kept.push(range);
  }
  return kept;
}

/** An optimizer's allocations come in one burst a step, however uneven the steps are. */
function optimizerLoop(sites: CallSites): Loop | null {
  const { count, preexisting, allocTime } = sites.history.blocks;
  const ends: number[] = [];
  let [marker, passSince] = ['', false];
  for (let i = preexisting; i < count; i++) {
    const { role, name } = sites.ofBlock(i);
    if (role === 'forward') passSince = true;
    if (role !== 'optimizer' || (!passSince && ends.length === 0)) continue;
    ends[passSince ? ends.length : ends.length - 1] = allocTime[i]!;
    [marker, passSince] = [name, false];
  }
  if (ends.length < MIN_STEPS) return null;
  return { count: ends.length, foundBy: 'optimizer', marker, boundaries: [-Infinity, ...ends] };
}
