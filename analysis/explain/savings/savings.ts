// What to free, and what the peak would then be.
import type { Peak } from '../../records.ts';
import { sumOf } from '../../sum.ts';
import { formatBytes, formatShare } from '../../units.ts';
import type { DeviceAnswers, Saving, SavingsSummary } from '../answers.ts';
import { type CallSites, siteName } from '../call-sites.ts';
import { Holders, type Holding, type SourceLine } from './holders.ts';
import { type Failure, makesRoom } from './room.ts';
import { bytesAt, isSpareAt, Levels } from './levels.ts';
import { type Course, Spares, type Unneeded } from './spares.ts';
import type { Uses } from './uses.ts';
import { caveats, describeHolder, NO_ACCESSES, remedy, whyWithheld } from './words.ts';

const LISTED = { savings: 5, idle: 3, blocks: 20 };
const REPLAYED = 24;
/** A smaller fall is not worth an edit. */
const LEAST = { share: 0.02, bytes: 2 ** 20 };

export interface SavingsFacts extends Course {
  /** Null for a trace without accesses. */
  uses: Uses | null;
  sourceLine: SourceLine;
  peak: Peak | null;
  /** The first request that failed. */
  failure: Failure | undefined;
}

interface Group {
  holding: Holding;
  spares: Unneeded[];
}

type Answer = Pick<DeviceAnswers, 'savings' | 'savingsSummary'>;

export function explainSavings(sites: CallSites, facts: SavingsFacts): Answer {
  const { uses, peak, failure } = facts;
  if (!uses) return unchecked(NO_ACCESSES);
  const withheld = whyWithheld(uses.unseen);
  if (withheld || !peak) return unchecked(withheld ?? 'No memory is in use.');

  const spares = new Spares(sites, uses, facts);
  const levels = new Levels(sites);
  const holders = new Holders(facts.sourceLine);
  const moments = failure ? [peak.time, failure.time] : [peak.time];
  const least = Math.max(LEAST.bytes, LEAST.share * peak.bytes);
  const weight = ({ spares }: Group) => Math.max(...moments.map((time) => bytesAt(time, spares)));

  const rank = (unneeded: Unneeded[], most: number) =>
    grouped(sites, uses, holders, unneeded)
      .map((group) => ({ group, weight: weight(group) }))
      .sort((a, b) => b.weight - a.weight)
      .slice(0, REPLAYED)
      .map(({ group, weight }) => ({
        ...group,
        weight,
        saving: describe(sites, uses, group, levels, { peak, failure }),
      }))
      .filter(
        ({ saving, weight }) => peak.bytes - saving.peakBytesAfter >= least || (saving.makesRoom && weight >= least),
      )
      .sort((a, b) => a.saving.peakBytesAfter - b.saving.peakBytesAfter)
      .slice(0, most);

  const tails = ofOriginsSpareAt(moments, sites, (block) => spares.tail(block));
  const found = rank(tails, LISTED.savings);
  const waits = ofOriginsSpareAt(moments, sites, (block) => spares.wait(block));
  const together = found.flatMap((group) => group.spares);
  const savings = found.map(({ saving }) => saving);
  const figures = {
    deadBytes: bytesAt(peak.time, tails),
    idleBytes: bytesAt(peak.time, waits),
    peakBytesAfterAll: peak.bytes - levels.fall(together),
  };
  return {
    savings,
    savingsSummary: {
      checked: true,
      ...figures,
      idle: rank(waits, LISTED.idle).map(({ saving }) => saving),
      verdict: [verdict(savings, peak, figures.peakBytesAfterAll), ...roomFor(sites, failure, savings, together)].join(
        ' ',
      ),
      advice: savings.length > 0 ? caveats(uses.unseen) : [],
    },
  };
}

function unchecked(verdict: string): Answer {
  const figures = { deadBytes: null, idleBytes: null, peakBytesAfterAll: null };
  const savingsSummary: SavingsSummary = { checked: false, ...figures, idle: [], verdict, advice: [] };
  return { savings: [], savingsSummary };
}

/** An edit changes every block of a line, and helps only if one of them is spare at a moment that matters. */
function ofOriginsSpareAt(
  moments: number[],
  sites: CallSites,
  spareOf: (block: number) => Unneeded | null,
): Unneeded[] {
  const { count, allocTime, freeTime } = sites.history.blocks;
  const origins = new Set<number>();
  for (const time of moments) {
    for (let i = 0; i < count && allocTime[i]! <= time; i++) {
      const spare = freeTime[i]! > time && spareOf(i);
      if (spare && isSpareAt(time, spare)) origins.add(sites.originOf[i]!);
    }
  }
  const spares: Unneeded[] = [];
  for (let i = 0; i < count; i++) {
    const spare = origins.has(sites.originOf[i]!) && spareOf(i);
    if (spare) spares.push(spare);
  }
  return spares;
}

