import { blockSize, roundSize, SMALL_REQUEST_LIMIT } from '../allocator/rounding.ts';
import type { Catalog } from '../catalog.ts';
import {
  type AcquireEvent,
  type Address,
  type AllocEvent,
  type ArrayCreateEvent,
  type ArrayDestroyEvent,
  type Coverage,
  type FreeEvent,
  HOST,
  type LabelEvent,
  NO_STACK,
  type RecordStreamEvent,
  type ReusableEvent,
  type SegmentAddEvent,
  type SegmentRemoveEvent,
  type StackId,
  type Time,
} from '../events.ts';
import type { AnalysisSink, Block, DeviceTotals, Segment } from '../records.ts';
import { type Acquisition, AddressSpace, type Reservation, type Tenant } from './address-space.ts';
import { Borrowers, takesMemory } from './borrowed.ts';
import { Meter } from './meter.ts';
import { type Range, RangeMap } from './range-map.ts';

export interface TenantObserver {
  movedIn(tenant: Tenant): void;
  movedOut(tenant: Tenant): void;
}

const LABEL_SEPARATOR = '; ';
const MOST_LABELS = 8;

/** An empty block still occupies its address, so that it can be found again. */
const endOf = (address: Address, size: number): Address => address + BigInt(Math.max(size, 1));

const tenantOf = (start: Address, block: Block): Tenant => ({
  start,
  end: endOf(start, block.size),
  block,
  observed: null,
  viewed: false,
  copiedTo: false,
});

const sharedBytes = (a: Range, b: Range): number =>
  Number((a.end < b.end ? a.end : b.end) - (a.start > b.start ? a.start : b.start));

/** Follows who owns each byte, and yields blocks, segments and levels. */
export class Lifetimes {
  /** The driver has one address space for all devices. */
  readonly acquisitions = new RangeMap<Acquisition>();
  readonly #sees: Coverage;
  readonly #catalog: Catalog;
  readonly #sink: AnalysisSink;
  readonly #observer: TenantObserver;
  /** Both by device, counted from the host. */
  readonly #spaces: AddressSpace[] = [];
  readonly #meters: Meter[] = [];
  readonly #addressless: Block[] = [];
  readonly #arrays = new Map<number, Block>();
  readonly #borrowers = new Borrowers();
  /** Acquisitions not counted yet, since a pool claims its own in the very next event. */
  #unsettled = new Set<Acquisition>();
  readonly #opaqueBytes = new Map<string, number>();
  #nextBlock = 1;
  #nextSegment = 1;

  constructor(sees: Coverage, catalog: Catalog, sink: AnalysisSink, observer: TenantObserver) {
    this.#sees = sees;
    this.#catalog = catalog;
    this.#sink = sink;
    this.#observer = observer;
  }

