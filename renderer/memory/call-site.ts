// Which blocks the selected call site stands for. They are found anew at each instant and on each rank.
import type {
  BlockFilter,
  BlockGroup,
  Instant,
  Stack,
  StackUsage,
  TraceSource,
} from '../../db/queries/trace-source.ts';
import type { CallSite } from '../state/store.ts';
import { fullLocation } from '../ui/format.ts';
import { isFlameKey, liesUnder } from './flame-tree.ts';
import { isLineKey, lineKey } from './top-lines.ts';

/** Unlike its id, this is the same on every rank. */
const stackText = (stack: Stack): string => stack.map((frame) => `${frame.function} ${fullLocation(frame)}`).join('\n');

export async function callSiteTest(
  source: TraceSource,
  { key, stacks }: CallSite,
  foldLibraries: boolean,
): Promise<(entry: StackUsage) => boolean> {
  if (isFlameKey(key)) return (entry) => liesUnder(key, entry, foldLibraries);
  if (isLineKey(key)) return (entry) => lineKey(entry) === key;
  // Another tab chose it, by its stacks.
  const texts = new Set(await Promise.all(stacks.map(async (id) => stackText(await source.stack(id)))));
  return ({ held, stack }) => held === 'allocated' && texts.has(stackText(stack));
}

/** The filter and the selected call site, as part of a request for blocks. */
export async function narrowing(
  source: TraceSource,
  instant: Instant,
  { filter, callSite, foldLibraries }: { filter: BlockFilter; callSite: CallSite | null; foldLibraries: boolean },
): Promise<{ filter: BlockFilter; groups?: BlockGroup[] }> {
  if (!callSite) return { filter };
  const usage = await source.usageByStack({ ...instant, filter });
  const chosen = usage.filter(await callSiteTest(source, callSite, foldLibraries));
  return { filter, groups: chosen.map(({ stackId, label, held }) => ({ stackId, label, held })) };
}
