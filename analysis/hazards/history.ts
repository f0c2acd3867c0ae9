import type { Clock, Stamp } from '../ordering/clock.ts';
import { AccessIndex, type Query } from './access-index.ts';
import { CROWDING } from './crowding.ts';
import { covers, mayConflict, overlaps, type PlacedAccess } from './placed-access.ts';

const FIRST_COMPACTION = 32;
/** Bounds the search for a repeat among accesses of one span. */
const MOST_ALIKE = 16;
const NONE: readonly PlacedAccess[] = [];
const EVERYWHERE = { from: -Infinity, to: Infinity };

/** Whether a later access of the same timeline says all that an earlier one did. */
function repeats(later: PlacedAccess, earlier: PlacedAccess): boolean {
  return (
    covers(later, earlier) &&
    later.mode === earlier.mode &&
    later.block === earlier.block &&
    later.weight === earlier.weight &&
    later.watch === earlier.watch &&
    later.proven === earlier.proven &&
    later.rows === undefined
  );
}

const isSame = (a: PlacedAccess, b: PlacedAccess): boolean =>
  a.from === b.from &&
  a.to === b.to &&
  a.block === b.block &&
  a.mode === b.mode &&
  a.weight === b.weight &&
  a.watch === b.watch &&
  a.proven === b.proven &&
  a.rows?.origin === b.rows?.origin &&
  a.rows?.width === b.rows?.width &&
  a.rows?.pitch === b.rows?.pitch;

/** Accesses of one timeline, newest first. Most scans end at the tick, and never load the access. */
interface Link {
  tick: number;
  access: PlacedAccess;
  older: Link | null;
}

/** The newest link of a timeline. `next` is another timeline's. */
interface Chain extends Link {
  timeline: number;
  next: Chain | null;
}

function oldestFirst(link: Link | null): PlacedAccess[] {
  const accesses: PlacedAccess[] = [];
  for (; link !== null; link = link.older) accesses.push(link.access);
  return accesses.reverse();
}

/** The part of a chain that is still running, with only the latest of accesses that are the same. */
function compacted(chain: Chain, complete: Readonly<Clock>): PlacedAccess[] {
  const kept: PlacedAccess[] = [];
  const byHash = new Map<number, PlacedAccess[]>();
  const done = complete.at(chain.timeline);
  for (let link: Link | null = chain; link !== null && link.tick > done; link = link.older) {
    const { access } = link;
    const hash = access.from * Math.SQRT2 + access.to * Math.PI + access.block.id;
    const alike = byHash.get(hash);
    if (alike?.some((later) => isSame(later, access))) continue;
    if (alike === undefined) byHash.set(hash, [access]);
    else if (alike.length < MOST_ALIKE) alike.push(access);
    kept.push(access);
  }
  return kept.reverse();
}

type Matters<Q> = (earlier: PlacedAccess, query: Q) => boolean;

function conflictingIn<Q extends Query>(index: AccessIndex, query: Q, clock: Readonly<Clock>, matters?: Matters<Q>) {
  return index
    .find(query, clock, ({ access }) => matters?.(access, query) ?? true)
    .map(({ access }) => access)
    .sort((a, b) => a.timeline - b.timeline);
}

/** The accesses of one block that may still be running. They are simply listed until a scan of them grows long. */
export class History {
  /** The recent ones. They are linked, since arrays would double the loads and the garbage of each access. */
  #first: Chain | null = null;
  #timelines = 0;
  #size = 0;
  #complete: Readonly<Clock> | undefined;
  #compactAt = FIRST_COMPACTION;
  #older: { index: AccessIndex; newest: Map<number, PlacedAccess> } | null = null;

