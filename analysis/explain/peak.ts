// Who owns the peak.
import type { Peak } from '../records.ts';
import { formatBytes } from '../units.ts';
import type { Owner, PeakExplanation, Role } from './answers.ts';
import { type CallSites, sumOf, type Usage } from './call-sites.ts';
import { ROLE_NAMES, ROLE_REMEDIES } from './roles.ts';
import { formatShare } from './wording.ts';

const LISTED_OWNERS = 10;
/** Below this share of the total, a part is not worth advice. */
const NOTABLE = 0.2;

export function explainPeak(sites: CallSites, peak: Peak, reservedBytes: number | null): PeakExplanation {
  const usage = sites.usageAt(peak.time);
  const all = sites.owners(usage);
  const owners = all.slice(0, LISTED_OWNERS);
  const unattributedBytes = Math.max(0, peak.bytes - sumOf(all, (owner) => owner.bytes));
  const [first] = owners;
  const { blocks, pools, sees } = sites.history;
  const hasHistory = blocks.count > blocks.preexisting || !sees.lifetimes;
  const level = hasHistory
    ? `Live memory peaks at ${formatBytes(peak.bytes)}.`
    : `The trace has no history; ${formatBytes(peak.bytes)} is live in it.`;
  const share = first && ` ${describeOwner(first, peak.bytes)}.`;

  const advice = liveMemoryAdvice(usage, owners, peak.bytes);
  const spare = (reservedBytes ?? 0) - peak.bytes;
  if (spare > NOTABLE * reservedBytes! && [...pools.values()].some((pool) => pool.allocator === 'pytorch')) {
    const tip = `The allocator reserves ${formatBytes(spare)} more than is ever live. \`memlane whatif\` ranks the settings that could win it back.`;
    advice.splice(spare > peak.bytes / 2 ? 0 : advice.length, 0, tip);
  }
  if (unattributedBytes > NOTABLE * peak.bytes) {
    advice.push(
      `The source does not say who holds ${formatBytes(unattributedBytes)}. Record from the start of the run.`,
    );
  }
  return {
    ...peak,
    reservedBytes,
    verdict: level + (share ?? ''),
    advice,
    owners,
    otherBytes: sumOf(all.slice(LISTED_OWNERS), (owner) => owner.bytes),
    unattributedBytes,
    roles: byRole(usage),
  };
}

function describeOwner(owner: Owner, totalBytes: number): string {
  const amount = `${formatBytes(owner.bytes)} (${formatShare(owner.bytes, totalBytes)})`;
  return isAnonymous(owner) ? `${amount} has no stack` : `The largest share, ${amount}, is from ${owner.name}`;
}

function isAnonymous(owner: Owner): boolean {
  return !owner.site && owner.role === 'other' && owner.name.includes('no stack');
}

/** How to hold less, by the parts that matter. */
export function liveMemoryAdvice(usage: Usage[], owners: Owner[], totalBytes: number): string[] {
  return byRole(usage)
    .filter(({ bytes }, rank) => rank === 0 || bytes >= NOTABLE * totalBytes)
    .flatMap(({ role, bytes }) => {
      if (role !== 'other') {
        return `The ${ROLE_NAMES[role]} ${role === 'weights' ? 'hold' : 'holds'} ${formatBytes(bytes)}: ${ROLE_REMEDIES[role]}.`;
      }
      const owner = owners.find((one) => one.role === 'other');
      if (!owner) return [];
      return isAnonymous(owner)
        ? 'Record with stacks, from the start of the run, to see which lines hold the memory.'
        : `${owner.name} holds ${formatBytes(owner.bytes)}: free it sooner, make it smaller or keep it on the host.`;
    });
}

function byRole(usage: Usage[]): { role: Role; bytes: number }[] {
  return [...Map.groupBy(usage, ({ origin }) => origin.role)]
    .map(([role, group]) => ({ role, bytes: sumOf(group, (entry) => entry.bytes) }))
    .sort((a, b) => b.bytes - a.bytes);
}
