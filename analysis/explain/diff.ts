// Two runs, or two moments of one, compared by call site.
import { sumOf } from '../sum.ts';
import { formatBytes, plural } from '../units.ts';
import { inProse } from './call-sites.ts';
import { compareFindings } from './compare-findings.ts';
import { matchSites } from './match-sites.ts';
import type { Diff, PinnedDiff, Profile, ProfiledSite, ProfileHeading, SiteChange } from './profile.ts';

export function compareSites(before: ProfiledSite[], after: ProfiledSite[]): Pick<Diff, 'sites' | 'unchangedSites'> {
  const counterparts = matchSites(before, after);
  const paired = new Set(counterparts.values());
  const compared = [
    ...after.map((site) => change(counterparts.get(site), site)),
    ...before.filter((site) => !paired.has(site)).map((site) => change(site, undefined)),
  ];
  const sites = compared
    .filter((site) => site.deltaBytes !== 0)
    .sort((a, b) => Math.abs(b.deltaBytes) - Math.abs(a.deltaBytes) || b.deltaBytes - a.deltaBytes);
  return { sites, unchangedSites: compared.filter((site) => site.deltaBytes === 0 && site.after?.bytes).length };
}

function comparePinned(before: Profile, after: Profile): PinnedDiff | null {
  const { sites } = compareSites(before.pinnedSites, after.pinnedSites);
  const deltaBytes = sumOf(sites, (site) => site.deltaBytes);
  return sites.length > 0 ? { deltaBytes, verdict: verdict(deltaBytes, sites[0], 'pinned'), sites } : null;
}

export function diffProfiles(before: Profile, after: Profile): Diff {
  const blind = [before, after].find(({ showsLive }) => !showsLive);
  if (blind) throw new Error(`${blind.title} does not say what was live at ${blind.moment}, so it cannot be compared`);
  // A line is neither new nor gone just because the other side names none.
  const onlyTotals = [before, after].some(({ bytes, sites }) => bytes > 0 && sites.length === 0);
  const { sites, unchangedSites } = onlyTotals ? compareSites([], []) : compareSites(before.sites, after.sites);
  const findings = compareFindings(before, after);
  const deltaBytes = after.bytes - before.bytes;
  return {
    before: heading(before),
    after: heading(after),
    warnings: warnings(before, after),
    deltaBytes,
    verdict: verdict(
      deltaBytes,
      sites[0],
      Math.max(before.devices, after.devices) > 1 ? 'live on the fullest GPU' : 'live',
    ),
    sites,
    unchangedSites,
    pinned: comparePinned(before, after),
    newFindings: findings.added,
    resolvedFindings: findings.resolved,
    keptFindings: after.findings.length - findings.added.length,
    notes: notes(before, after, findings.undecided.length),
  };
}

function change(before: ProfiledSite | undefined, after: ProfiledSite | undefined): SiteChange {
  const { name, site, role, stack, stackIds } = (after ?? before)!;
  const side = (one?: ProfiledSite) =>
    one ? { name: one.name, bytes: one.bytes, blocks: one.blocks, stackIds: one.stackIds } : null;
  return {
    name,
    status: !before ? 'new' : !after ? 'gone' : 'changed',
    deltaBytes: (after?.bytes ?? 0) - (before?.bytes ?? 0),
    before: side(before),
    after: side(after),
    site,
    role,
    stack,
    stackIds,
  };
}

function heading(profile: Profile): ProfileHeading {
  const { title, moment, process, device, devices, bytes, unattributedBytes } = profile;
  const { peakAllocatedBytes, peakReservedBytes, hazardsChecked, outOfMemory } = profile;
  return {
    title,
    moment,
    process,
    device,
    devices,
    bytes,
    unattributedBytes,
    peakAllocatedBytes,
    peakReservedBytes,
    hazardsChecked,
    outOfMemory,
  };
}

function warnings(before: Profile, after: Profile): string[] {
  if (before.title === after.title && before.warnings.join() === after.warnings.join()) return after.warnings;
  const sides = [
    ...after.warnings.map((warning) => `After: ${warning}`),
    ...before.warnings.map((warning) => `Before: ${warning}`),
  ];
  if ((before.outOfMemory === 'fatal') === (after.outOfMemory === 'fatal')) return sides;
  const stopped = before.outOfMemory === 'fatal' ? before : after;
  return [...sides, `${stopped.title} stopped at its failure, so it needs more than its figures show.`];
}

function verdict(deltaBytes: number, largest: SiteChange | undefined, state = 'live'): string {
  if (!largest && deltaBytes === 0) return 'No call site holds more or less GPU memory.';
  const moved = (bytes: number) => `${formatBytes(Math.abs(bytes))} ${bytes > 0 ? 'more' : 'less'}`;
  const total = deltaBytes === 0 ? 'The total is the same' : `${moved(deltaBytes)} is ${state}`;
  if (!largest) return `${total}.`;
  const which = { new: ', which is new', gone: ', which is gone', changed: '' }[largest.status];
  return `${total}. The largest change is ${moved(largest.deltaBytes)} at ${inProse(largest.name)}${which}.`;
}

function notes(before: Profile, after: Profile, undecided: number): string[] {
  const reason = after.whole ? 'was not checked in the same way' : 'does not show a whole run';
  const unchecked = new Set([before, after].filter((run) => !run.hazardsChecked).map((run) => run.title));
  const unattributed = [before, after]
    .filter(({ unattributedBytes }) => unattributedBytes > 0)
    .map(({ title, unattributedBytes }) => `${title} does not say who holds ${formatBytes(unattributedBytes)}.`);
  return [
    ...new Set(unattributed),
    ...(undecided > 0 && after.hazardsChecked
      ? [`${after.title} lacks ${plural(undecided, 'finding')} of ${before.title}, but ${reason}.`]
      : []),
    ...(unchecked.size ? [`Hazards were not checked in ${[...unchecked].join(' or ')}.`] : []),
  ];
}
