// What a program asked of PyTorch's allocator, in order: the only input of a replay.
import { DEFAULT_POOL } from './caching-allocator.ts';
import { type BlockColumns, type DeviceHistory, inTimeOrder } from './history.ts';
import { readRecordedCache, type RecordedCache } from './releases.ts';
import { type AllocatorSettings, recordedSettings } from './settings.ts';

// A step is its kind plus STEP_KINDS times its subject: a block's index, a failure's index or a pool.
export const ALLOCATE = 0;
export const FREE = 1;
export const FREE_DEFERRED = 2;
export const COMPLETE = 3;
export const FAILED_REQUEST = 4;
export const EMPTY_CACHE = 5;
export const RETIRE_POOL = 6;
export const STEP_BITS = 3;
const STEP_KINDS = 2 ** STEP_BITS;

export interface Script {
  /** Its segments and failures are PyTorch's alone. */
  history: DeviceHistory;
  settings: AllocatorSettings;
  cache: RecordedCache;
  steps: Uint32Array;
  /** The model's id for each of PyTorch's pools. Blocks of other pools are not in the script. */
  pools: Map<number, number>;
  /** The run met a limit that changed, so its forced releases are replayed as flushes and its failures left out. */
  limitChanged: boolean;
  allocations: number;
  recordedPeakAllocated: number;
}

/** With `freeTime`, the blocks are freed at those times in place of the recorded ones. */
export function buildScript(whole: DeviceHistory, freeTime = whole.blocks.freeTime): Script {
  const pools = modelPools(whole);
  const history = {
    ...whole,
    segments: whole.segments.filter((segment) => pools.has(segment.pool)),
    ooms: whole.ooms.filter((oom) => pools.has(oom.pool)),
  };
  const settings = recordedSettings(history.conf);
  const cache = readRecordedCache(history, settings);
  const limitChanged = !cache.limit && (history.ooms.length > 0 || cache.releases.some((one) => one.forced));

  const marks = cache.releases.flatMap(({ time, pool, forced }) => [
    ...(pools.get(pool) === DEFAULT_POOL ? [] : [{ time, step: pool * STEP_KINDS + RETIRE_POOL }]),
    ...(forced && !limitChanged ? [] : [{ time, step: EMPTY_CACHE }]),
  ]);
  if (!limitChanged) history.ooms.forEach(({ time }, i) => marks.push({ time, step: i * STEP_KINDS + FAILED_REQUEST }));
  marks.sort((a, b) => a.time - b.time);
  return {
    history,
    settings,
    cache,
    pools,
    limitChanged,
    ...interleave({ ...history.blocks, freeTime }, pools, marks),
  };
}

/** The first ordinary pool is the default; any other is a graph's or a `MemPool`. */
function modelPools({ pools }: DeviceHistory): Map<number, number> {
  const own = [...pools].filter(([, pool]) => pool.allocator === 'pytorch');
  const [ordinary] = own.find(([, pool]) => !pool.graphPrivate) ?? [];
  return new Map(own.map(([id]) => [id, id === ordinary ? DEFAULT_POOL : id]));
}

function interleave(blocks: BlockColumns, pools: Map<number, number>, marks: { time: number; step: number }[]) {
  const { count, preexisting, allocTime, freeTime, reusableTime, heldBy, size } = blocks;
  const own = (i: number) => pools.has(blocks.pool[i]!);
  const frees = inTimeOrder(freeTime, own);
  const completions = inTimeOrder(reusableTime, (i) => heldBy[i]! >= 0 && own(i));
  const steps = new Uint32Array(count + frees.length + completions.length + marks.length);
  let [length, allocations, allocated, recordedPeakAllocated] = [0, 0, 0, 0];
  let [nextFree, nextCompletion, nextMark] = [0, 0, 0];

  const catchUp = (until: number) => {
    for (;;) {
      const freeAt = nextFree < frees.length ? freeTime[frees[nextFree]!]! : Infinity;
      const completeAt = nextCompletion < completions.length ? reusableTime[completions[nextCompletion]!]! : Infinity;
      const markAt = nextMark < marks.length ? marks[nextMark]!.time : Infinity;
      const first = Math.min(freeAt, completeAt, markAt);
      if (first >= until) return;
      if (first === freeAt) {
        const i = frees[nextFree++]!;
        allocated -= size[i]!;
        steps[length++] = i * STEP_KINDS + (heldBy[i]! >= 0 ? FREE_DEFERRED : FREE);
      } else if (first === completeAt) {
        steps[length++] = completions[nextCompletion++]! * STEP_KINDS + COMPLETE;
      } else {
        const { step } = marks[nextMark++]!;
        if (step !== EMPTY_CACHE || steps[length - 1] !== EMPTY_CACHE) steps[length++] = step;
      }
    }
  };
  for (let i = 0; i < count; i++) {
    if (!own(i)) continue;
    if (i >= preexisting) {
      catchUp(allocTime[i]!);
      steps[length++] = i * STEP_KINDS + ALLOCATE;
      allocations++;
    }
    allocated += size[i]!;
    recordedPeakAllocated = Math.max(recordedPeakAllocated, allocated);
  }
  catchUp(Infinity);
  return { steps: steps.subarray(0, length), allocations, recordedPeakAllocated };
}
