// Sets of ranks. They are kept as runs, since a trace may claim any world size.
import { sumOf } from '../sum.ts';
import { formatCount, plural } from '../units.ts';

/** Sorted runs of ranks that do not touch, each with its last one. */
export type Ranks = [first: number, last: number][];

const LISTED_RUNS = 8;
const LISTED_NAMES = 3;

function joined(runs: Ranks): Ranks {
  const result: Ranks = [];
  for (const [first, last] of runs.toSorted((a, b) => a[0] - b[0])) {
    const previous = result.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else result.push([first, last]);
  }
  return result;
}

export const ranksOf = (numbers: readonly number[]): Ranks => joined(numbers.map((rank) => [rank, rank]));

export const hasRank = (ranks: Ranks, rank: number | null): boolean =>
  rank !== null && ranks.some(([first, last]) => first <= rank && rank <= last);

export const countRanks = (ranks: Ranks): number => sumOf(ranks, ([first, last]) => last - first + 1);

export function withoutRanks(ranks: Ranks, removed: Ranks): Ranks {
  return ranks.flatMap(([first, last]) => {
    const left: Ranks = [];
    let next = first;
    for (const [from, to] of removed) {
      if (to < next || from > last) continue;
      if (from > next) left.push([next, from - 1]);
      next = to + 1;
    }
    return next <= last ? [...left, [next, last]] : left;
  });
}

/** Reads "3" or "0,4-7", and adds it to `earlier`. */
export function parseRanks(text: string, earlier: Ranks = []): Ranks {
  const runs = text.split(',').map((part): Ranks[number] => {
    const [, first, last = first] = /^\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?$/.exec(part) ?? [];
    if (!(Number(first) <= Number(last))) throw new Error(`"${text}" names no ranks: write it like 3 or 0,4-7`);
    return [Number(first), Number(last)];
  });
  return joined([...earlier, ...runs]);
}

/** "0-3, 7". */
export function formatRanks(ranks: Ranks): string {
  const listed = ranks.slice(0, LISTED_RUNS).map(([first, last]) => (first === last ? first : `${first}-${last}`));
  const more = countRanks(ranks.slice(LISTED_RUNS));
  return listed.join(', ') + (more > 0 ? ` and ${formatCount(more)} more` : '');
}

/** "rank 3", "ranks 0-3, 7". */
export const nameRanks = (ranks: Ranks): string =>
  `${countRanks(ranks) === 1 ? 'rank' : 'ranks'} ${formatRanks(ranks)}`;

/** A few words for any number of processes, given their names: "ranks 0-3 (iteration_10)", "12 processes". */
export function nameProcesses(processNames: readonly string[]): string {
  const names = [...new Set(processNames)];
  const parts = [...Map.groupBy(names, (name) => name.replace(/^rank \d+/, '#'))].map(([pattern, alike]) =>
    alike[0] === pattern
      ? pattern
      : nameRanks(ranksOf(alike.map((name) => parseInt(name.slice(5))))) + pattern.slice(1),
  );
  return parts.length > LISTED_NAMES ? plural(names.length, 'process', 'processes') : parts.join(', ');
}