/** By the line to change. Its blocks may end in several ways, of which the one with most bytes speaks for all. */
function grouped(sites: CallSites, uses: Uses, holders: Holders, unneeded: Unneeded[]): Group[] {
  const { frames } = sites.history;
  const lifeOf = ({ block, viewBytes, kind }: Unneeded) =>
    [sites.originOf[block], uses.lastStack[block], uses.freeStack[block], viewBytes > 0, kind].join();
  const lives = [...Map.groupBy(unneeded, lifeOf).values()].map((spares) => {
    const { block, viewBytes, kind } = spares[0]!;
    const origin = sites.ofBlock(block);
    const [lastUsed, freed] = [frames(uses.lastStack[block]!), frames(uses.freeStack[block]!)];
    const own = sites.ownFrames(origin.frames);
    const holding: Holding =
      kind === 'idle'
        ? { site: own[0] ?? origin.site, kind: 'autograd', name: null, intermediate: false }
        : holders.of({ origin, own, lastUsed, freed, viewed: viewBytes > 0 });
    const key = [
      holding.site?.file ?? origin.key,
      holding.site?.line,
      kind,
      holding.intermediate,
      origin.role === 'backward',
    ].join('\n');
    return { key, holding, spares, bytes: sumOf(spares, (spare) => spare.bytes) };
  });
  lives.sort((a, b) => b.bytes - a.bytes);
  return [...Map.groupBy(lives, ({ key }) => key).values()].map((alike) => ({
    holding: alike[0]!.holding,
    spares: alike.flatMap(({ spares }) => spares),
  }));
}

function describe(
  sites: CallSites,
  uses: Uses,
  { holding, spares }: Group,
  levels: Levels,
  { peak, failure }: { peak: Peak; failure: SavingsFacts['failure'] },
): Saving {
  const { blocks, idBase } = sites.history;
  const { block, kind, viewBytes } = spares[0]!;
  const callSite = sites.callSite([...new Set(spares.map((spare) => sites.ofBlock(spare.block)))]);
  const { site } = holding;
  const atPeak = spares.filter((spare) => isSpareAt(peak.time, spare)).sort((a, b) => b.bytes - a.bytes);
  const lastUsed = kind === 'dead' ? sites.history.frames(uses.lastStack[block]!) : [];
  const user =
    lastUsed.find((frame) => frame.file === site?.file && frame.function === site.function) ??
    sites.ownFrames(lastUsed)[0];
  const lastUse = user ? siteName(user) : null;
  return {
    ...callSite,
    ...(site && site !== callSite.site && { site, name: siteName(site) }),
    kind,
    bytes: bytesAt(peak.time, atPeak),
    blocks: atPeak.length,
    blockIds: atPeak.slice(0, LISTED.blocks).map((spare) => idBase + blocks.id[spare.block]!),
    peakBytesAfter: peak.bytes - levels.fall(spares),
    makesRoom: failure ? makesRoom(sites, failure, spares) : null,
    holder: describeHolder(holding),
    holderKind: holding.kind,
    lastUse,
    remedy: remedy(holding, { kind, lastUse, role: callSite.role }, viewBytes),
  };
}

function verdict([first, ...more]: Saving[], peak: Peak, afterAll: number): string {
  if (!first) return `No line was found whose memory, freed sooner, lowers the peak by ${formatShare(LEAST.share, 1)}.`;
  if (afterAll === peak.bytes) return 'No saving lowers the peak.';
  const fall = `Free what ${first.name} allocates sooner, and the peak falls from ${formatBytes(peak.bytes)} to ${formatBytes(first.peakBytesAfter)}.`;
  if (formatBytes(afterAll) === formatBytes(first.peakBytesAfter)) return fall;
  return `${fall} With ${more.length === 1 ? 'both' : `all ${more.length + 1}`} savings it falls to ${formatBytes(afterAll)}.`;
}

function roomFor(
  sites: CallSites,
  failure: SavingsFacts['failure'],
  savings: Saving[],
  together: Unneeded[],
): string[] {
  if (!failure) return [];
  if (savings.length === 0)
    return ['What the failed step had just made counts as needed: it might have been read next.'];
  const request = `the failed request of ${formatBytes(failure.size)}`;
  const enough = savings.find((saving) => saving.makesRoom);
  if (enough) return [`The saving at ${enough.name} makes room for ${request}.`];
  return [
    makesRoom(sites, failure, together)
      ? `Together they make room for ${request}.`
      : `That is not enough for ${request}.`,
  ];
}
