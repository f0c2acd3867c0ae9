// What has accessed each byte: its present tenant's work, and the work that earlier tenants left running.
import { FIRM } from '../evidence/weight.ts';
import type { Address } from '../events.ts';
import type { Tenant } from '../memory/address-space.ts';
import { type Range, RangeMap } from '../memory/range-map.ts';
import type { Clock, Stamp } from '../ordering/clock.ts';
import type { Block } from '../records.ts';
import { History } from './history.ts';
import { type Leftover, LeftoverIndex } from './leftover-index.ts';
import {
  leftoversIn,
  Bequest,
  MOST_REPLACEMENTS,
  outlasting,
  type Remains,
  replaces,
  SEVERAL_TIMELINES,
} from './leftovers.ts';
import type { PlacedAccess, Span } from './placed-access.ts';

export interface Occupancy {
  history: History;
  /** The freed bytes that it took over, while `inherited` has not been worked out from them. */
  beneath: readonly Remains[];
  /** Read it through `Shadow.inherited`. It is short: where there is more, that is in `Shadow.crowded`. */
  inherited: readonly Leftover[];
  /** A timeline that is known to follow all that it inherited, or -1. */
  followedBy: number;
  /** An access on that timeline replaces whatever came before it there. */
  isRenewed: boolean;
  /** For a stream-ordered allocation, the point from which it may be used. */
  ready: { stamp: Stamp; block: Block; call: string } | null;
  /** The bytes that nothing is known to have written, where that can be told. */
  unwritten: readonly Span[];
  wasRead: boolean;
  /** The rules that hear of its accesses, once there has been one. */
  listeners: unknown;
}

/** Bytes without a tenant, and the last one that they had. */
interface FreedRange extends Remains {
  /** The block that a kept address into these bytes most likely meant: the last one, or one that it hid. */
  likelyMeant: Block;
  /** That block's contents were never read, so they may have been meant for someone. */
  unread: boolean;
}

/** Bounds the memory of a program that never waits. */
const MOST_DEFERRED_TENANTS = 16;
const NONE: readonly never[] = [];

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
    return (tenant.observed ??= this.#moveIn(tenant)) as Occupancy;
  }

  #moveIn(tenant: Tenant): Occupancy {
    const complete = this.#complete;
    const beneath = tenant.block.pool === null ? NONE : this.#freed.overlapping(tenant.start, tenant.end);
    let timeline: number | undefined;
    for (const { bequest } of beneath) {
      if (bequest.isOver(complete)) continue;
      timeline = timeline === undefined || timeline === bequest.timeline ? bequest.timeline : SEVERAL_TIMELINES;
    }
    const isMixed = timeline === SEVERAL_TIMELINES;
    return {
      history: new History(),
      beneath: timeline === undefined || isMixed ? NONE : beneath,
      inherited: isMixed ? this.crowded.absorb(tenant, leftoversIn(tenant, beneath, complete)) : NONE,
      followedBy: timeline ?? -1,
      isRenewed: false,
      ready: null,
      unwritten: NONE,
      wasRead: false,
      listeners: null,
    };
  }

  inherited(tenant: Tenant): readonly Leftover[] {
    const occupancy = this.occupancy(tenant);
    if (occupancy.beneath !== NONE) {
      occupancy.inherited = this.crowded.absorb(tenant, leftoversIn(tenant, occupancy.beneath, this.#complete));
      occupancy.beneath = NONE;
    }
    return occupancy.inherited;
  }

  add(occupancy: Occupancy, access: PlacedAccess): void {
    const { mode, weight, from, to, block, timeline } = access;
    occupancy.history.add(access, this.#complete);
    if (mode !== 'write') occupancy.wasRead = true;
    if (mode !== 'read' && weight === FIRM && from === 0 && to === block.size && timeline === occupancy.followedBy) {
      occupancy.isRenewed = true;
    }
  }

  /** The work that freed blocks left running in a range, counted from its start. */
  leftoversIn(range: Range): Leftover[] {
    const listed = leftoversIn(range, this.#freed.overlapping(range.start, range.end), this.#complete);
    return [...listed, ...this.crowded.all(range)];
  }

  /** All that may still be running in a tenant's bytes, but for what is in `crowded`. */
  running(tenant: Tenant): Leftover[] {
    const kept = outlasting(this.occupancy(tenant).history, this.inherited(tenant), this.#complete);
    const { assumedHolds } = tenant;
    return assumedHolds ? kept.filter(({ access }) => !assumedHolds.some((held) => held === access.call.stream)) : kept;
  }

  markFreed(tenant: Tenant, bequest = Bequest.NOTHING): void {
    const { start, end, block } = tenant;
    // A temporary that dies on its own line has seldom lent its address.
    const hidden = block.allocStack === block.freeStack ? this.#freed.startingAt(start) : undefined;
    const unread = !this.occupancy(tenant).wasRead;
    const likelyMeant = unread && hidden?.unread ? hidden.likelyMeant : block;
    this.#freed.overwrite({ start, end, tenant, bequest, likelyMeant, unread });
  }

  /** As `markFreed`, for a block that nothing may use again. */
  vacate(tenant: Tenant): void {
    this.markFreed(tenant, this.#deferredBequest(tenant) ?? this.#listedBequest(tenant));
    tenant.observed = null;
  }

  #deferredBequest(tenant: Tenant): Bequest | undefined {
    const { history, beneath, inherited, followedBy, isRenewed } = this.occupancy(tenant);
    const latest = history.latestOfOnlyTimeline;
    if (latest === undefined || inherited.length > 0 || (beneath !== NONE && followedBy !== latest.timeline)) return;
    if (tenant.block.pool === null || tenant.assumedHolds || this.crowded.reaches(tenant)) return;
    const bequest = Bequest.deferred(latest, history, isRenewed ? NONE : beneath);
    return bequest.depth > MOST_DEFERRED_TENANTS ? undefined : bequest;
  }

  #listedBequest(tenant: Tenant): Bequest {
    const running = tenant.block.pool === null ? [] : this.running(tenant);
    if (this.crowded.reaches(tenant)) this.#thinCrowd(tenant, running);
    return Bequest.of(this.crowded.absorb(tenant, running));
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
    crowded.retreatFrom(tenant);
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