  /** Kernels see one address space for all devices; other tools may number each device's from zero. */
  space(device = 0): AddressSpace {
    return (this.#spaces[this.#sees.accesses ? 0 : device - HOST] ??= new AddressSpace());
  }

  meter(device: number): Meter {
    if (this.#unsettled.size > 0) this.settle();
    return (this.#meters[device - HOST] ??= new Meter(device, this.#sees, this.#sink));
  }

  settle(): void {
    const unsettled = this.#unsettled;
    if (unsettled.size === 0) return;
    this.#unsettled = new Set();
    for (const { block, unclaimedBytes } of unsettled) {
      if (unclaimedBytes > 0 && takesMemory(block))
        this.meter(block.device).changeDirect(block.allocTime, unclaimedBytes, block.preexisting ? 0 : 1);
    }
  }

  /** The block that a pointer leads into, whether or not its free is pending. */
  tenantAt(address: Address): Tenant | undefined {
    const space = this.space();
    const pooled = space.tenants.containing(address);
    if (pooled !== undefined || space.reservations.containing(address) !== undefined) return pooled;
    return this.acquisitions.containing(address)?.tenant ?? undefined;
  }

  /** Where the first block above an address starts. */
  nextStart(address: Address): Address | undefined {
    const [pooled, direct] = [this.space().tenants.above(address)?.start, this.acquisitions.above(address)?.start];
    return pooled === undefined || (direct !== undefined && direct < pooled) ? direct : pooled;
  }

  /** Every block with bytes in a range. */
  tenantsIn(start: Address, end: Address): Tenant[] {
    const direct = this.acquisitions
      .overlapping(start, end)
      .flatMap(({ tenant }) => (tenant && this.tenantAt(tenant.start) === tenant ? tenant : []));
    return [...this.space().tenants.overlapping(start, end), ...direct];
  }

  acquire(event: AcquireEvent, time: Time): Acquisition {
    const { acquisitions } = this;
    const start = event.address;
    const end = endOf(start, event.size);
    for (const stale of acquisitions.overlapping(start, end)) this.release(stale, time, NO_STACK);
    const tenant = tenantOf(start, this.#newBlock({ ...event, requestedSize: event.size }, null, event.size, time));
    const acquisition = { start, end, event, block: tenant.block, tenant, unclaimedBytes: event.size };
    acquisitions.add(acquisition);
    this.#borrowers.add(acquisition);
    this.#unsettled.add(acquisition);
    this.#changeOpaque(acquisition, event.size);
    this.#observer.movedIn(tenant);
    if (event.preallocation) this.#claim(acquisition, event.size, time);
    return acquisition;
  }

  release(acquisition: Acquisition, time: Time, stack: StackId): void {
    const { device, registration } = acquisition.event;
    const space = this.space(device);
    // A pool may unmap its memory and map it again while its blocks live on.
    if (registration !== 'virtual') this.#unreserve(space, acquisition, time, stack);
    this.acquisitions.remove(acquisition);
    this.#changeOpaque(acquisition, -acquisition.unclaimedBytes);
    if (acquisition.unclaimedBytes > 0) this.settle();
    const counted = takesMemory(acquisition.block) ? acquisition.unclaimedBytes : 0;
    const change = (this.#borrowers.remove(acquisition)?.unclaimedBytes ?? 0) - counted;
    if (change !== 0) this.meter(device).changeDirect(time, change, 0);
    if (acquisition.tenant !== null) this.#close(acquisition.tenant, time, stack);
  }

  createArray({ array, size, device, stack }: ArrayCreateEvent, time: Time): void {
    this.meter(device).changeDirect(time, size, 1);
    const facts = { address: null, requestedSize: size, size, device, stream: null, stack, time };
    this.#arrays.set(
      array,
      this.#newBlock({ ...facts, registration: 'device', label: 'CUDA array' }, null, size, time),
    );
  }

  destroyArray({ array, stack }: ArrayDestroyEvent, time: Time): void {
    const block = this.#arrays.get(array);
    if (block === undefined) return;
    this.#arrays.delete(array);
    this.meter(block.device).changeDirect(time, -block.size, 0);
    this.#sink.block({ ...block, freeTime: time, freeStack: stack, reusableTime: time });
  }

  addSegment(event: SegmentAddEvent, time: Time): Reservation {
    const space = this.space(event.device);
    const range = { start: event.address, end: endOf(event.address, event.size) };
    const beneath = this.acquisitions.overlapping(range.start, range.end);
    for (const acquisition of beneath) this.#claim(acquisition, sharedBytes(acquisition, range), time);
    // A pool inside another pool's block takes those bytes over.
    if (space.reservations.overlapping(range.start, range.end).length > 0)
      this.#unreserve(space, range, time, NO_STACK);
    const graphPrivate = this.#catalog.pool(event.pool)?.graphPrivate;
    const segment: Segment = {
      id: this.#nextSegment++,
      device: event.device,
      address: event.address,
      size: event.size,
      pool: event.pool,
      stream: event.stream,
      registration: event.registration ?? beneath[0]?.event.registration ?? 'unknown',
      preexisting: event.preexisting ?? false,
      continued: false,
      addTime: time,
      addStack: event.stack,
      removeTime: null,
      removeStack: NO_STACK,
    };
    if (graphPrivate && segment.registration !== 'virtual') segment.registration = 'graph-private';
    const reservation = { ...range, segment };
    space.reservations.add(reservation);
    this.meter(event.device).changeReserved(time, event.size);
    return reservation;
  }

  removeSegment(event: SegmentRemoveEvent, time: Time): void {
    const range = { start: event.address, end: endOf(event.address, event.size) };
    this.#unreserve(this.space(event.device), range, time, event.stack);
  }

  alloc(event: AllocEvent, time: Time): void {
    const start = event.address;
    const space = this.space(event.device);
    const reservation = start === null ? undefined : this.#reservationFor(space, start, event, time);
    const size = event.size ?? this.#derivedSize(space, reservation, event);
    const block = this.#newBlock(event, event.pool, size, time);
    if (this.#catalog.pool(event.pool)?.graphPrivate) block.registration = 'graph-private';
    else if (reservation !== undefined) block.registration = reservation.segment.registration;

    const tenant = start === null ? null : tenantOf(start, block);
    // A block in the way lost its free to a gap in the trace.
    if (tenant)
      for (const stale of space.tenants.overlapping(tenant.start, tenant.end)) this.#retire(space, stale, time);
    this.meter(event.device).allocate(time, event.requestedSize, size, block.preexisting);
    if (tenant === null) {
      this.#addressless.push(block);
      return;
    }
    space.tenants.add(tenant);
    this.#observer.movedIn(tenant);
  }

  free(event: FreeEvent, time: Time): void {
    const space = this.space(event.device);
    const tenant = space.tenants.startingAt(event.address);
    if (tenant === undefined) return;
    const { block } = tenant;
    if (event.reusable) {
      this.#retire(space, tenant, time, event.stack);
    } else if (block.freeTime === null) {
      block.freeTime = time;
      block.freeStack = event.stack;
      block.deferred = true;
      this.meter(block.device).changeBlocks(time, 0, -block.size, block.size);
    }
  }

  reusable(event: ReusableEvent, time: Time): void {
    const space = this.space(event.device);
    const tenant = space.tenants.startingAt(event.address);
    if (tenant !== undefined) this.#retire(space, tenant, time);
  }

  label({ address, device, label }: LabelEvent): void {
    const block = this.space(device).tenants.startingAt(address)?.block;
    const labels = block?.label?.split(LABEL_SEPARATOR) ?? [];
    if (block === undefined || labels.length >= MOST_LABELS || labels.includes(label)) return;
    block.label = [...labels, label].join(LABEL_SEPARATOR);
  }

  recordStream(event: RecordStreamEvent): void {
    const tenant = this.space(event.device).tenants.containing(event.address);
    if (tenant && event.assumed) (tenant.assumedHolds ??= []).push(event.stream);
    const block = tenant?.block;
    if (block && block.stream !== event.stream) block.heldFor ??= { stream: event.stream, stack: event.stack };
  }

  liveBlocks(): Block[] {
    const tenants = [
      ...Object.values(this.#spaces).flatMap((space) => space.tenants.all()),
      ...this.acquisitions.all().flatMap((acquisition) => acquisition.tenant ?? []),
    ];
    return [...this.#addressless, ...this.#arrays.values(), ...tenants.map((tenant) => tenant.block)].sort(
      (a, b) => a.id - b.id,
    );
  }

  liveSegments(): Segment[] {
    return Object.values(this.#spaces).flatMap((space) => space.reservations.all().map(({ segment }) => segment));
  }

  /** What each opaque pool holds, that no visible one has claimed. */
  get opaqueBytes(): ReadonlyMap<string, number> {
    return this.#opaqueBytes;
  }

  totals(): DeviceTotals[] {
    return Object.values(this.#meters).map((meter) => meter.totals());
  }

  #newBlock(event: Omit<AllocEvent, 'type' | 'pool'>, pool: number | null, size: number, time: Time): Block {
    return {
      id: this.#nextBlock++,
      device: event.device,
      address: event.address,
      requestedSize: event.requestedSize,
      size,
      pool,
      stream: event.stream,
      registration: event.registration ?? 'unknown',
      label: event.label ?? null,
      preexisting: event.preexisting ?? false,
      allocTime: time,
      allocStack: event.stack,
      freeTime: null,
      freeStack: NO_STACK,
      reusableTime: null,
      deferred: false,
      heldFor: null,
    };
  }

  /** A pool that reports only its blocks claims the driver's allocation beneath the first of them. */
  #reservationFor(space: AddressSpace, address: Address, event: AllocEvent, time: Time): Reservation | undefined {
    const reservation = space.reservations.containing(address);
    const beneath = reservation === undefined ? this.acquisitions.containing(address) : undefined;
    if (beneath === undefined) return reservation;
    const { start, event: acquired } = beneath;
    return this.addSegment(
      { ...event, type: 'segment-add', address: start, size: acquired.size, registration: null },
      time,
    );
  }

  /** PyTorch carves a block from the start of a hole, and keeps a remainder too small to split off. */
  #derivedSize(space: AddressSpace, reservation: Reservation | undefined, event: AllocEvent): number {
    const requested = event.requestedSize ?? 0;
    if (this.#catalog.pool(event.pool)?.allocator !== 'pytorch') return requested;
    const { settings } = this.#catalog;
    const rounded = roundSize(requested, settings);
    if (reservation === undefined || event.address === null || reservation.segment.registration === 'virtual') {
      return rounded;
    }
    const next = space.tenants.above(event.address)?.start ?? reservation.end;
    const hole = Number((next < reservation.end ? next : reservation.end) - event.address);
    if (hole <= rounded) return Math.max(hole, requested);
    return blockSize(requested, hole, { smallPool: rounded <= SMALL_REQUEST_LIMIT, expandable: false }, settings);
  }

  #changeOpaque({ event: { opaqueOwner: name, borrowed } }: Acquisition, bytes: number): void {
    if (name !== undefined && !borrowed) this.#opaqueBytes.set(name, (this.#opaqueBytes.get(name) ?? 0) + bytes);
  }

  #claim(acquisition: Acquisition, bytes: number, time: Time): void {
    const claimed = Math.min(bytes, acquisition.unclaimedBytes);
    const counted = !this.#unsettled.has(acquisition);
    acquisition.unclaimedBytes -= claimed;
    this.#changeOpaque(acquisition, -claimed);
    if (counted && claimed > 0 && takesMemory(acquisition.block))
      this.meter(acquisition.event.device).changeDirect(time, -claimed, 0);
    if (acquisition.unclaimedBytes > 0 || acquisition.tenant === null) return;
    // Operations may refer to it by now, so it stays in the record as a block that ended here.
    if (counted) this.#close(acquisition.tenant, time, NO_STACK, false);
    acquisition.tenant = null;
  }

  #unreserve(space: AddressSpace, range: Range, time: Time, stack: StackId): void {
    for (const tenant of space.tenants.overlapping(range.start, range.end)) this.#retire(space, tenant, time, stack);
    for (const reservation of space.reservations.overlapping(range.start, range.end)) {
      const { segment } = reservation;
      const keep = (start: Address, end: Address): void => {
        if (start >= end) return;
        const part = { id: this.#nextSegment++, address: start, size: Number(end - start), addTime: time };
        space.reservations.add({ start, end, segment: { ...segment, ...part, continued: true, preexisting: false } });
      };
      space.reservations.remove(reservation);
      keep(reservation.start, range.start);
      keep(range.end, reservation.end);
      this.#sink.segment({ ...segment, removeTime: time, removeStack: stack });
      this.meter(segment.device).changeReserved(time, -Math.min(segment.size, sharedBytes(reservation, range)));
    }
  }

  #retire(space: AddressSpace, tenant: Tenant, time: Time, stack = NO_STACK): void {
    const { device, size, requestedSize, freeTime } = tenant.block;
    space.tenants.remove(tenant);
    const pending = freeTime === null ? 0 : size;
    this.meter(device).changeBlocks(time, -(requestedSize ?? size), pending - size, -pending);
    this.#close(tenant, time, stack);
  }

  #close(tenant: Tenant, time: Time, stack: StackId, movesOut = true): void {
    const { block } = tenant;
    if (block.freeTime === null) {
      block.freeTime = time;
      block.freeStack = stack;
    }
    block.reusableTime = time;
    if (movesOut) this.#observer.movedOut(tenant);
    this.#sink.block(block);
  }
}
