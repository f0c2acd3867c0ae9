// Finds the two sides of each finding in a process's log, and the later occurrences at which they meet again.
import type { Access, OpenProcess, WorkEvent } from '../../analysis/events.ts';
import type { StoredConflict } from '../../db/confirmations.ts';
import { Sites } from './sites.ts';

export interface Site {
  name: string;
  lines: string;
  /** From the pointer that the work is handed to the bytes in conflict. */
  offset: number;
}

export interface Target {
  earlier: Site;
  /** Null where it is no work on a stream: the host, or a free. */
  later: Site | null;
  size: number;
  /** The index of the earlier side's access. */
  access: number;
  /** Of the earlier site, from 1. */
  occurrences: number[];
}

/** An attempt that fails costs the whole time limit. */
const MAX_ATTEMPTS = 6;
/** How many occurrences back a later side looks for the one that it meets. */
const MAX_RECENT = 256;

type ReadLog = (open: OpenProcess) => Promise<void>;

interface Match {
  work: WorkEvent;
  lines: string;
  access: number;
}

async function readWork(readLog: ReadLog, take: (work: WorkEvent, sites: Sites) => void): Promise<void> {
  const sites = new Sites();
  await readLog(() => (event) => {
    if (event.type === 'frame' || event.type === 'stack') sites.declare(event);
    else if (event.type === 'work' && event.kind !== 'collective' && event.kind !== 'host-function') take(event, sites);
  });
}

/** The access that holds the conflict's first byte, else the first that begins within it; or -1. */
function accessTo({ address, size }: StoredConflict, accesses: Access[]): number {
  const reaches = (access: Access) => access.size === null || access.address + BigInt(access.size) > address;
  const distance = (access: Access) => Math.abs(Number(access.address - address));
  const near = accesses.filter((access) => access.address < address + BigInt(size) && reaches(access));
  const sized = near.filter((access) => access.size !== null);
  const [nearest] = (sized.length > 0 ? sized : near).sort((a, b) => distance(a) - distance(b));
  return nearest ? accesses.indexOf(nearest) : -1;
}

/** The analysis moves tied times up by a nanosecond each. */
const MAX_SHIFT_NS = 1000;

async function matchSides(readLog: ReadLog, conflicts: StoredConflict[]): Promise<Map<object, Match>> {
  const matches = new Map<object, Match>();
  const sides = conflicts.flatMap((conflict) => [conflict.earlier, conflict.later].map((side) => ({ conflict, side })));
  const byName = Map.groupBy(sides, ({ side }) => side.kernel ?? side.operation);
  await readWork(readLog, (work, sites) => {
    for (const { conflict, side } of byName.get(work.name) ?? []) {
      const shift = (side.time ?? -1) - work.time;
      if (side.stream !== work.stream || shift < 0 || shift > MAX_SHIFT_NS) continue;
      const access = accessTo(conflict, work.accesses);
      if (access >= 0) matches.set(side, { work, lines: sites.linesOf(work), access });
    }
  });
  return matches;
}

function targetOf(conflict: StoredConflict, earlier: Match, later: Match | undefined): Target | null {
  const accessOf = ({ work, access }: Match) => work.accesses[access]!;
  if (!later && accessOf(earlier).mode === 'write') return null;
  const pointers = [earlier, later ?? earlier].map((match) => accessOf(match).address);
  const start = pointers.reduce((a, b) => (a > b ? a : b), conflict.address);
  const siteOf = (match: Match) => ({
    name: match.work.name,
    lines: match.lines,
    offset: Number(start - accessOf(match).address),
  });
  return {
    earlier: siteOf(earlier),
    later: later ? siteOf(later) : null,
    size: conflict.size - Number(start - conflict.address),
    access: earlier.access,
    occurrences: [],
  };
}

/** As `conflictBetween` in the agent. */
function meet({ earlier, later }: Target, first: WorkEvent, second: WorkEvent): boolean {
  const overlap = (a: Access, b: Access) =>
    a.size === null || b.size === null
      ? a.address + BigInt(earlier.offset) === b.address + BigInt(later!.offset)
      : a.address < b.address + BigInt(b.size) && b.address < a.address + BigInt(a.size);
  const conflict = (a: Access, b: Access) => (a.mode !== 'read' || b.mode !== 'read') && overlap(a, b);
  return first.stream !== second.stream && first.accesses.some((a) => second.accesses.some((b) => conflict(a, b)));
}

/** A first occurrence often cannot be reordered, because loading a kernel waits for the device. So more are listed. */
function occurrenceLister(target: Target, firstTime: number): (work: WorkEvent, sites: Sites) => void {
  const { earlier, later, occurrences } = target;
  let count = 0;
  let recent: { work: WorkEvent; occurrence: number }[] = [];
  return (work, sites) => {
    if (occurrences.length >= MAX_ATTEMPTS) return;
    const isAt = (site: Site | null) => site?.name === work.name && site.lines === sites.linesOf(work);
    if (isAt(later)) {
      const met = recent.findLast((each) => meet(target, each.work, work));
      if (met && !occurrences.includes(met.occurrence)) occurrences.push(met.occurrence);
      if (met) recent = [];
    }
    if (!isAt(earlier)) return;
    count++;
    if (work.time < firstTime) return;
    if (!later || occurrences.length === 0) occurrences.push(count);
    if (recent.push({ work, occurrence: count }) > MAX_RECENT) recent.shift();
  };
}

/** Reads the log twice. A finding whose earlier side cannot be delayed, or whose effect cannot be seen, gets none. */
export async function findTargets(readLog: ReadLog, conflicts: StoredConflict[]): Promise<Map<number, Target>> {
  const matches = await matchSides(readLog, conflicts);
  const targets = new Map<number, Target>();
  const listers = conflicts.flatMap((conflict) => {
    const earlier = matches.get(conflict.earlier);
    const target = earlier && targetOf(conflict, earlier, matches.get(conflict.later));
    if (!target) return [];
    targets.set(conflict.id, target);
    return occurrenceLister(target, earlier.work.time);
  });
  if (listers.length > 0) await readWork(readLog, (work, sites) => listers.forEach((list) => list(work, sites)));
  return targets;
}
