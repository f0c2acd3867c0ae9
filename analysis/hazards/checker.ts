import type { Catalog } from '../catalog.ts';
import { type Access, HOST, type Work } from '../events.ts';
import type { Report } from '../findings/report.ts';
import type { Acquisition, Tenant } from '../memory/address-space.ts';
import type { Lifetimes, TenantObserver } from '../memory/lifetimes.ts';
import { distance, type Range } from '../memory/range-map.ts';
import type { Clock, Stamp } from '../ordering/clock.ts';
import type { BlockAccess } from '../records.ts';
import { withoutEndPointers } from './end-pointers.ts';
import { OpaquePools } from './opaque-pools.ts';
import type { ReleaseAttempt, Rule, RuleContext, StrayAccess } from './rule.ts';
import { RULES } from './rules/index.ts';
import { Shadow } from './shadow.ts';
import type { Call, Touch } from './touch.ts';

/** An operation at its place in the order. */
export interface Execution {
  call: Call;
  stamp: Stamp;
  clock: Readonly<Clock>;
}

type Listeners = { [Moment in keyof Rule]-?: NonNullable<Rule[Moment]>[] };

/** Leads each access to its block, and tells the rules. */
export class Checker implements TenantObserver {
  readonly opaquePools = new OpaquePools();
  readonly #catalog: Catalog;
  readonly #lifetimes: Lifetimes;
  readonly #host: Readonly<Clock>;
  readonly #shadow: Shadow;
  readonly #seesAccesses: boolean;
  readonly #on: Listeners;
  readonly #allocationStamps = new WeakMap<Acquisition, Stamp>();

  constructor(context: Omit<RuleContext, 'shadow'>, seesAccesses: boolean) {
    this.#catalog = context.catalog;
    this.#lifetimes = context.lifetimes;
    this.#host = context.host;
    this.#shadow = new Shadow(context.host);
    this.#seesAccesses = seesAccesses;
    const rules = RULES.map((create) => create({ ...context, shadow: this.#shadow }));
    const listeners = <Moment extends keyof Rule>(moment: Moment) =>
      rules.map((rule) => rule[moment]).filter((listener) => listener !== undefined);
    this.#on = {
      allocated: listeners('allocated'),
      accessed: listeners('accessed'),
      accessedFreed: listeners('accessedFreed'),
      replayedFreed: listeners('replayedFreed'),
      releasing: listeners('releasing'),
      retired: listeners('retired'),
      conclude: listeners('conclude'),
    };
  }

  movedIn(tenant: Tenant): void {
    if (this.#seesAccesses) {
      const occupancy = this.#shadow.occupancy(tenant);
      if (tenant.block.pool === null) this.#shadow.forget(tenant);
      else if (tenant.block.registration === 'stream-ordered') occupancy.ready = this.#readiness(tenant);
    }
    for (const listener of this.#on.allocated) listener(tenant);
  }

  movedOut(tenant: Tenant): void {
    for (const listener of this.#on.retired) listener(tenant.block);
    if (!this.#seesAccesses) return;
    // The driver orders its own reuse after the release, and a graph's pool still owns what it frees.
    const leavesWork = tenant.block.pool !== null && !this.inGraphPool(tenant);
    this.#shadow.bury(tenant, leavesWork ? this.#shadow.running(tenant) : []);
  }

  /** `stamp` is the place of a stream-ordered allocation. */
  acquired(acquisition: Acquisition, stamp: Stamp | null): void {
    this.opaquePools.acquired(acquisition);
    if (stamp === null || acquisition.tenant === null) return;
    this.#allocationStamps.set(acquisition, stamp);
    this.#shadow.occupancy(acquisition.tenant).ready = this.#readiness(acquisition);
  }

  releasing(attempt: ReleaseAttempt): void {
    if (this.#seesAccesses) for (const listener of this.#on.releasing) listener(attempt);
    if (attempt.acquisition && attempt.event.error === null) this.opaquePools.releasing(attempt.acquisition);
  }

  inGraphPool({ block }: Tenant): boolean {
    return this.#catalog.pool(block.pool)?.graphPrivate === true;
  }

  operands(work: Work): readonly Access[] {
    return withoutEndPointers(this.#catalog, this.#lifetimes, work);
  }

  /** The block that an access leads into, or else the freed one that it used to. */
  resolve(access: Access): Tenant | undefined {
    const tenant = this.#lifetimes.tenantAt(access.address);
    if (access.evidence === 'struct-word') return tenant?.block.freeTime === null ? tenant : undefined;
    if (tenant !== undefined) return tenant;
    const former = this.#shadow.lastTenantAt(access.address);
    if (former === undefined || former.block.device !== HOST) return former;
    // Host memory that is no longer pinned may be anyone's, and may be copied from like any other.
    return this.#lifetimes.space().reservations.containing(access.address) && former;
  }

  /** Checks a call's accesses as it is queued. */
  accessAll(execution: Execution, work: Work): BlockAccess[] {
    const touched: BlockAccess[] = [];
    const accesses = this.operands(work);
    for (const access of accesses) {
      const tenant = access.size === 0 ? undefined : this.resolve(access);
      if (tenant === undefined) continue;
      if (tenant.block.freeTime === null) {
        touched.push(this.visit(execution, tenant, access));
      } else if (!this.inGraphPool(tenant)) {
        const stray = { former: tenant, access, call: execution.call, siblings: accesses };
        for (const listener of this.#on.accessedFreed) listener(stray);
      }
    }
    return touched;
  }

  visit({ call, stamp, clock }: Execution, tenant: Tenant, access: Access): BlockAccess {
    const { block } = tenant;
    const { size, mode, evidence } = access;
    const from = size === null ? 0 : distance(tenant.start, access.address);
    const touch: Touch = {
      timeline: stamp.timeline,
      tick: stamp.tick,
      from,
      to: size === null ? block.size : Math.min(block.size, from + size),
      call,
      mode,
      firm: evidence !== 'struct-word',
      proven: size !== null && access.dense,
      rows: access.rows,
    };
    const occupancy = this.#shadow.occupancy(tenant);
    const visit = { tenant, occupancy, touch, clock };
    for (const listener of this.#on.accessed) listener(visit);
    occupancy.history.add(touch, this.#host);
    return { block: block.id, offset: size === null ? null : from, size, mode, evidence };
  }

  replayedFreed(stray: StrayAccess): void {
    for (const listener of this.#on.replayedFreed) listener(stray);
  }

  conclusions(): Report[] {
    return this.#on.conclude.flatMap((conclude) => conclude());
  }

  #readiness({ start }: Range) {
    const acquisition = this.#lifetimes.acquisitions.containing(start);
    const stamp = acquisition && this.#allocationStamps.get(acquisition);
    return stamp ? { stamp, block: acquisition.block, call: acquisition.event.call } : null;
  }
}
