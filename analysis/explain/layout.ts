// A device's segments and holes at one instant.
import { firstIndex, type RecordedSegment } from '../allocator/history.ts';
import { sumOf } from '../sum.ts';
import { type History } from './call-sites.ts';

export interface OccupiedSegment extends RecordedSegment {
  /** Indexes of the blocks that are not yet reusable, in address order. */
  tenants: number[];
  freeBytes: number;
  largestHole: number;
}

/** The blocks that hold memory at `time`, pending frees included. */
export function tenantsAt({ blocks }: History, time: number): number[] {
  const tenants: number[] = [];
  for (let i = 0; i < blocks.count && blocks.allocTime[i]! <= time; i++) {
    if (blocks.reusableTime[i]! > time) tenants.push(i);
  }
  return tenants;
}

/** Adjoining ranges of an expandable segment come as one. */
export function layoutAt(history: History, time: number, tenants: number[]): OccupiedSegment[] {
  const { address, size, pool } = history.blocks;
  const sorted = tenants.filter((i) => pool[i] !== 0).sort((a, b) => address[a]! - address[b]!);
  const from = (start: number) => firstIndex(sorted.length, (k) => address[sorted[k]!]! >= start);
  const joined: RecordedSegment[] = [];
  const present = history.segments.filter((segment) => segment.addTime <= time && segment.removeTime > time);
  for (const segment of present.sort((a, b) => a.address - b.address)) {
    const last = joined.at(-1);
    const adjoins = last?.expandable && segment.expandable && last.address + last.size === segment.address;
    if (adjoins && last.pool === segment.pool && last.stream === segment.stream) last.size += segment.size;
    else joined.push({ ...segment });
  }
  return joined.map((segment) => {
    const end = segment.address + segment.size;
    const own = sorted.slice(from(segment.address), from(end));
    let [reached, largestHole] = [segment.address, 0];
    for (const i of own) {
      largestHole = Math.max(largestHole, address[i]! - reached);
      reached = address[i]! + size[i]!;
    }
    const freeBytes = segment.size - sumOf(own, (i) => size[i]!);
    return { ...segment, tenants: own, freeBytes, largestHole: Math.max(largestHole, end - reached) };
  });
}
