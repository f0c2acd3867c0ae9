import type { Address } from '../../../analysis/events.ts';
import { type Range, RangeMap } from '../../../analysis/memory/range-map.ts';
import type { Segment } from './layout.ts';

function partOf(segment: Segment, start: Address, end: Address): Segment {
  return { ...segment, address: start, size: Number(end - start) };
}

/** One device's reserved ranges, which never overlap. */
export class SegmentMap {
  private readonly ranges = new RangeMap<Range & { segment: Segment }>();

  /** By address. */
  all(): Segment[] {
    return this.ranges.all().map(({ segment, start, end }) => partOf(segment, start, end));
  }

  /** The segment as it was added. */
  at(address: Address): Segment | undefined {
    return this.ranges.containing(address)?.segment;
  }

  /** Returns the ranges that were in its way. */
  add(segment: Segment): Segment[] {
    const { address, size } = segment;
    const displaced = this.remove(address, size);
    if (size > 0) this.ranges.add({ start: address, end: address + BigInt(size), segment });
    return displaced;
  }

  /** Returns the parts of the range that were there. */
  remove(from: Address, size: number): Segment[] {
    if (size === 0) return [];
    const to = from + BigInt(size);
    const hit = this.ranges.overlapping(from, to);
    this.ranges.carve(from, to);
    return hit.map(({ segment, start, end }) => partOf(segment, start < from ? from : start, end > to ? to : end));
  }
}
