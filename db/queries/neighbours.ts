import { referenced } from '../ids.ts';
import { SPAN } from '../tiles/layout.ts';
import type { Tile } from '../tiles/tile-reader.ts';
import type { BlockRow } from './records.ts';
import type { StoredTrace } from './stored-trace.ts';

interface Tenant {
  id: number;
  /** The time between it and the block. */
  distance: number;
  low: number;
  high: number;
}

const MAX_NEIGHBOURS = 8;
/** Some of a block's bytes may never have had another tenant, so the search ends soon after its first find. */
const LEAVES_AFTER_FIRST_FIND = 32;

/** Those that are the nearest tenant of some byte, and whether they leave none uncovered. */
function nearest(tenants: Tenant[], low: number, high: number): { found: Tenant[]; complete: boolean } {
  let open = [{ low, high }];
  const found: Tenant[] = [];
  for (const tenant of tenants.sort((a, b) => a.distance - b.distance)) {
    if (!open.some((gap) => gap.low < tenant.high && tenant.low < gap.high)) continue;
    if (found.push(tenant) === MAX_NEIGHBOURS) return { found, complete: true };
    open = open
      .flatMap((gap) => [
        { low: gap.low, high: Math.min(gap.high, tenant.low) },
        { low: Math.max(gap.low, tenant.high), high: gap.high },
      ])
      .filter((gap) => gap.low < gap.high);
  }
  return { found, complete: open.length === 0 };
}

/** The ids of the nearest other tenants of a block's bytes, on any stream of its device, nearest first. */
export function neighbours(trace: StoredTrace, block: BlockRow, side: 'before' | 'after'): number[] {
  const { position: low, alloc_time: start, reusable_time: end } = block;
  const high = low + block.size;
  const before = side === 'before';
  if (low < 0 || (!before && end === null)) return [];

  const device = trace.classes.get(referenced(block.id, block.class));
  const mayHold = (tile: Tile) => tile.low < high && low < tile.high && (before ? tile.start < start : tile.end > end!);
  const distanceTo = (tile: Tile) => (before ? start - tile.end : tile.start - end!);
  const queue = trace.blockRoots(device).filter(mayHold);
  let found: Tenant[] = [];
  let complete = false;
  for (let leavesLeft = LEAVES_AFTER_FIRST_FIND; queue.length > 0 && leavesLeft > 0;) {
    const tile = queue.sort((a, b) => distanceTo(b) - distanceTo(a)).pop()!;
    if (complete && distanceTo(tile) > found.at(-1)!.distance) break;
    if (tile.level > 0) {
      queue.push(...trace.tiles.children(tile).filter(mayHold));
      continue;
    }
    if (found.length > 0 && distanceTo(tile) > found[0]!.distance) leavesLeft--;
    const spans = trace.tiles.readOnce(tile);
    for (let i = 0; i < spans.length; i += SPAN.width) {
      const position = spans[i + SPAN.position]!;
      const top = position + spans[i + SPAN.size]!;
      const distance = before ? start - spans[i + SPAN.end]! : spans[i + SPAN.start]! - end!;
      if (distance < 0 || position >= high || top <= low) continue;
      found.push({ id: referenced(block.id, spans[i + SPAN.id]!), distance, low: position, high: top });
    }
    ({ found, complete } = nearest(found, low, high));
  }
  return found.map(({ id }) => id).filter((id) => id !== block.id);
}
