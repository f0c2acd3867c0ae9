// What has touched each byte: its present tenant's work, and the work that earlier tenants left running.
import type { Address } from '../events.ts';
import type { Tenant } from '../memory/address-space.ts';
import { type Range, RangeMap } from '../memory/range-map.ts';
import { type Clock, precedes, type Stamp } from '../ordering/clock.ts';
import type { Block } from '../records.ts';
import { History } from './history.ts';
import { covers, overlaps, type Span, type Touch } from './touch.ts';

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

/** The parts of a leftover that no later touch stands in for. */
function outlasting(leftover: Leftover, later: readonly Leftover[]): Leftover[] {
  let parts = [leftover];
  for (const cover of later) {
    if (!cover.touch.firm || !overlaps(cover, leftover)) continue;
    if (cover.touch.timeline !== leftover.touch.timeline || cover.touch.tick < leftover.touch.tick) continue;
    if (covers(cover, leftover)) return [];
    parts = parts.flatMap((part) =>
      [
        { ...part, to: Math.min(part.to, cover.from) },
        { ...part, from: Math.max(part.from, cover.to) },
      ].filter(({ from, to }) => from < to),
    );
  }
  return parts;
}

/** How many of a block's newest touches are tried as stand-ins; it only bounds the cost of burying it. */
const STAND_INS = 8;

export class Shadow {
  readonly #complete: Readonly<Clock>;
  readonly #occupancies = new WeakMap<Tenant, Occupancy>();
  readonly #graves = new RangeMap<Grave>();

  /** `complete` is the host's clock. All future work follows it, so what it covers can be forgotten. */
  constructor(complete: Readonly<Clock>) {
    this.#complete = complete;
  }

  occupancy(tenant: Tenant): Occupancy {
    let occupancy = this.#occupancies.get(tenant);
    if (occupancy === undefined) {
      const inherited = tenant.block.pool === null ? [] : this.leftoversIn(tenant);
      this.#occupancies.set(tenant, (occupancy = { history: new History(), inherited, ready: null }));
    }
    return occupancy;
  }

  /** The work that freed blocks left running in a range, counted from its start. */
  leftoversIn(range: Range): Leftover[] {
    const found: Leftover[] = [];
    const size = Number(range.end - range.start);
    for (const grave of this.#graves.overlapping(range.start, range.end)) {
      if (grave.leftovers.length === 0) continue;
      const shift = Number(grave.tenant.start - range.start);
      const low = Math.max(0, Number(grave.start - range.start));
      const high = Math.min(size, Number(grave.end - range.start));
      for (const { touch, owner, ...span } of grave.leftovers) {
        const from = Math.max(low, span.from + shift);
        const to = Math.min(high, span.to + shift);
        if (from < to && !precedes(touch, this.#complete)) found.push({ from, to, touch, owner });
      }
    }
    return found;
  }

  /** All that may still be running in a tenant's bytes. */
  running(tenant: Tenant): Leftover[] {
    const { history, inherited } = this.occupancy(tenant);
    const own = history
      .notBefore(this.#complete)
      .map((touch) => ({ from: touch.from, to: touch.to, touch, owner: tenant.block }));
    const kept: Leftover[] = [];
    for (const leftover of [...own, ...inherited]) {
      if (precedes(leftover.touch, this.#complete)) continue;
      kept.push(...outlasting(leftover, kept.length > STAND_INS ? kept.slice(0, STAND_INS) : kept));
    }
    return kept;
  }

  bury(tenant: Tenant, leftovers: Leftover[]): void {
    this.#graves.carve(tenant.start, tenant.end);
    this.#graves.add({ start: tenant.start, end: tenant.end, tenant, leftovers });
    this.#occupancies.delete(tenant);
  }

  forget(range: Range): void {
    this.#graves.carve(range.start, range.end);
  }

  lastTenantAt(address: Address): Tenant | undefined {
    return this.#graves.containing(address)?.tenant;
  }
}
