// Names the holder of some blocks from what the agent's searches found.
import { sumOf } from '../../sum.ts';
import type { HolderKind, SiteFrame } from '../answers.ts';
import { isModuleCall } from '../roles.ts';
import { callerOfModule, type Holding, inSameFunction, type Life } from './holding.ts';
import { commonStart, isItem, stepsOf, withoutLastItems } from './paths.ts';
import type { Sighting } from './sightings.ts';
import { SMALL_VIEW } from './uses.ts';

/** A second holder is named if it has nearly all that the first has, since freeing needs both. */
const NEARLY_ALL = 0.9;
const MOST_NAMES = 2;

/** One holder of one block. */
export interface Claim extends Sighting {
  block: number;
  bytes: number;
}

const stepsIn = (claim: Claim): string[] => stepsOf(claim.path ?? '');
const bytesOf = (claims: Claim[]): number =>
  sumOf(new Map(claims.map(({ block, bytes }) => [block, bytes])).values(), (bytes) => bytes);

/** Equal for the claims that start at one variable. */
function rootOf(claim: Claim): string {
  const { place, keeper, scope, throughGraph } = claim;
  return [place, keeper, scope?.file, scope?.function, stepsIn(claim)[0], throughGraph].join('\n');
}

const byRoot = (claims: Claim[]): Claim[][] =>
  [...Map.groupBy(claims, rootOf).values()].sort((a, b) => bytesOf(b) - bytesOf(a));

/** A module's own variables pass the graph on to its result: dropping them frees nothing. */
const isNamed = ({ path, throughGraph, scope }: Claim): boolean =>
  path !== null && !(throughGraph && scope !== undefined && (scope.library || isModuleCall(scope)));

/** Blocks with one key are freed by one edit: those of a line that one variable holds, or those of one container. */
export function keysOf(claims: Claim[], site: SiteFrame | null): string[] {
  const [main] = byRoot(claims)[0]!;
  const { throughGraph, path, place } = main!;
  if (throughGraph) return [['graph', site?.file, site?.function].join('\n')];
  const steps = stepsIn(main!);
  const item = steps.findIndex(isItem);
  const layer = /\._parameters\[.*\](\.grad)?$/.exec(path ?? '');
  const part = layer
    ? `layers${layer[1]}`
    : place === 'cycle'
      ? ''
      : steps.slice(0, item < 0 ? undefined : item).join('');
  return [`${rootOf(main!)}\n${part}`, [rootOf(main!), site?.file, site?.line, layer?.[1]].join('\n')];
}

export function foundHolding(claims: Claim[], life: Life): Holding {
  const roots = byRoot(claims);
  const { throughGraph } = roots[0]![0]!;
  const named = roots.filter(([claim]) => isNamed(claim!) && (claim!.throughGraph || !throughGraph));
  const [main = roots[0]!] = named;
  const { place, keeper, scope } = main[0]!;
  const holders = named.filter((root) => bytesOf(root) >= NEARLY_ALL * bytesOf(roots[0]!) || root === main);
  if (main.every(({ path }) => path?.endsWith('.grad'))) {
    const model = claims.find(({ path }) => path?.includes('._parameters[')) ?? main[0]!;
    const site = life.own[0] ?? life.origin.site;
    return { site, kind: 'attribute', names: ['.grad'], keeper: stepsIn(model)[0]!, intermediate: false };
  }
  const paths = main.map(stepsIn);
  const shared = commonStart(paths);
  const kind = kindOf(main[0]!, life, paths.every((path) => path.length === shared.length) ? shared : null);
  return {
    site: siteOf(life, kind, shared, scope),
    kind,
    names: [...new Set(holders.flatMap(namesOf))].slice(0, MOST_NAMES),
    keeper: place === 'cycle' || keeper === null ? null : withoutLastItems(stepsOf(keeper)).join(''),
    scope,
    intermediate: throughGraph,
  };
}

/** Many paths are named by what they share. */
function namesOf(claims: Claim[]): string[] {
  const paths = claims.map((claim) => withoutLastItems(stepsIn(claim)));
  const distinct = new Set(paths.map((steps) => steps.join('')));
  const isModel = claims.some(({ path }) => path?.includes('._parameters['));
  // A block that lies at two places in one object, as in a transformers output, goes only with that object.
  const isAliased =
    new Set(claims.map(({ block }) => block)).size < new Set(claims.map(({ block, path }) => `${block} ${path}`)).size;
  return distinct.size <= (isModel || isAliased ? 1 : MOST_NAMES)
    ? [...distinct]
    : [withoutLastItems(commonStart(paths)).join('')];
}

/** `path` is null where the blocks lie at several. */
function kindOf(
  { throughGraph, place, tensorBytes, bytes }: Claim,
  { viewed }: Life,
  path: string[] | null,
): HolderKind {
  if (place === 'cycle') return place;
  if (throughGraph) return 'autograd';
  if (viewed || (tensorBytes ?? Infinity) <= SMALL_VIEW * bytes) return 'view';
  if (place === 'closure' || place === 'traceback' || place === 'generator') return place;
  if (!path || isItem(path.at(-1))) return 'container';
  return path.length > 1 ? 'attribute' : 'variable';
}

/** The line that stores the value under one of the path's names, else the nearest to the holder. */
function siteOf(life: Life, kind: HolderKind, path: string[], scope: SiteFrame | undefined): SiteFrame | null {
  const { own, origin } = life;
  const inScope = own.find((frame) => scope && inSameFunction(frame, scope));
  const names = path.map((step) => step.replace('.', '')).filter((name) => /^\w+$/.test(name));
  const stores = (name: string) => new RegExp(String.raw`^[^=(]*\b${name}\b[^=(]*(?:=(?!=)|\.(?:append|add|extend)\()`);
  const storing = names.reverse().map((name) => own.find(({ source }) => stores(name).test(source ?? '')));
  const caller = callerOfModule(life);
  const nearest = kind === 'autograd' ? [caller] : [kind === 'variable' && inScope, ...storing, caller];
  const inFile = own.find(({ file }) => file === scope?.file);
  return nearest.find(Boolean) || (inFile ?? own[0] ?? origin.site);
}
