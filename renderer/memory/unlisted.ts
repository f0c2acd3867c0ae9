// A trace that starts mid-run may give part of the allocated level only as a total.
import type { Instant, StackUsage } from '../../db/queries/trace-source.ts';
import type { Trace } from '../state/context.ts';
import { findProcess } from '../state/devices.ts';

export interface Listing {
  /** A reduced copy left out some blocks of this instant. */
  partial: boolean;
  allocated: number;
  unlisted: number;
}

/** Null where the blocks always add up. */
export async function listingAt(
  { source, overview }: Pick<Trace, 'source' | 'overview'>,
  { process, device, time }: Instant,
): Promise<Listing | null> {
  if (overview.omitted.length === 0 && !findProcess(overview, process)?.startsMidRun) return null;
  const [{ partial = false, bytesHeld }, { allocated, exact }] = await Promise.all([
    source.liveBlocks({ process, device, time, sortBy: 'size', descending: true, offset: 0, limit: 1 }),
    source.highestLevels({ process, device, from: time, to: time }),
  ]);
  const unlisted = partial || !exact ? 0 : Math.max(allocated - (bytesHeld.allocated ?? 0), 0);
  return { partial, allocated, unlisted };
}

/** A row under Explain's name for it, so that the subtotal and the shares are those of the other tabs. */
export function withUnlisted(usage: StackUsage[], listing: Listing | null): StackUsage[] {
  if (usage.length === 0 || !listing?.unlisted) return usage;
  const bytes = listing.unlisted;
  return [...usage, { held: 'allocated', label: 'Not described', stackId: 0, stack: [], site: null, bytes, blocks: 0 }];
}
