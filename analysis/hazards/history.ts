import { type Clock, precedes, type Stamp } from '../ordering/clock.ts';
import { sumOf } from '../sum.ts';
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

/** The recent accesses of one timeline, newest first. Most scans end at its stamp, and never load the access. */
interface Chain extends Stamp {
  access: PlacedAccess;
  older: Chain | null;
}

const extended = (older: Chain | null, access: PlacedAccess): Chain => ({
  timeline: access.timeline,
  tick: access.tick,
  access,
  older,
});

function oldestFirst(chain: Chain | null): PlacedAccess[] {
  const accesses: PlacedAccess[] = [];
  for (; chain !== null; chain = chain.older) accesses.push(chain.access);
  return accesses.reverse();
}

/** The part of a chain that is still running, newest first, with only the latest of accesses that are the same. */
function compacted(chain: Chain | null, complete: Readonly<Clock>): PlacedAccess[] {
  const kept: PlacedAccess[] = [];
  const byHash = new Map<number, PlacedAccess[]>();
  for (; chain !== null && !precedes(chain, complete); chain = chain.older) {
    const { access } = chain;
    const hash = access.from * Math.SQRT2 + access.to * Math.PI + access.block.id;
    const alike = byHash.get(hash);
    if (alike?.some((later) => isSame(later, access))) continue;
    if (alike === undefined) byHash.set(hash, [access]);
    else if (alike.length < MOST_ALIKE) alike.push(access);
    kept.push(access);
  }
  return kept;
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
  #chains: Chain[] = [];
  #size = 0;
  #complete: Readonly<Clock> | undefined;
  #compactAt = FIRST_COMPACTION;
  #older: { index: AccessIndex; newest: Map<number, PlacedAccess> } | null = null;

  add(access: PlacedAccess, complete: Readonly<Clock>): void {
    this.#complete = complete;
    const chains = this.#chains;
    const index = this.#indexOf(access.timeline);
    const chain = index < 0 ? null : chains[index]!;
    if (chain === null) {
      // Most blocks have one timeline, and a first `push` makes room for 17.
      if (chains.length === 0) this.#chains = [extended(null, access)];
      else chains.push(extended(null, access));
      if (this.#chains.length > CROWDING.mostListed) return this.#moveToIndex(complete);
    } else if (repeats(access, chain.access)) {
      chain.tick = access.tick;
      chain.access = access;
      return;
    } else {
      chains[index] = extended(chain, access);
    }
    if (++this.#size >= this.#compactAt) this.#compact(complete);
  }

  /**
   * The accesses that a clock does not follow, that overlap a query and may conflict with it, each timeline's newest
   * first. Of a crowd of them it gives the newest, so a caller says through `matters` which ones it would pass over.
   */
  conflicting<Q extends Query>(query: Q, clock: Readonly<Clock>, matters?: Matters<Q>) {
    let found: PlacedAccess[] | undefined;
    let scanned = 0;
    for (const chain of this.#chains) {
      const followed = clock.at(chain.timeline);
      for (let link: Chain | null = chain; link !== null && link.tick > followed; link = link.older, scanned++) {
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
    for (const chain of this.#chains) {
      for (let link: Chain | null = chain; link !== null && !precedes(link, clock); link = link.older) {
        (found ??= []).push(link.access);
      }
    }
    if (this.#older === null) return found ?? NONE;
    const older = this.#older.index.all(EVERYWHERE, clock).sort((a, b) => b.serial - a.serial);
    for (const { access } of older) (found ??= []).push(access);
    return found ?? NONE;
  }

  newest(timeline: number): PlacedAccess | undefined {
    return this.#chains[this.#indexOf(timeline)]?.access ?? this.#older?.newest.get(timeline);
  }

  #indexOf(timeline: number): number {
    const chains = this.#chains;
    for (let index = 0; index < chains.length; index++) if (chains[index]!.timeline === timeline) return index;
    return -1;
  }

  #compact(complete: Readonly<Clock>): void {
    this.#older?.index.forgetComplete();
    if (this.#older?.index.isEmpty) this.#older = null;
    const kept = this.#chains.map((chain) => compacted(chain, complete));
    this.#chains = kept.flatMap((accesses) => accesses.reduceRight<Chain | null>(extended, null) ?? []);
    this.#size = sumOf(kept, (accesses) => accesses.length);
    this.#compactAt = Math.max(FIRST_COMPACTION, 2 * this.#size);
  }

  #moveToIndex(complete: Readonly<Clock>): void {
    const { index, newest } = (this.#older ??= { index: new AccessIndex(complete), newest: new Map() });
    for (const chain of this.#chains) newest.set(chain.timeline, chain.access);
    const accesses = this.#chains.flatMap(oldestFirst).sort((a, b) => a.call.time - b.call.time);
    index.add(accesses.map((access) => ({ from: access.from, to: access.to, rows: access.rows, access })));
    this.#chains = [];
    this.#size = 0;
    this.#compactAt = 2 * CROWDING.mostListed;
  }
}
