// What to free, and what the peak would then be.
import type { Peak } from '../../records.ts';
import type { DeviceAnswers, Saving, SavingsSummary } from '../answers.ts';
import { type CallSites, siteName } from '../call-sites.ts';
import { isBackward } from '../roles.ts';
import { type Group, groupDead, groupIdle } from './groups.ts';
import { inSameFunction, type SourceLine } from './holding.ts';
import { type Failure, makesRoom } from './room.ts';
import { bytesAt, isSpareAt, Levels } from './levels.ts';
import { type Course, Spares, type Unneeded } from './spares.ts';
import type { Uses } from './uses.ts';
import { LEAST_FALL, verdict } from './verdict.ts';
import { caveats, describeHolder, NO_ACCESSES, remedy, whyWithheld } from './words.ts';

const LISTED = { savings: 5, idle: 3, blocks: 20 };
const REPLAYED = 24;

export interface SavingsFacts extends Course {
  /** Null for a trace without accesses. */
  uses: Uses | null;
  sourceLine: SourceLine;
  peak: Peak | null;
  /** The first request that failed. */
  failure: Failure | undefined;
}

type Answer = Pick<DeviceAnswers, 'savings' | 'savingsSummary'>;

export function explainSavings(sites: CallSites, facts: SavingsFacts): Answer {
  const { uses, peak, failure } = facts;
  if (!uses) return unchecked(NO_ACCESSES);
  const withheld = whyWithheld(uses.unseen);
  if (withheld || !peak) return unchecked(withheld ?? 'No memory is in use.');

  const spares = new Spares(sites, uses, facts);
  const levels = new Levels(sites);
  const moments = failure ? [peak.time, failure.time] : [peak.time];
  const least = Math.max(LEAST_FALL.bytes, LEAST_FALL.share * peak.bytes);
  const weight = ({ spares }: Group) => Math.max(...moments.map((time) => bytesAt(time, spares)));

  const rank = (groups: Group[], most: number) =>
    groups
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
  const found = rank(groupDead(sites, uses, facts.sourceLine, tails), LISTED.savings);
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
      lowerBounds: failure !== undefined,
      idle: rank(groupIdle(sites, uses, waits), LISTED.idle).map(({ saving }) => saving),
      verdict: verdict(
        savings,
        peak.bytes,
        figures.peakBytesAfterAll,
        failure && {
          size: failure.size,
          fitsWithAll: () => makesRoom(sites, failure, together),
        },
      ),
      advice: savings.length > 0 ? caveats(uses.unseen) : [],
    },
  };
}

function unchecked(verdict: string): Answer {
  const figures = { deadBytes: null, idleBytes: null, peakBytesAfterAll: null, lowerBounds: false };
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

function describe(
  sites: CallSites,
  uses: Uses,
  { holding, spares, module = null }: Group,
  levels: Levels,
  { peak, failure }: { peak: Peak; failure: SavingsFacts['failure'] },
): Saving {
  const { blocks, idBase } = sites.history;
  const { block, kind, viewBytes } = spares[0]!;
  const callSite = sites.callSite([...new Set(spares.map((spare) => sites.ofBlock(spare.block)))]);
  const { site } = holding;
  const atPeak = spares.filter((spare) => isSpareAt(peak.time, spare)).sort((a, b) => b.bytes - a.bytes);
  const atFailure = spares.filter((spare) => failure && isSpareAt(failure.time, spare));
  const lastUsed = kind === 'dead' ? sites.history.frames(uses.lastStack[block]!) : [];
  const scope = (holding.kind === 'variable' && holding.scope) || site;
  const inScope = lastUsed.find((frame) => scope && inSameFunction(frame, scope));
  const user = inScope ?? sites.ownFrames(lastUsed)[0];
  const lastUse = user ? siteName(user) : null;
  return {
    ...callSite,
    ...(site && site !== callSite.site && { site, name: siteName(site) }),
    kind,
    module,
    bytes: bytesAt(peak.time, atPeak),
    blocks: atPeak.length,
    blockIds: atPeak.slice(0, LISTED.blocks).map((spare) => idBase + blocks.id[spare.block]!),
    peakBytesAfter: peak.bytes - levels.fall(spares),
    makesRoom: failure ? makesRoom(sites, failure, spares) : null,
    holder: describeHolder(holding),
    holderKind: holding.kind,
    lastUse,
    certain: atFailure.every(({ certain }) => certain),
    remedy: remedy(holding, {
      kind,
      lastUse,
      module,
      role: callSite.role,
      viewBytes,
      usedInScope: user !== undefined && inSameFunction(user, holding.scope ?? site ?? user),
      unread: user === site,
      usedByBackward: isBackward(lastUsed),
    }),
  };
}
