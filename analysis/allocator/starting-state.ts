// The allocator's state when a history begins mid-run.
import type { Range } from './block-pool.ts';
import type { CachingAllocator } from './caching-allocator.ts';
import { firstIndex } from './history.ts';
import { SMALL_REQUEST_LIMIT, SMALL_SEGMENT_SIZE } from './rounding.ts';
import type { Script } from './script.ts';

/** The blocks from before the trace, in address order. */
export function earlierBlocks({ history: { blocks }, pools }: Script): number[] {
  return Array.from({ length: blocks.preexisting }, (_, i) => i)
    .filter((i) => pools.has(blocks.pool[i]!))
    .sort((a, b) => blocks.address[a]! - blocks.address[b]!);
}

/** Rebuilds the recorded segments with their blocks in place. It suits only the recorded settings. */
export function restoreLayout(script: Script, allocator: CachingAllocator): Map<number, Range> {
  const { blocks, segments } = script.history;
  const earlier = earlierBlocks(script);
  const from = (address: number) => firstIndex(earlier.length, (k) => blocks.address[earlier[k]!]! >= address);
  const placed = new Map<number, Range>();
  const initial = segments.filter((one) => one.preexisting && !one.continued).sort((a, b) => a.address - b.address);
  for (const { address, size, pool, stream, expandable } of initial) {
    const tenants = earlier.slice(from(address), from(address + size));
    const looksSmall = expandable ? size % script.settings.largeSegmentSize !== 0 : size === SMALL_SEGMENT_SIZE;
    const small = tenants.length > 0 ? blocks.size[tenants[0]!]! <= SMALL_REQUEST_LIMIT : looksSmall;
    let room: Range | null = allocator.adopt(address, size, script.pools.get(pool)!, stream, small);
    for (const i of tenants) {
      if (room?.state !== 'free') break;
      const offset = blocks.address[i]! - room.address;
      if (offset < 0 || offset + blocks.size[i]! > room.size) continue;
      const block: Range = room.pool.take(room, blocks.size[i]!, offset);
      placed.set(i, block);
      room = block.next;
    }
  }
  return placed;
}
