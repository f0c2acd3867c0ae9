// What a freed block leaves running in its bytes.
import { FIRM } from '../evidence/weight.ts';
import type { Tenant } from '../memory/address-space.ts';
import { distance, type Range } from '../memory/range-map.ts';
import { type Clock, precedes, type Stamp } from '../ordering/clock.ts';
import type { History } from './history.ts';
import { type Leftover, leftoverOf } from './leftover-index.ts';
import type { PlacedAccess, Span } from './placed-access.ts';

/** How many of a block's newest accesses may replace older ones; it only bounds the cost of freeing it. */
export const MOST_REPLACEMENTS = 8;
/** Shorter lists are not worth a search for repeats. */
const MOST_UNSIFTED = 16;
export const SEVERAL_TIMELINES = -1;
const NONE: readonly never[] = [];

/** Whether all that would conflict with an older access conflicts with a newer one too, and as surely. */
export const replaces = (newer: PlacedAccess, stamp: Stamp, older: PlacedAccess): boolean =>
  newer.timeline === stamp.timeline &&
  newer.tick >= stamp.tick &&
  newer.weight === FIRM &&
  (newer.mode !== 'read' || older.mode === 'read');

/** Keeps the parts of an access that none of those already kept replaces. */
function keepOutlasting(
  kept: Leftover[],
  whole: Span & Stamp,
  access: PlacedAccess,
  from = whole.from,
  to = whole.to,
  first = 0,
): void {
  for (let index = first; index < kept.length && index < MOST_REPLACEMENTS; index++) {
    const cover = kept[index]!;
    if (cover.from >= to || from >= cover.to || !replaces(cover.access, whole, access)) continue;
    if (from < cover.from) keepOutlasting(kept, whole, access, from, cover.from, index + 1);
    if (cover.to >= to) return;
    from = cover.to;
  }
  kept.push(leftoverOf(from, to, whole, access));
}

/** Whether two leftovers would give the same finding, with the same lines. */
const isAlike = (a: Leftover, b: Leftover): boolean =>
  a.from === b.from &&
  a.to === b.to &&
  a.timeline === b.timeline &&
  a.access.mode === b.access.mode &&
  a.access.weight === b.access.weight &&
  a.access.call.name === b.access.call.name &&
  a.access.call.stream === b.access.call.stream &&
  a.access.call.stack === b.access.call.stack &&
  a.access.call.forwardStack === b.access.call.forwardStack &&
  a.access.call.captured?.stack === b.access.call.captured?.stack;

/** A doubtful access replaces no other. In a loop that seldom waits, every round's would pile up. */
function withoutEarlierRounds(newestFirst: Leftover[]): Leftover[] {
  const latest = new Map<number, Leftover>();
  return newestFirst.filter((leftover) => {
    const { from, to, tick, access } = leftover;
    if (access.weight === FIRM) return true;
    const { stack, forwardStack, name } = access.call;
    const hash = (Math.imul(Math.imul(stack, 40503) + forwardStack, 8191) + name.length + (from + 3 * to) / 64) >> 1;
    const later = latest.get(hash);
    if (later !== undefined && isAlike(later, leftover) && later.tick >= tick) return false;
    latest.set(hash, leftover);
    return true;
  });
}

/** What may still be running of a block's own accesses and of those that it inherited. */
export function outlasting(history: History, inherited: readonly Leftover[], complete: Readonly<Clock>): Leftover[] {
  const kept: Leftover[] = [];
  for (const access of history.notBefore(complete)) keepOutlasting(kept, access, access);
  for (const leftover of inherited) if (!precedes(leftover, complete)) keepOutlasting(kept, leftover, leftover.access);
  return kept.length > MOST_UNSIFTED ? withoutEarlierRounds(kept) : kept;
}

/** Some of a freed block's bytes. */
export interface Remains extends Range {
  tenant: Tenant;
  bequest: Bequest;
}

/** The leftovers in a range, counted from its start. */
export function leftoversIn(range: Range, beneath: readonly Remains[], complete: Readonly<Clock>): Leftover[] {
  const found: Leftover[] = [];
  for (const freed of beneath) {
    const { bequest, tenant } = freed;
    if (bequest.isOver(complete)) continue;
    const shift = tenant.start === range.start ? 0 : distance(range.start, tenant.start);
    const low = freed.start > range.start ? distance(range.start, freed.start) : 0;
    const high = distance(range.start, freed.end < range.end ? freed.end : range.end);
    for (const leftover of bequest.list(tenant, complete)) {
      const { from, to, access } = leftover;
      if (from + shift >= high || to + shift <= low || precedes(leftover, complete)) continue;
      if (shift === 0 && from >= low && to <= high) found.push(leftover);
      else found.push(leftoverOf(Math.max(low, from + shift), Math.min(high, to + shift), leftover, access));
    }
  }
  return found;
}

/**
 * A freed block's leftovers. Most bytes stay on one stream, whose next tenant follows them all. Their list is then never
 * asked for, so it is made only when it is.
 */
export class Bequest implements Stamp {
  /** Of the latest leftover, if all share it. */
  readonly timeline: number;
  readonly tick: number;
  /** How many tenants' lists wait to be made, counting back from this one. */
  depth = 0;
  #listed: readonly Leftover[] = NONE;
  #history: History | null = null;
  #beneath: readonly Remains[] = NONE;

  static readonly NOTHING = new Bequest({ timeline: 0, tick: 0 });

  private constructor({ timeline, tick }: Stamp) {
    this.timeline = timeline;
    this.tick = tick;
  }

  static of(leftovers: readonly Leftover[]): Bequest {
    const [first] = leftovers;
    if (first === undefined) return Bequest.NOTHING;
    const latest = leftovers.reduce((a, b) => (b.tick > a.tick ? b : a));
    const isOnOne = leftovers.every(({ timeline }) => timeline === first.timeline);
    const bequest = new Bequest(isOnOne ? latest : { timeline: SEVERAL_TIMELINES, tick: 0 });
    bequest.#listed = leftovers;
    return bequest;
  }

  /** `latest` is the newest access of `history`. All of that, and all that runs `beneath` it, is on its timeline. */
  static deferred(latest: Stamp, history: History, beneath: readonly Remains[]): Bequest {
    const bequest = new Bequest(latest);
    bequest.#history = history;
    bequest.#beneath = beneath;
    for (const freed of beneath) bequest.depth = Math.max(bequest.depth, freed.bequest.depth);
    bequest.depth++;
    return bequest;
  }

  isOver(complete: Readonly<Clock>): boolean {
    return this.timeline !== SEVERAL_TIMELINES && precedes(this, complete);
  }

  /** Counted from the start of the block's bytes. */
  list(block: Range, complete: Readonly<Clock>): readonly Leftover[] {
    if (this.#history !== null) {
      this.#listed = outlasting(this.#history, leftoversIn(block, this.#beneath, complete), complete);
      this.#history = null;
      this.#beneath = NONE;
      this.depth = 0;
    }
    return this.#listed;
  }
}
