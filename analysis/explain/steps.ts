// Finds a run's steps: from its annotations, else from the way that its allocations repeat.
import { firstIndex } from '../allocator/history.ts';
import type { CallSites } from './call-sites.ts';
import { type Loop, MIN_STEPS, repeatedLoop } from './repetition.ts';

/** Names that mark a step, most trusted first. XLA's own ranges, which list `name=value`, quote the program's functions. */
const STEP_NAMES = [
  /^ProfilerStep\b/,
  /^Optimizer\.step\b/,
  /^(?:[^=]*[^a-z=])?(?:step|iter(?:ation)?|batch)(?:[^a-z=][^=]*)?$/i,
];

const LONGEST_NAME = 100;

export interface Annotation {
  name: string;
  end: number;
}

/** The steps of training, and a loop that follows them, such as evaluation. */
export function findLoops(sites: CallSites, annotations: Annotation[]): Loop[] {
  if (!sites.history.sees.lifetimes) return [];
  const training = annotatedLoop(sites, annotations) ?? optimizerLoop(sites);
  return [training, repeatedLoop(sites, training?.boundaries.at(-1))].filter((loop) => loop !== null);
}

function annotatedLoop(sites: CallSites, annotations: Annotation[]): Loop | null {
  const { count, allocTime } = sites.history.blocks;
  const allocationsBy = (time: number) => firstIndex(count, (i) => allocTime[i]! > time);
  const named = annotations.filter(({ name }) => name.length <= LONGEST_NAME);
  const byName = Map.groupBy(named, ({ name }) => name.replace(/[\s#:_=-]*\d+$/, ''));
  const mostFrequent = [...byName].sort((a, b) => b[1].length - a[1].length);
  for (const pattern of STEP_NAMES) {
    for (const [marker, ranges] of mostFrequent) {
      if (ranges.length < MIN_STEPS || !pattern.test(marker)) continue;
      const ends = ranges.map(({ end }) => end).sort((a, b) => a - b);
      // Ranges between which nothing is allocated, such as a compiler's passes, would clear any program.
      if (new Set(ends.map(allocationsBy)).size < 0.75 * ends.length) continue;
      return { count: ends.length, foundBy: 'annotation', marker, boundaries: [-Infinity, ...ends] };
    }
  }
  return null;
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
