// Finds a run's steps: from its annotations, else from the way that its allocations repeat.
import type { CallSites } from './call-sites.ts';
import { type Loop, MIN_STEPS, repeatedLoop } from './repetition.ts';

/** Names that mark a step, most trusted first. */
const STEP_NAMES = [/^ProfilerStep\b/, /^Optimizer\.step\b/, /(?:^|[^a-z])(?:step|iter(?:ation)?|batch)(?:$|[^a-z])/i];

export interface Annotation {
  name: string;
  end: number;
}

/** The steps of training, and a loop that follows them, such as evaluation. */
export function findLoops(sites: CallSites, annotations: Annotation[]): Loop[] {
  if (!sites.history.sees.lifetimes) return [];
  const training = annotatedLoop(annotations) ?? optimizerLoop(sites);
  return [training, repeatedLoop(sites, training?.boundaries.at(-1))].filter((loop) => loop !== null);
}

function annotatedLoop(annotations: Annotation[]): Loop | null {
  const byName = Map.groupBy(annotations, ({ name }) => name.replace(/[\s#:_=-]*\d+$/, ''));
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
