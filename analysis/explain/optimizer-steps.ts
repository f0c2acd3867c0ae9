// Groups the calls of optimizers into steps. One step may call many: wrappers, one for each shard, two rival models.
import { firstIndex } from '../allocator/history.ts';
import type { CallSites, Origin } from './call-sites.ts';
import { isOptimizerFrame } from './roles.ts';

export interface Annotation {
  name: string;
  start: number;
  end: number;
}

/** Calls with no new backward pass between them. Never empty. */
type Update = Annotation[];

/** The last call of each step. `calls` are in order, and none holds another. */
export function optimizerSteps(sites: CallSites, calls: Annotation[]): Annotation[] {
  const updates = splitReplayedTail(updatesAfterPasses(sites, calls));
  // Without a backward pass to go by, as in a trace without stacks, each call stands alone.
  return lastOfEachRound(sites, updates.length > 0 ? updates : calls.map((call) => [call]));
}

/** Calls before the first pass only set up the optimizer's state. A pass may lie inside a call, as a closure's does. */
function updatesAfterPasses(sites: CallSites, calls: Annotation[]): Update[] {
  const { count, preexisting, allocTime } = sites.history.blocks;
  const updates: Update[] = [];
  let block = preexisting;
  for (const call of calls) {
    // An optimizer in a gradient's hook interrupts one backward pass; a new one needs other work before it.
    let [worked, passed] = [updates.length === 0, false];
    for (; block < count && allocTime[block]! <= call.end; block++) {
      const { role } = sites.ofBlock(block);
      if (role === 'backward') passed ||= worked;
      else worked ||= role !== 'optimizer';
    }
    if (passed) updates.push([]);
    updates.at(-1)?.push(call);
  }
  return updates;
}

/** Passes that a CUDA graph replays allocate nothing, so the steps after the warm-up are told by their number of calls. */
function splitReplayedTail(updates: Update[]): Update[] {
  const [before, tail] = updates.slice(-2);
  if (!before || !tail || tail.length < 2 * before.length) return updates;
  const steps = Map.groupBy(tail, (_, index) => Math.floor(index / before.length));
  return [...updates.slice(0, -1), ...steps.values()];
}

/** Optimizers that take turns, each after its own pass, share a step. Ones that follow each other in phases do not. */
function lastOfEachRound(sites: CallSites, updates: Update[]): Annotation[] {
  const calls = updates.map((update) => update.at(-1)!);
  const optimizers = identities(sites, calls);
  const lastTurn = new Map(optimizers.map((optimizer, k) => [optimizer, k]));
  const firstTurn = new Map(optimizers.map((optimizer, k) => [optimizer, k] as const).reverse());

  const round = new Set<string>();
  return calls.filter((_, k) => {
    const [own, next] = [optimizers[k]!, optimizers[k + 1]];
    round.add(own);
    if (next !== undefined && !round.has(next) && firstTurn.get(next)! < lastTurn.get(own)!) return false;
    round.clear();
    return true;
  });
}

/** Optimizers of one class differ by the lines that call them, if every call shows those and each made its own state. */
function identities(sites: CallSites, calls: Annotation[]): string[] {
  const { count, allocTime, freeTime } = sites.history.blocks;
  const [known, alike] = [new Set<string>(), new Set<string>()];
  const byCaller = calls.map(({ name, start, end }) => {
    const own: number[] = [];
    for (let i = firstIndex(count, (k) => allocTime[k]! >= start); i < count && allocTime[i]! <= end; i++) {
      if (sites.ofBlock(i).role === 'optimizer') own.push(i);
    }
    const identity = `${name}\n${own.length > 0 ? callingLines(sites.ofBlock(own[0]!)) : ''}`;
    if (!known.has(identity) && !own.some((i) => freeTime[i]! > end)) alike.add(name);
    known.add(identity);
    return identity;
  });
  return calls.map(({ name }, k) => (alike.has(name) ? name : byCaller[k]!));
}

function callingLines({ frames }: Origin): string {
  const outside = frames.slice(frames.findLastIndex((frame) => frame.library && isOptimizerFrame(frame)) + 1);
  return outside.flatMap(({ file, line, library }) => (library ? [] : `${file}:${line}`)).join();
}