  add(access: PlacedAccess, complete: Readonly<Clock>): void {
    this.#complete = complete;
    const chain = this.#chainOf(access.timeline);
    if (chain !== null && repeats(access, chain.access)) {
      chain.tick = access.tick;
      chain.access = access;
      return;
    }
    this.#list(access, chain);
    if (chain === null && this.#timelines > CROWDING.mostListed) this.#moveToIndex(complete);
    else if (this.#size >= this.#compactAt) this.#compact(complete);
  }

  /**
   * The accesses that a clock does not follow, that overlap a query and may conflict with it, each timeline's newest
   * first. Of a crowd of them it gives the newest, so a caller says through `matters` which ones it would pass over.
   */
  conflicting<Q extends Query>(query: Q, clock: Readonly<Clock>, matters?: Matters<Q>) {
    let found: PlacedAccess[] | undefined;
    let scanned = 0;
    for (let chain = this.#first; chain !== null; chain = chain.next) {
      const followed = clock.at(chain.timeline);
      for (let link: Link | null = chain; link !== null && link.tick > followed; link = link.older, scanned++) {
        const earlier = link.access;
        if (overlaps(earlier, query) && mayConflict(earlier, query) && (matters?.(earlier, query) ?? true))
          (found ??= []).push(earlier);
      }
    }
    if (this.#older !== null) found = [...(found ?? NONE), ...conflictingIn(this.#older.index, query, clock, matters)];
    if (scanned > CROWDING.mostListed) this.#moveToIndex(this.#complete!);
    return found ?? NONE;
  }

  /** All that a clock does not follow, each timeline's newest first. They may be many: do not ask at every event. */
  notBefore(clock: Readonly<Clock>): readonly PlacedAccess[] {
    let found: PlacedAccess[] | undefined;
    for (let chain = this.#first; chain !== null; chain = chain.next) {
      const followed = clock.at(chain.timeline);
      for (let link: Link | null = chain; link !== null && link.tick > followed; link = link.older) {
        (found ??= []).push(link.access);
      }
    }
    if (this.#older === null) return found ?? NONE;
    const older = this.#older.index.all(EVERYWHERE, clock).sort((a, b) => b.serial - a.serial);
    for (const { access } of older) (found ??= []).push(access);
    return found ?? NONE;
  }

  get latestOfOnlyTimeline(): Stamp | undefined {
    return this.#timelines === 1 && this.#older === null ? this.#first! : undefined;
  }

  newest(timeline: number): PlacedAccess | undefined {
    return this.#chainOf(timeline)?.access ?? this.#older?.newest.get(timeline);
  }

  #chainOf(timeline: number): Chain | null {
    let chain = this.#first;
    while (chain !== null && chain.timeline !== timeline) chain = chain.next;
    return chain;
  }

  /** `chain` is that of its timeline, if there is one. */
  #list(access: PlacedAccess, chain: Chain | null): void {
    const { timeline, tick } = access;
    this.#size++;
    if (chain !== null) {
      chain.older = { tick: chain.tick, access: chain.access, older: chain.older };
      chain.tick = tick;
      chain.access = access;
      return;
    }
    const added = { tick, access, older: null, timeline, next: null };
    let last = this.#first;
    while (last?.next) last = last.next;
    if (last === null) this.#first = added;
    else last.next = added;
    this.#timelines++;
  }

  #takeChains(): Chain[] {
    const chains: Chain[] = [];
    for (let chain = this.#first; chain !== null; chain = chain.next) chains.push(chain);
    this.#first = null;
    this.#timelines = this.#size = 0;
    return chains;
  }

  #compact(complete: Readonly<Clock>): void {
    this.#older?.index.forgetComplete();
    if (this.#older?.index.isEmpty) this.#older = null;
    for (const chain of this.#takeChains()) {
      for (const access of compacted(chain, complete)) this.#list(access, this.#chainOf(access.timeline));
    }
    this.#compactAt = Math.max(FIRST_COMPACTION, 2 * this.#size);
  }

  #moveToIndex(complete: Readonly<Clock>): void {
    const { index, newest } = (this.#older ??= { index: new AccessIndex(complete), newest: new Map() });
    const chains = this.#takeChains();
    for (const chain of chains) newest.set(chain.timeline, chain.access);
    const accesses = chains.flatMap(oldestFirst).sort((a, b) => a.call.time - b.call.time);
    index.add(accesses.map((access) => ({ from: access.from, to: access.to, rows: access.rows, access })));
    this.#compactAt = 2 * CROWDING.mostListed;
  }
}
