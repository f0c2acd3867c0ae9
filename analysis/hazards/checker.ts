import { BLIND_SPOT_RULES } from '../evidence/blind-spots/index.ts';
import { Footprints } from '../evidence/footprints.ts';
import { gradeOf } from '../evidence/grade.ts';
import { Pointers } from '../evidence/pointers.ts';
import { Tables } from '../evidence/tables.ts';
import { type AdmittedAccess, type Target, weightOf } from '../evidence/weight.ts';
import type {
  Footprint,
  HostAccessEvent,
  HostSyncEvent,
  HostUnwatchedEvent,
  ShareEvent,
  StackId,
  StreamId,
  Time,
  Work,
} from '../events.ts';
import type { Report } from '../findings/report.ts';
import type { Acquisition, Tenant } from '../memory/address-space.ts';
import type { TenantObserver } from '../memory/lifetimes.ts';
import { distance, type Range } from '../memory/range-map.ts';
import type { Stamp } from '../ordering/clock.ts';
import { AccessListeners } from './access-listeners.ts';
import { HarmlessRaces } from './harmless-races.ts';
import { type PlacedAccess, rowAfter } from './placed-access.ts';
import type { Conflict, Execution, ReleaseAttempt, Rule, RuleContext } from './rule.ts';
import { RULES } from './rules/index.ts';
import { Shadow } from './shadow.ts';

type Listeners = { [Moment in Exclude<keyof Rule, 'concerns' | 'accessed'>]: NonNullable<Rule[Moment]>[] };

/** Leads each access to its block, and tells the rules. */
export class Checker implements TenantObserver {
  readonly pointers: Pointers;
  readonly harmless: HarmlessRaces;
  readonly #context: RuleContext;
  readonly #footprints: Footprints;
  readonly #tables: Tables;
  readonly #shadow: Shadow;
  readonly #on: Listeners;
  readonly #onAccess: AccessListeners;
  readonly #allocationStamps = new WeakMap<Acquisition, Stamp>();

