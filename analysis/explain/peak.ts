// Who owns the peak.
import { whyNotReplayable } from '../allocator/what-if.ts';
import { AUTOTUNING } from '../blame.ts';
import type { Peak } from '../records.ts';
import { sumOf } from '../sum.ts';
import { formatBytes, formatShare } from '../units.ts';
import type { OomExplanation, Owner, PeakExplanation, Role } from './answers.ts';
import { BEFORE_TRACE, type CallSites, hasHistory, isUnplaced, type Usage, WORKSPACES } from './call-sites.ts';
import { recordAdvice } from './record-advice.ts';
import { ROLE_NAMES, ROLE_REMEDIES } from './roles.ts';
import { byScope } from './scopes.ts';

const LISTED_OWNERS = 10;
/** Below this share of the total, a part is not worth advice. */
const NOTABLE = 0.2;
const LEAST_ADVISED_BYTES = 2 ** 20;
const WORKSPACE_REMEDY =
  'each thread and stream that multiplies gets one, and `CUBLAS_WORKSPACE_CONFIG=:4096:2` makes it 8 MiB';
const START_SOONER = 'To see whose it is, start the trace before the program allocates.';

export function explainPeak(
  sites: CallSites,
  peak: Peak,
  reservedBytes: number | null,
  ooms: OomExplanation[],
): PeakExplanation {
  const usage = sites.usageAt(peak.time);
  const all = sites.owners(usage);
  const owners = all.slice(0, LISTED_OWNERS);
  const unattributedBytes = Math.max(0, peak.bytes - sumOf(all, (owner) => owner.bytes));
  const { blocks, sees } = sites.history;
  const sentences = [
    hasHistory(sites.history) || !sees.lifetimes
      ? `Live memory peaks at ${formatBytes(peak.bytes)}.`
      : `The trace has no history; ${formatBytes(peak.bytes)} is live in it.`,
  ];
  if (
    blocks.preexisting > 0 &&
    peak.time <= blocks.allocTime[0]! &&
    unattributedBytes === 0 &&
    hasHistory(sites.history)
  ) {
    const last = formatBytes(sumOf(sites.usageAt(Number.MAX_VALUE), (entry) => entry.bytes));
    if (last !== formatBytes(peak.bytes))
      sentences.push(`The history began late: usage starts at that level and falls to ${last}.`);
  }
  const advice = liveMemoryAdvice(usage, owners, peak.bytes);
  if (unattributedBytes > (owners[0]?.bytes ?? 0)) {
    const part = unattributedBytes === peak.bytes ? 'it' : `${formatBytes(unattributedBytes)} of it`;
    sentences.push(`The source does not say who holds ${part}.`);
    if (!sees.lifetimes && reservedBytes !== null)
      sentences.push(`The pool reserves up to ${formatBytes(reservedBytes)}.`);
    advice.unshift(sees.lifetimes ? START_SOONER : recordAdvice());
  } else if (owners[0]) sentences.push(`${describeOwner(owners[0], peak.bytes)}.`);

  const spare = (reservedBytes ?? 0) - peak.bytes;
  if (spare > NOTABLE * (reservedBytes ?? 0) && peak.bytes >= LEAST_ADVISED_BYTES && !whyNotReplayable(sites.history)) {
    const tip = `The allocator reserves ${formatBytes(spare)} more than is ever live. \`memlane whatif\` ranks the settings that could win it back.`;
    advice.splice(spare > peak.bytes / 2 ? 0 : advice.length, 0, tip);
  }
  return {
    ...peak,
    reservedBytes,
    verdict: sentences.join(' '),
    advice,
    owners,
    otherBytes: sumOf(all.slice(LISTED_OWNERS), (owner) => owner.bytes),
    unattributedBytes,
    roles: byRole(usage),
    scopes: byScope(usage),
    repeatsFailure: ooms.some((oom) => owners.slice(0, 3).every((owner, rank) => isClose(owner, oom.owners[rank]))),
  };
}

const isClose = (a: Owner, b: Owner | undefined): boolean =>
  a.name === b?.name && Math.abs(a.bytes - b.bytes) <= a.bytes / 10;

function describeOwner(owner: Owner, totalBytes: number): string {
  const amount = `${formatBytes(owner.bytes)} (${formatShare(owner.bytes, totalBytes)})`;
  return isAnonymous(owner) ? `${amount} has no stack` : `The largest share, ${amount}, is from ${owner.name}`;
}

function isAnonymous(owner: Owner): boolean {
  return owner.role === 'other' && isUnplaced(owner);
}

/** How to hold less, by the parts that matter. */
export function liveMemoryAdvice(usage: Usage[], owners: Owner[], totalBytes: number): string[] {
  // A smaller batch does nothing for a workspace.
  const workspaceBytes = sumOf(usage, ({ origin, bytes }) => (origin.isWorkspace ? bytes : 0));
  const tensors = byRole(usage.filter(({ origin }) => !origin.isWorkspace));
  const withWorkspaces = new Set(usage.filter(({ origin }) => origin.isWorkspace).map(({ origin }) => origin.role));
  return [...tensors, { role: null, bytes: workspaceBytes }]
    .sort((a, b) => b.bytes - a.bytes)
    .filter(({ bytes }) => bytes >= LEAST_ADVISED_BYTES)
    .filter(({ bytes }, rank) => bytes >= (rank === 0 ? NOTABLE / 2 : NOTABLE) * totalBytes)
    .flatMap(({ role, bytes }) =>
      role
        ? roleAdvice(role, bytes, owners, withWorkspaces.has(role))
        : `cuBLAS's workspaces hold ${formatBytes(bytes)}: ${WORKSPACE_REMEDY}.`,
    );
}

function roleAdvice(role: Role, bytes: number, owners: Owner[], hasWorkspaces: boolean): string | [] {
  if (role !== 'other') {
    const amount = `${formatBytes(bytes)}${hasWorkspaces ? ' besides workspaces' : ''}`;
    return `The ${ROLE_NAMES[role]} ${role === 'weights' ? 'hold' : 'holds'} ${amount}: ${ROLE_REMEDIES[role]}.`;
  }
  const owner = owners.find((one) => one.role === 'other' && one.name !== WORKSPACES);
  if (!owner || owner.bytes < (NOTABLE / 2) * bytes) return [];
  if (owner.name === AUTOTUNING) {
    return `XLA's autotuner holds ${formatBytes(owner.bytes)}, only while it compiles. A filled \`jax_compilation_cache_dir\` spares later runs that.`;
  }
  if (owner.name === BEFORE_TRACE) return START_SOONER;
  return isAnonymous(owner)
    ? 'Hold less at once: use a smaller batch, or free large arrays sooner.'
    : `${owner.name} holds ${formatBytes(owner.bytes)}: free it sooner, make it smaller or keep it on the host.`;
}

function byRole(usage: Usage[]): { role: Role; bytes: number }[] {
  return [...Map.groupBy(usage, ({ origin }) => origin.role)]
    .map(([role, group]) => ({ role, bytes: sumOf(group, (entry) => entry.bytes) }))
    .sort((a, b) => b.bytes - a.bytes);
}
