// An interval tree that also knows when its accesses ran, so that a search skips those that a clock follows.
import { Clock, join, joinStamp, precedes } from '../ordering/clock.ts';
import type { PlacedAccess, Span } from './placed-access.ts';

const LEAF_SIZE = 8;
const FAN_OUT = 8;
/** Up to this many timelines get branches of their own. */
const FEW_TIMELINES = 8;
const SIZE_CLASSES = 32;

/** A span, and for rows the place of each within its pitch. */
export interface Box extends Span {
  left: number;
  right: number;
  /** Rises with time. For a tree, that of its newest entry. */
  serial: number;
}

export interface Entry extends Box {
  access: PlacedAccess;
  isRemoved: boolean;
  /** Entries are sorted by this first. */
  section: number;
}

const NONE: never[] = [];

const compare = (a: Entry, b: Entry): number =>
  a.section - b.section ||
  a.left - b.left ||
  a.from - b.from ||
  a.to - b.to ||
  a.right - b.right ||
  a.access.timeline - b.access.timeline ||
  a.access.block.id - b.access.block.id ||
  (a.access.rows?.width ?? 0) - (b.access.rows?.width ?? 0) ||
  (a.access.rows?.pitch ?? 0) - (b.access.rows?.pitch ?? 0) ||
  (a.access.rows?.origin ?? 0) - (b.access.rows?.origin ?? 0);

/** A branch can be skipped only if all of it can, so like is kept with like. */
function assignSections(entries: Entry[]): void {
  const timelines: number[] = [];
  const areFew = entries.every(
    ({ access: { timeline } }) => timelines.includes(timeline) || timelines.push(timeline) <= FEW_TIMELINES,
  );
  for (const entry of entries) {
    const sizeClass = (32 - Math.clz32(Math.min(entry.to - entry.from, 2 ** 32 - 1))) >> 1;
    entry.section = (areFew ? entry.access.timeline * SIZE_CLASSES : 0) + sizeClass;
  }
}

function inGroups<T>(items: T[], size: number): T[][] {
  const groups: T[][] = [];
  for (let start = 0; start < items.length; start += size) groups.push(items.slice(start, start + size));
  return groups;
}

export class AccessTree implements Box {
  from = 0;
  to = 0;
  left = 0;
  right = 0;
  serial = 0;
  size = 0;
  readonly branches: AccessTree[];
  #entries: Entry[];
  #parent: AccessTree | null = null;
  #stamps: Clock | null = null;

  private constructor(branches: AccessTree[], entries: Entry[]) {
    this.branches = branches;
    this.#entries = entries;
    for (const branch of branches) branch.#parent = this;
    this.#measure();
  }

  /** Of entries of one kind. It leaves out the complete ones, and all but the latest of those that are alike. */
  static of(all: Entry[], complete: Readonly<Clock>): AccessTree {
    const running = all.filter(({ access, isRemoved }) => !isRemoved && !precedes(access, complete));
    assignSections(running);
    running.sort((a, b) => compare(a, b) || a.access.tick - b.access.tick);
    const entries = running.filter(
      (entry, index) => index + 1 === running.length || compare(entry, running[index + 1]!),
    );
    let level = inGroups(entries, LEAF_SIZE).map((group) => new AccessTree(NONE, group));
    while (level.length > 1) level = inGroups(level, FAN_OUT).map((group) => new AccessTree(group, NONE));
    return level[0] ?? new AccessTree(NONE, NONE);
  }

  /** The earliest clock that follows all of it. */
  get stamps(): Readonly<Clock> {
    if (this.#stamps !== null) return this.#stamps;
    const stamps = new Clock();
    for (const branch of this.branches) join(stamps, branch.stamps);
    // Each rise makes a new clock, so a run of one timeline rises only once.
    let latest: PlacedAccess | undefined;
    for (const { access } of this.#entries) {
      if (latest !== undefined && latest.timeline !== access.timeline) joinStamp(stamps, latest);
      if (latest?.timeline !== access.timeline || latest.tick < access.tick) latest = access;
    }
    if (latest !== undefined) joinStamp(stamps, latest);
    return (this.#stamps = stamps);
  }

  /** Those of a leaf. It sheds the removed ones now, so that no search pays for them twice. */
  ownEntries(): Entry[] {
    if (this.#entries.some(({ isRemoved }) => isRemoved)) {
      this.#entries = this.#entries.filter(({ isRemoved }) => !isRemoved);
      this.#measure();
    }
    return this.#entries;
  }

  collect(into: Entry[]): void {
    for (const branch of this.branches) branch.collect(into);
    for (const entry of this.#entries) into.push(entry);
  }

  #measure(): void {
    this.from = this.left = Infinity;
    this.to = this.right = -Infinity;
    this.serial = 0;
    this.size = this.#entries.length;
    this.#stamps = null;
    for (const entry of this.#entries) this.#enclose(entry);
    for (const branch of this.branches) {
      this.#enclose(branch);
      this.size += branch.size;
    }
    if (this.#parent !== null) this.#parent.#measure();
  }

  #enclose({ from, to, left, right, serial }: Box): void {
    this.from = Math.min(this.from, from);
    this.to = Math.max(this.to, to);
    this.left = Math.min(this.left, left);
    this.right = Math.max(this.right, right);
    this.serial = Math.max(this.serial, serial);
  }
}
