// Pairs the call sites of two runs, though lines have shifted and files have moved.
import { baseName } from '../units.ts';
import { codeOf, portableFile } from './identity.ts';
import type { ProfiledSite } from './profile.ts';

type Pair = [before: ProfiledSite, after: ProfiledSite];
/** Aligning costs the product of both lengths. Beyond this, only equal lines are paired. */
const MAX_ALIGNMENT_CELLS = 1_000_000;

/** Maps each site of `after` that has a counterpart to it. */
export function matchSites(before: ProfiledSite[], after: ProfiledSite[]): Map<ProfiledSite, ProfiledSite> {
  const unlocated = new Map(before.filter((one) => !one.site).map((one) => [one.name, one]));
  const pairs = after.flatMap((one): Pair[] =>
    !one.site && unlocated.has(one.name) ? [[unlocated.get(one.name)!, one]] : [],
  );
  for (const [earlier, later] of matchFiles(byFile(before), byFile(after))) {
    const earlierFunctions = byFunction(earlier);
    for (const [name, sites] of byFunction(later)) pairs.push(...matchLines(earlierFunctions.get(name) ?? [], sites));
  }
  return new Map(pairs.map(([a, b]) => [b, a]));
}

const lineOf = (one: ProfiledSite) => one.site!.line ?? 0;

function byFile(sites: ProfiledSite[]): Map<string, ProfiledSite[]> {
  return Map.groupBy(
    sites.filter((one) => one.site),
    (one) => one.site!.file,
  );
}

function byFunction(sites: ProfiledSite[]): Map<string, ProfiledSite[]> {
  return Map.groupBy(
    sites.toSorted((a, b) => lineOf(a) - lineOf(b)),
    (one) => one.site!.function,
  );
}

/** Files of one name pair up by the longest common end of their paths; a renamed file, by its functions. */
function matchFiles(before: Map<string, ProfiledSite[]>, after: Map<string, ProfiledSite[]>) {
  const describe = ([path, sites]: [string, ProfiledSite[]]) => ({
    sites,
    name: baseName(portableFile(path)),
    folders: path.split(/[/\\]/).reverse(),
    functions: [...byFunction(sites).keys()].sort().join(),
    callees: sites.flatMap((one) => one.callees),
  });
  const [earlier, later] = [[...before].map(describe), [...after].map(describe)];
  const candidates = earlier.flatMap((a) =>
    later.flatMap((b) => {
      const alike = overlap(a.callees, b.callees);
      if (a.name !== b.name) return a.functions === b.functions && alike >= 0.5 ? [{ a, b, score: alike }] : [];
      const differsAt = a.folders.findIndex((folder, i) => folder !== b.folders[i]);
      return [{ a, b, score: 2 + 2 * (differsAt < 0 ? a.folders.length : differsAt) + alike }];
    }),
  );
  const taken = new Set<object>();
  return candidates
    .sort((x, y) => y.score - x.score)
    .filter(({ a, b }) => !taken.has(a) && !taken.has(b) && taken.add(a).add(b))
    .map(({ a, b }) => [a.sites, b.sites] as const);
}

/** The lines of one function: by their code where it is known and unique, the rest by alignment. */
function matchLines(before: ProfiledSite[], after: ProfiledSite[]): Pair[] {
  const key = (one: ProfiledSite) =>
    before.length * after.length > MAX_ALIGNMENT_CELLS ? String(lineOf(one)) : codeOf(one.site!);
  const [earlier, later] = [Map.groupBy(before, key), Map.groupBy(after, key)];
  const certain = [...later].flatMap(([code, sites]): Pair[] =>
    code && sites.length === 1 && earlier.get(code)?.length === 1 ? [[earlier.get(code)![0]!, sites[0]!]] : [],
  );
  if (before.length * after.length > MAX_ALIGNMENT_CELLS) return certain;
  const taken = new Set(certain.flat());
  const [a, b] = [before.filter((one) => !taken.has(one)), after.filter((one) => !taken.has(one))];

  const votes = new Map<number, number>();
  const vote = (x: ProfiledSite, y: ProfiledSite, weight: number) =>
    votes.set(lineOf(y) - lineOf(x), (votes.get(lineOf(y) - lineOf(x)) ?? 0) + weight);
  for (const [x, y] of certain) vote(x, y, 10);
  for (const x of a) for (const y of b) vote(x, y, likeness(x, y));
  const [usualShift] = [...votes].reduce((best, next) => (next[1] > best[1] ? next : best), [0, votes.get(0) ?? 0]);
  const score = (x: ProfiledSite, y: ProfiledSite) => likeness(x, y) + Number(lineOf(y) - lineOf(x) === usualShift);
  return [...certain, ...align(a, b, score)];
}

/** Zero for lines that have nothing in common. */
function likeness(a: ProfiledSite, b: ProfiledSite): number {
  const sameCode = codeOf(a.site!) !== '' && codeOf(a.site!) === codeOf(b.site!);
  const callees = overlap(a.callees, b.callees);
  if (!sameCode && callees === 0) return 0;
  const counts = Math.min(a.allocations, b.allocations) / Math.max(a.allocations, b.allocations, 1);
  return 5 * Number(sameCode) + callees + 2 * overlap(a.sizes, b.sizes) + counts;
}

function overlap<T>(a: T[], b: T[]): number {
  const all = new Set([...a, ...b]).size;
  return all === 0 ? 1 : (new Set(a).size + new Set(b).size - all) / all;
}

/** The order-preserving pairing with the highest total score. */
function align(a: ProfiledSite[], b: ProfiledSite[], score: (...pair: Pair) => number): Pair[] {
  const best = Array.from({ length: a.length + 1 }, () => new Float64Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      best[i]![j] = Math.max(best[i + 1]![j]!, best[i]![j + 1]!, best[i + 1]![j + 1]! + score(a[i]!, b[j]!));
    }
  }
  const pairs: Pair[] = [];
  for (let i = 0, j = 0; i < a.length && j < b.length;) {
    const gain = score(a[i]!, b[j]!);
    if (gain > 0 && best[i]![j] === best[i + 1]![j + 1]! + gain) pairs.push([a[i++]!, b[j++]!]);
    else if (best[i]![j] === best[i + 1]![j]) i++;
    else j++;
  }
  return pairs;
}