  constructor(parts: Omit<RuleContext, 'shadow' | 'report' | 'followRace'>, addFinding: (report: Report) => void) {
    const harmless = (this.harmless = new HarmlessRaces(parts.catalog, parts.host));
    const report = ({ severity, ...conflict }: Conflict): void => {
      if (severity === 'error' || severity === 'warning') harmless.reported(conflict);
      if (severity === 'question') parts.ledger.ask('end-pointer', conflict.earlier, conflict.later);
      else addFinding({ ...conflict, severity });
    };
    this.#shadow = new Shadow(parts.host);
    this.#context = { ...parts, shadow: this.#shadow, report, followRace: harmless.follow.bind(harmless) };
    this.pointers = new Pointers(this.#context);
    this.#footprints = new Footprints(this.#context);
    this.#tables = new Tables(this.#context);
    const rules = [...RULES, ...BLIND_SPOT_RULES].map((create) => create(this.#context));
    rules.push(harmless.copies.rule);
    const listeners = <Moment extends keyof Rule>(moment: Moment) =>
      rules.map((rule) => rule[moment]).filter((listener) => listener !== undefined);
    this.#onAccess = new AccessListeners(rules);
    this.#on = {
      acquired: listeners('acquired'),
      shared: listeners('shared'),
      allocated: listeners('allocated'),
      accessedFreed: listeners('accessedFreed'),
      replayedFreed: listeners('replayedFreed'),
      overran: listeners('overran'),
      queued: listeners('queued'),
      waitingUnseen: listeners('waitingUnseen'),
      hostWaiting: listeners('hostWaiting'),
      hostBlocked: listeners('hostBlocked'),
      hostAccessed: listeners('hostAccessed'),
      hostUnwatched: listeners('hostUnwatched'),
      releasing: listeners('releasing'),
      retired: listeners('retired'),
      finished: listeners('finished'),
      conclude: listeners('conclude'),
    };
  }

  movedIn(tenant: Tenant): void {
    if (this.#context.seesAccesses) {
      const occupancy = this.#shadow.occupancy(tenant);
      if (tenant.block.pool === null) this.#shadow.forget(tenant);
      else if (tenant.block.registration === 'stream-ordered') occupancy.ready = this.#readiness(tenant);
    }
    for (const listener of this.#on.allocated) listener(tenant);
  }

  movedOut(tenant: Tenant): void {
    for (const listener of this.#on.retired) listener(tenant);
    if (!this.#context.seesAccesses) return;
    // A graph's temporary keeps its history for the replays. The driver orders its own reuse after the release.
    if (this.#inGraphPool(tenant)) this.#shadow.markFreed(tenant);
    else this.#shadow.vacate(tenant);
  }

  /** `stamp` is the place of a stream-ordered allocation. */
  acquired(acquisition: Acquisition, stamp: Stamp | null): void {
    if (this.#context.seesAccesses) for (const listener of this.#on.acquired) listener(acquisition);
    if (stamp === null || acquisition.tenant === null) return;
    this.#allocationStamps.set(acquisition, stamp);
    this.#shadow.occupancy(acquisition.tenant).ready = this.#readiness(acquisition);
  }

  shared(event: ShareEvent): void {
    for (const listener of this.#on.shared) listener(event);
  }

  waitingUnseen(stream: StreamId | null): void {
    for (const listener of this.#on.waitingUnseen) listener(stream);
  }

  hostWaiting(stack: StackId): void {
    for (const listener of this.#on.hostWaiting) listener(stack);
  }

  hostBlocked(event: HostSyncEvent, time: Time): void {
    for (const listener of this.#on.hostBlocked) listener(event, time);
  }

  hostAccessed(event: HostAccessEvent, time: Time): void {
    for (const listener of this.#on.hostAccessed) listener(event, time);
  }

  hostUnwatched(event: HostUnwatchedEvent): void {
    for (const listener of this.#on.hostUnwatched) listener(event);
  }

  releasing(attempt: ReleaseAttempt): void {
    if (this.#context.seesAccesses) for (const listener of this.#on.releasing) listener(attempt);
  }

  /** A block that is live, or freed in a graph's pool that still holds its memory. */
  #isUsable(tenant: Tenant): boolean {
    if (tenant.block.freeTime === null) return true;
    return this.#inGraphPool(tenant) && !!this.#context.lifetimes.space().reservations.containing(tenant.start);
  }

  /** Checks a call's accesses as it is queued. */
  checkWork(execution: Execution, work: Work, footprint?: Footprint): void {
    const { call } = execution;
    const admitted = this.pointers.admit(work, call);
    const targets: Target[] = [];
    for (const pointer of admitted) {
      const tenant = this.pointers.blockOf(pointer, call);
      const isJudged = tenant && (this.#isUsable(tenant) || !this.pointers.isSpare(pointer, tenant, call, admitted));
      if (isJudged) targets.push({ pointer, tenant });
      else this.#checkBlocksAfter(execution, pointer, 0);
    }
    this.checkTargets(execution, work, targets, footprint);
  }

  /** The same, for pointers whose blocks are known, as a graph's are. */
  checkTargets(execution: Execution, work: Work, given: Target[], footprint?: Footprint): void {
    const { call } = execution;
    const targets = this.#tables.follow(work, call, given);
    const watched = footprint && this.#footprints.apply(footprint, targets, call);
    for (const overrun of watched?.overruns ?? []) for (const listener of this.#on.overran) listener(overrun, call);
    for (const { pointer, tenant } of watched?.targets ?? targets) {
      let done = 0;
      if (this.#isUsable(tenant)) {
        this.#context.ledger.judged(gradeOf(pointer, call.kind === 'collective'));
        done = this.#checkInBlock(execution, tenant, pointer);
      } else {
        const listeners = call.captured && !pointer.indirect ? this.#on.replayedFreed : this.#on.accessedFreed;
        for (const listener of listeners) listener({ former: tenant, pointer, call });
      }
      if (!pointer.watch) this.#checkBlocksAfter(execution, pointer, done);
    }
    for (const listener of this.#on.queued) listener(work, execution);
  }

  finish(): void {
    for (const listener of this.#on.finished) listener();
  }

  conclusions(): Report[] {
    return this.#on.conclude.flatMap((conclude) => conclude());
  }

  /** An exact extent may run on, past the `done` bytes that lay in its first block. */
  #checkBlocksAfter(execution: Execution, pointer: AdmittedAccess, done: number): void {
    const { address, size, dense } = pointer;
    if (size === null || !dense || done >= size) return;
    for (const tenant of this.#context.lifetimes.tenantsIn(address + BigInt(done), address + BigInt(size))) {
      if (tenant.block.freeTime === null) done += this.#checkInBlock(execution, tenant, pointer);
    }
    if (done > 0 && done < size) this.#context.ledger.setAside('gap-in-span', execution.call);
  }

  /** Returns how many bytes of the extent lie in the block. */
  #checkInBlock({ call, stamp, clock, accesses }: Execution, tenant: Tenant, pointer: AdmittedAccess): number {
    const { block } = tenant;
    const { size, mode, rows } = pointer;
    const origin = size === null ? 0 : distance(tenant.start, pointer.address);
    const from = Math.max(0, origin);
    const to = size === null ? block.size : Math.min(block.size, origin + size);
    const access: PlacedAccess = {
      timeline: stamp.timeline,
      tick: stamp.tick,
      from,
      to,
      call,
      block,
      mode,
      weight: weightOf(pointer),
      known: gradeOf(pointer, call.kind === 'collective'),
      watch: pointer.watch,
      proven: size !== null && pointer.dense,
      rows: rows && { ...rows, origin },
    };
    if (rows && rowAfter(access, from).from >= to) return to - from;
    const occupancy = this.#shadow.occupancy(tenant);
    const live = { tenant, occupancy, pointer, access, clock };
    for (const listener of this.#onAccess.of(live)) listener(live);
    this.#shadow.add(occupancy, access);
    accesses.push(live);
    return to - from;
  }

  #inGraphPool({ block }: Tenant): boolean {
    return this.#context.catalog.pool(block.pool)?.graphPrivate === true;
  }

  #readiness({ start }: Range) {
    const acquisition = this.#context.lifetimes.acquisitions.containing(start);
    const stamp = acquisition && this.#allocationStamps.get(acquisition);
    return stamp ? { stamp, block: acquisition.block, call: acquisition.event.call } : null;
  }
}
