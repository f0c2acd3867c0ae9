// How each kind of finding is named and drawn.
import type { FindingKind, FindingView } from '../../db/queries/trace-source.ts';

export const SIDES = ['earlier', 'later'] as const;
export type Side = (typeof SIDES)[number];

interface KindWords {
  title: string;
  /** What is wrong between the two operations. */
  link: string;
  /** Whether a wait is what is missing, so that the waits that do exist matter. */
  ordering: boolean;
  /** Who runs each side, for a source that tells neither streams nor times. */
  actors: [string, string];
  /** For a kind that is drawn by address: what befell the bytes in conflict. */
  bytes?: string;
  /** What each side's block is called, where they differ. */
  blocks?: Record<Side, string>;
}

const TWO_STREAMS: KindWords['actors'] = ['one stream', 'another stream'];
const PROGRAM: KindWords['actors'] = ['program', 'program'];
const TENANTS = { earlier: 'old tenant', later: 'new tenant' };
const missingWait = (title: string) => ({ title, link: 'missing wait', ordering: true, actors: TWO_STREAMS });
const other = (title: string, link: string, actors = PROGRAM) => ({ title, link, ordering: false, actors });

export const KINDS: Record<FindingKind, KindWords> = {
  'unsafe-reuse': missingWait('Unsafe reuse'),
  'free-in-flight': missingWait('Free in flight'),
  'use-before-alloc': missingWait('Use before allocation'),
  'stream-race': missingWait('Stream race'),
  'host-race': { ...missingWait('Host race'), actors: ['stream', 'host'], bytes: 'accessed by both' },
  'out-of-bounds': {
    ...other('Out of bounds', 'overrun'),
    bytes: 'out of bounds',
    blocks: { earlier: 'neighbour', later: "kernel's block" },
  },
  'uninitialised-read': { ...other('Uninitialised read', 'no write'), bytes: 'read, but never written' },
  'graph-overwrite': {
    ...other('Graph overwrite', 'overwritten'),
    bytes: 'overwritten',
    blocks: { earlier: 'temporary', later: 'output' },
  },
  'use-after-free': other('Use after free', 'stale pointer'),
  'stale-graph-pointer': other('Stale graph pointer', 'stale address'),
  'release-mismatch': other('Release mismatch', 'mismatch'),
  'shared-memory-race': other('Shared-memory race', 'missing barrier', ['one thread', 'another thread']),
  'wasted-allocation': other('Wasted allocation', 'never read'),
  'pinned-rounding': other('Pinned memory lost to rounding', 'rounded up'),
  'needless-wait': other('Needless wait', 'host waits'),
};

export function hasTwoTenants({ earlier, later }: FindingView): boolean {
  return (
    earlier.process === later.process &&
    earlier.block !== null &&
    later.block !== null &&
    earlier.block.id !== later.block.id
  );
}

export function tenantName(finding: FindingView, side: Side): string {
  if (!hasTwoTenants(finding)) return 'block';
  return (KINDS[finding.kind].blocks ?? TENANTS)[side];
}

/** The stream, or whoever else runs a side. */
export function actorOf(finding: FindingView, side: Side): string {
  const untimed = finding.earlier.time === null && finding.later.time === null;
  if (untimed) return KINDS[finding.kind].actors[SIDES.indexOf(side)]!;
  const { process, stream } = finding[side];
  return process ? `${process}, ${stream}` : stream;
}

export const GRADE_MEANINGS = {
  observed: 'Seen to happen: the extent of a copy or a memset, or an access that was watched.',
  declared: "Promised by an operator's schema, a collective's interface or a `const` parameter.",
  guessed: "A word among a kernel's parameters, or in a table, that points into a block.",
};
