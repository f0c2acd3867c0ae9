// Gathers unneeded blocks by the edit that would free them.
import { sumOf } from '../../sum.ts';
import type { SiteFrame } from '../answers.ts';
import type { CallSites } from '../call-sites.ts';
import { isBackward } from '../roles.ts';
import { moduleOf } from '../scopes.ts';
import { type Claim, foundHolding, keysOf } from './holders-found.ts';
import { HoldersInSource } from './holders-in-source.ts';
import type { Holding, Life, SourceLine } from './holding.ts';
import { isInPassing, lastSighted } from './sightings.ts';
import type { Unneeded } from './spares.ts';
import type { Uses } from './uses.ts';

export interface Group {
  holding: Holding;
  /** Those that speak for the group come first. */
  spares: Unneeded[];
  /** For idle blocks, the module that made them. */
  module?: string | null;
}

/** Blocks that were made, last used and freed alike. */
interface Alike {
  life: Life;
  spares: Unneeded[];
  bytes: number;
}

/** Largest first. */
function byLife(sites: CallSites, uses: Uses, unneeded: Unneeded[]): Alike[] {
  const { frames } = sites.history;
  const keyOf = ({ block, viewBytes, kind }: Unneeded) =>
    [sites.originOf[block], uses.lastStack[block], uses.freeStack[block], viewBytes > 0, kind].join();
  return [...Map.groupBy(unneeded, keyOf).values()]
    .map((spares) => {
      const { block, viewBytes } = spares[0]!;
      const origin = sites.ofBlock(block);
      const [lastUsed, freed] = [frames(uses.lastStack[block]!), frames(uses.freeStack[block]!)];
      const life = { origin, own: sites.ownFrames(origin.frames), lastUsed, freed, viewed: viewBytes > 0 };
      return { life, spares, bytes: sumOf(spares, (spare) => spare.bytes) };
    })
    .sort((a, b) => b.bytes - a.bytes);
}

/** Checkpointing takes a module, where there is one. */
export function groupIdle(sites: CallSites, uses: Uses, unneeded: Unneeded[]): Group[] {
  const located = byLife(sites, uses, unneeded).map(({ life: { own, origin }, spares }) => {
    return { site: own[0] ?? origin.site, module: moduleOf(origin.frames), spares };
  });
  return [...Map.groupBy(located, ({ module, site }) => module ?? `${site?.file}\n${site?.line}`).values()].map(
    (alike) => ({
      holding: { site: alike[0]!.site, kind: 'autograd', names: [], intermediate: false },
      module: alike[0]!.module,
      spares: alike.flatMap(({ spares }) => spares),
    }),
  );
}

export function groupDead(sites: CallSites, uses: Uses, sourceLine: SourceLine, unneeded: Unneeded[]): Group[] {
  const inSource = new HoldersInSource(sourceLine);
  const lives = byLife(sites, uses, unneeded);
  // A search looks at a few blocks of each stack, and they speak for the rest.
  const claimsOf = new Map(
    [...Map.groupBy(lives, ({ life }) => life.origin)].map(([origin, alike]) => [
      origin,
      alike.flatMap((one) => claimsOn(uses, one)),
    ]),
  );
  const lineKey = ({ site, intermediate }: Holding, { life: { origin } }: Alike) =>
    [site?.file ?? origin.key, site?.line, intermediate, origin.role === 'backward'].join('\n');
  const parts = lives.flatMap((alike) => {
    const claims = claimsOf.get(alike.life.origin)!;
    const holding = claims.length > 0 ? foundHolding(claims, alike.life) : inSource.of(alike.life);
    if (holding.kind === null && isWithinStatement(sites, alike.life)) return [];
    return { ...alike, claims, holding, line: lineKey(holding, alike) };
  });
  const found = parts.filter(({ claims }) => claims.length > 0).reverse();
  const keysAt = new Map(found.map(({ line, claims, holding }) => [line, keysOf(claims, holding.site)]));
  const keyed = (part: (typeof parts)[number]) =>
    (part.claims.length > 0 ? keysOf(part.claims, part.holding.site) : (keysAt.get(part.line) ?? [part.line])).map(
      (key) => `${part.spares[0]!.kind}\n${key}`,
    );
  return connected(parts, keyed).map((alike) => {
    const claims = [...new Set(alike.map((part) => part.claims))].flat();
    const first = alike.find((part) => part.claims.length > 0) ?? alike[0]!;
    return {
      holding: claims.length > 0 ? foundHolding(claims, first.life) : first.holding,
      spares: [first, ...alike.filter((part) => part !== first)].flatMap(({ spares }) => spares),
    };
  });
}

/** A value without a name that one line makes, uses and drops, as the loss in `loss_of(x).backward()`. */
function isWithinStatement(sites: CallSites, { own: [made], lastUsed, freed }: Life): boolean {
  const isThere = (frames: SiteFrame[]) => {
    const [frame] = sites.ownFrames(frames);
    return frame?.file === made?.file && frame?.line === made?.line;
  };
  return made !== undefined && isThere(lastUsed) && isThere(freed);
}

function claimsOn(uses: Uses, { life, spares }: Alike): Claim[] {
  // A backward pass makes the graph let go of what it read, unless nothing else can explain why that lives on.
  const graphIsSpent = isBackward(life.lastUsed);
  return spares.flatMap(({ block, bytes, from, to }) => {
    const found = lastSighted(uses.sightings.get(block), from, to).filter((one) => !isInPassing(one));
    const direct = found.filter(({ throughGraph }) => !throughGraph);
    return (graphIsSpent && direct.length > 0 ? direct : found).map((sighting) => ({ ...sighting, block, bytes }));
  });
}

/** Items that share any key, directly or through others, in their order. */
function connected<T>(items: T[], keysOf: (item: T) => string[]): T[][] {
  const parent = new Map<string, string>();
  const find = (key: string): string => (parent.has(key) ? find(parent.get(key)!) : key);
  const firstKeys = items.map((item) => {
    const [first, ...more] = keysOf(item);
    for (const key of more) if (find(key) !== find(first!)) parent.set(find(key), find(first!));
    return first!;
  });
  return [...Map.groupBy(items, (_, index) => find(firstKeys[index]!)).values()];
}
