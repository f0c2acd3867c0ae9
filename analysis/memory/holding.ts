// Which figure a block counts in. Every sum of blocks goes by this, so that it adds up to one of a device's levels.
import { takesMemory } from './borrowed.ts';

/** `borrowed` addresses are in no level, since their memory counts elsewhere. */
export type Holding = 'allocated' | 'pendingFree' | 'outOfPool' | 'borrowed';

/** For a block that has not been freed. The view `peak_blocks` says the same in SQL. */
export function holdingOf(block: { pool: number | null; label: string | null }, devicePooled: boolean): Holding {
  if (block.pool) return 'allocated';
  if (!takesMemory(block)) return 'borrowed';
  return devicePooled ? 'outOfPool' : 'allocated';
}
