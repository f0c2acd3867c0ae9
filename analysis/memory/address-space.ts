// The three layers of memory: the driver's allocations, the pools' segments in them, and the blocks in those.
import type { AcquireEvent, StreamId } from '../events.ts';
import type { Block, Segment } from '../records.ts';
import { type Range, RangeMap } from './range-map.ts';

/** A block together with the bytes that it occupies. */
export interface Tenant extends Range {
  block: Block;
  /** The observer's own state. It is kept here because every access needs it, and a WeakMap was a twentieth of an import. */
  observed: object | null;
  /** Work other than a library's kernel has accessed it, so it is no workspace. */
  viewed: boolean;
  /** A copy has written to it, whose result is followed. */
  copiedTo: boolean;
  /** The streams that an edit holds it for. */
  assumedHolds?: StreamId[];
}

export interface Reservation extends Range {
  segment: Segment;
}

export interface Acquisition extends Range {
  event: AcquireEvent;
  block: Block;
  /** Itself as a tenant; null once pools have claimed all of it. */
  tenant: Tenant | null;
  /** The bytes of it that count as outside any pool. */
  unclaimedBytes: number;
}

/** What pools have made of one device's addresses. */
export class AddressSpace {
  readonly reservations = new RangeMap<Reservation>();
  /** The pools' blocks, until they are reusable. */
  readonly tenants = new RangeMap<Tenant>();
}
