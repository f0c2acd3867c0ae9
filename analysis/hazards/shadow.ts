// What has touched each byte: its present tenant's work, and the work that earlier tenants left running.
import type { Address } from '../events.ts';
import type { Tenant } from '../memory/address-space.ts';
import { distance, type Range, RangeMap } from '../memory/range-map.ts';
import { type Clock, precedes, type Stamp } from '../ordering/clock.ts';
import type { Block } from '../records.ts';
import { History } from './history.ts';
import { type Span, type Touch } from './touch.ts';

/** An earlier tenant's touch, placed in the bytes of the block that now holds it. */
export interface Leftover extends Span {
  touch: Touch;
  owner: Block;
}

export interface Occupancy {
  history: History;
  inherited: Leftover[];
  /** For a stream-ordered allocation, the point from which it may be used. */
  ready: { stamp: Stamp; block: Block; call: string } | null;
}

/** Bytes without a tenant, and the last one that they had. */
interface Grave extends Range {
  tenant: Tenant;
  /** Counted from the start of `tenant`. */
  leftovers: Leftover[];
}

/** How many of a block's newest touches are tried as stand-ins; it only bounds the cost of burying it. */
const STAND_INS = 8;

/** Keeps the parts of a touch that no later one of its timeline, among those already kept, stands in for. */
function keepOutlasting(kept: Leftover[], from: number, to: number, touch: Touch, owner: Block, first = 0): void {
  for (let index = first; index < kept.length && index < STAND_INS; index++) {
    const cover = kept[index]!;
    if (cover.from >= to || from >= cover.to || !cover.touch.firm) continue;
    if (cover.touch.timeline !== touch.timeline || cover.touch.tick < touch.tick) continue;
    if (from < cover.from) keepOutlasting(kept, from, cover.from, touch, owner, index + 1);
    if (cover.to >= to) return;
    from = cover.to;
  }
  kept.push({ from, to, touch, owner });
}

export class Shadow {
  readonly #complete: Readonly<Clock>;
  readonly #graves = new RangeMap<Grave>();

  /** `complete` is the host's clock. All future work follows it, so what it covers can be forgotten. */
  constructor(complete: Readonly<Clock>) {
    this.#complete = complete;
  }

  occupancy(tenant: Tenant): Occupancy {
    return (tenant.occupancy ??= {
      history: new History(),
      inherited: tenant.block.pool === null ? [] : this.leftoversIn(tenant),
      ready: null,
    });
  }

  /** The work that freed blocks left running in a range, counted from its start. */
  leftoversIn(range: Range): Leftover[] {
    const found: Leftover[] = [];
    for (const grave of this.#graves.overlapping(range.start, range.end)) {
      const { leftovers, tenant } = grave;
      if (leftovers.length === 0) continue;
      const shift = distance(range.start, tenant.start);
      const low = grave.start > range.start ? distance(range.start, grave.start) : 0;
      const high = distance(range.start, grave.end < range.end ? grave.end : range.end);
      for (const { from, to, touch, owner } of leftovers) {
        if (from + shift >= high || to + shift <= low || precedes(touch, this.#complete)) continue;
        found.push({ from: Math.max(low, from + shift), to: Math.min(high, to + shift), touch, owner });
      }
    }
    return found;
  }

  /** All that may still be running in a tenant's bytes. */
  running(tenant: Tenant): Leftover[] {
    const { history, inherited } = this.occupancy(tenant);
    const kept: Leftover[] = [];
    for (const touch of history.notBefore(this.#complete))
      keepOutlasting(kept, touch.from, touch.to, touch, tenant.block);
    for (const { from, to, touch, owner } of inherited) {
      if (!precedes(touch, this.#complete)) keepOutlasting(kept, from, to, touch, owner);
    }
    return kept;
  }

  bury(tenant: Tenant, leftovers: Leftover[]): void {
    this.#graves.overwrite({ start: tenant.start, end: tenant.end, tenant, leftovers });
    tenant.occupancy = null;
  }

  forget(range: Range): void {
    this.#graves.carve(range.start, range.end);
  }

  lastTenantAt(address: Address): Tenant | undefined {
    return this.#graves.containing(address)?.tenant;
  }
}
