import type { Registration } from '../../analysis/events.ts';
import { whyWithheld } from '../../analysis/explain/savings/words.ts';
import { processOf, referenced } from '../ids.ts';
import { accessLists } from './block-detail.ts';
import { blockView } from './blocks.ts';
import { unseenKinds } from './insights/read-uses.ts';
import { storedOperation } from './operations.ts';
import type { StoredTrace } from './stored-trace.ts';

/** The host or another process may use any other memory unseen, and a graph's replay outlasts its blocks. */
const ONLY_ON_DEVICE: Registration[] = ['device', 'stream-ordered', 'virtual'];

export function idleSince(trace: StoredTrace, id: number): number | null {
  const block = blockView(trace, id);
  if (!block || !ONLY_ON_DEVICE.includes(block.registration)) return null;
  if (whyWithheld(unseenKinds(trace, processOf(id)))) return null;
  const operations = accessLists(trace, id).flatMap((list) => list.slice(1));
  if (operations.length === 0) return null;
  return storedOperation(trace, referenced(id, Math.max(...operations)))?.view.time ?? null;
}
