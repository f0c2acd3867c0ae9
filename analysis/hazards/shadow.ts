// What has accessed each byte: its present tenant's work, and the work that earlier tenants left running.
import { FIRM } from '../evidence/weight.ts';
import type { Address } from '../events.ts';
import type { Tenant } from '../memory/address-space.ts';
import { distance, type Range, RangeMap } from '../memory/range-map.ts';
import { type Clock, precedes, type Stamp } from '../ordering/clock.ts';
import type { Block } from '../records.ts';
import { History } from './history.ts';
import { type Leftover, LeftoverIndex, leftoverOf } from './leftover-index.ts';
import { type Span, type PlacedAccess } from './placed-access.ts';

export interface Occupancy {
  history: History;
  /** Short. Where there is more, it is in `Shadow.crowded`. */
  inherited: Leftover[];
  /** A timeline that is known to follow all of `inherited`, or -1. */
  followedBy: number;
  /** For a stream-ordered allocation, the point from which it may be used. */
  ready: { stamp: Stamp; block: Block; call: string } | null;
  /** The bytes that nothing is known to have written, where that can be told. */
  unwritten: readonly Span[];
  wasRead: boolean;
}

/** Bytes without a tenant, and the last one that they had. */
interface FreedRange extends Range {
  tenant: Tenant;
  /** The block that a kept address into these bytes most likely meant: the last one, or one that it hid. */
  likelyMeant: Block;
  /** That block's contents were never read, so they may have been meant for someone. */
  unread: boolean;
  /** Counted from the start of `tenant`. */
  leftovers: Leftover[];
}

/** How many of a block's newest accesses may replace older ones; it only bounds the cost of freeing it. */
const MOST_REPLACEMENTS = 8;

/** Whether all that would conflict with an older access conflicts with a newer one too, and as surely. */
const replaces = (newer: PlacedAccess, stamp: Stamp, older: PlacedAccess): boolean =>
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

export class Shadow {
  readonly crowded: LeftoverIndex;
  readonly #complete: Readonly<Clock>;
  readonly #freed = new RangeMap<FreedRange>();

  /** `complete` is the host's clock. All future work follows it, so what it covers can be forgotten. */
  constructor(complete: Readonly<Clock>) {
    this.#complete = complete;
    this.crowded = new LeftoverIndex(complete);
  }

  occupancy(tenant: Tenant): Occupancy {
    return (tenant.observed ??= {
      history: new History(),
      inherited: tenant.block.pool === null ? [] : this.crowded.absorb(tenant, this.#listedIn(tenant)),
      followedBy: -1,
      ready: null,
      unwritten: [],
      wasRead: false,
    } satisfies Occupancy) as Occupancy;
  }

  /** The work that freed blocks left running in a range, counted from its start. */
  leftoversIn(range: Range): Leftover[] {
    return [...this.#listedIn(range), ...this.crowded.all(range)];
  }

  #listedIn(range: Range): Leftover[] {
    const found: Leftover[] = [];
    for (const freed of this.#freed.overlapping(range.start, range.end)) {
      const { leftovers, tenant } = freed;
      if (leftovers.length === 0) continue;
      const shift = tenant.start === range.start ? 0 : distance(range.start, tenant.start);
      const low = freed.start > range.start ? distance(range.start, freed.start) : 0;
      const high = distance(range.start, freed.end < range.end ? freed.end : range.end);
      for (const leftover of leftovers) {
        const { from, to, access } = leftover;
        if (from + shift >= high || to + shift <= low || precedes(leftover, this.#complete)) continue;
        if (shift === 0 && from >= low && to <= high) found.push(leftover);
        else found.push(leftoverOf(Math.max(low, from + shift), Math.min(high, to + shift), leftover, access));
      }
    }
    return found;
  }

  /** All that may still be running in a tenant's bytes, but for what is in `crowded`. */
  running(tenant: Tenant): Leftover[] {
    const { history, inherited } = this.occupancy(tenant);
    const kept: Leftover[] = [];
    for (const access of history.notBefore(this.#complete)) keepOutlasting(kept, access, access);
    for (const leftover of inherited) {
      if (!precedes(leftover, this.#complete)) keepOutlasting(kept, leftover, leftover.access);
    }
    const { assumedHolds } = tenant;
    return assumedHolds ? kept.filter(({ access }) => !assumedHolds.some((held) => held === access.call.stream)) : kept;
  }

  markFreed(tenant: Tenant, leftovers: Leftover[]): void {
    const { start, end, block } = tenant;
    // A temporary that dies on its own line has seldom lent its address.
    const hidden = block.allocStack === block.freeStack ? this.#freed.startingAt(start) : undefined;
    const unread = !this.occupancy(tenant).wasRead;
    const likelyMeant = unread && hidden?.unread ? hidden.likelyMeant : block;
    this.#freed.overwrite({ start, end, tenant, leftovers, likelyMeant, unread });
  }

  /** As `markFreed`, for a block that nothing may use again. */
  vacate(tenant: Tenant, leftovers: Leftover[]): void {
    if (!this.crowded.isEmpty) this.#thinCrowd(tenant, leftovers);
    this.markFreed(tenant, this.crowded.absorb(tenant, leftovers));
    tenant.observed = null;
  }

  /** Does to the indexed leftovers in a tenant's bytes what `running` does to the listed ones. */
  #thinCrowd(tenant: Tenant, leftovers: Leftover[]): void {
    const { crowded } = this;
    const { block, assumedHolds } = tenant;
    crowded.forgetComplete();
    if (block.pool === null) crowded.remove(tenant);
    if (assumedHolds) crowded.remove(tenant, ({ call }) => assumedHolds.some((held) => held === call.stream));
    for (const own of leftovers.slice(0, MOST_REPLACEMENTS)) {
      if (own.access.block === block && own.access.weight === FIRM)
        crowded.removeNewest(tenant, own, (older) => replaces(own.access, older, older));
    }
  }

  forget(range: Range): void {
    this.#freed.carve(range.start, range.end);
    this.crowded.remove(range);
  }

  freedAt(address: Address): FreedRange | undefined {
    return this.#freed.containing(address);
  }

  nextFreed(address: Address): Address | undefined {
    return this.#freed.above(address)?.start;
  }

  lastTenantAt(address: Address): Tenant | undefined {
    return this.#freed.containing(address)?.tenant;
  }
}
