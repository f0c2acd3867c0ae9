// Predicts a run under other allocator settings, after checking the model against the run itself.
import { caveats, compared, fidelityStatement, judge } from './commentary.ts';
import type { DeviceHistory } from './history.ts';
import type { DevicePredictions, Fidelity, MemoryLimit, Prediction } from './predictions.ts';
import { type Outcome, replay, type Scenario } from './replay.ts';
import { buildScript, type Script } from './script.ts';
import { type AllocatorSettings, MiB, recordedSettings } from './settings.ts';

const USUAL_CHOICES = [
  '',
  'expandable_segments:True',
  'roundup_power2_divisions:2',
  'roundup_power2_divisions:4',
  'roundup_power2_divisions:8',
  'roundup_power2_divisions:16',
  'max_split_size_mb:32',
  'max_split_size_mb:128',
  'max_split_size_mb:512',
];
/** These do nothing without a per-process limit. */
const CHOICES_UNDER_A_LIMIT = ['garbage_collection_threshold:0.6', 'garbage_collection_threshold:0.8'];

export interface Question {
  /** Left out, the usual choices are ranked. */
  conf?: string;
  /** A per-process limit. Left out, the recorded run's holds; null lifts it. */
  limitBytes?: number | null;
}

/** Why the model does not apply, or null if it does. */
export function whyNotReplayable({ blocks, pools, segments, sees, conf }: DeviceHistory): string | null {
  const isPyTorch = (pool: number) => pools.get(pool)?.allocator === 'pytorch';
  const last = blocks.pool.findLastIndex(isPyTorch);
  if (recordedSettings(conf).backend !== 'native') return 'it ran with backend:cudaMallocAsync, which is not modelled';
  if (last < 0 && !segments.some((segment) => isPyTorch(segment.pool))) {
    return "it shows no blocks of PyTorch's caching allocator, the only one that is modelled";
  }
  if (!sees.streams || !segments.some((segment) => isPyTorch(segment.pool))) {
    return 'its source shows neither streams nor segments; use a memory snapshot or `memlane record`';
  }
  if (last < blocks.preexisting) {
    return 'it holds no history of allocations; call `torch.cuda.memory._record_memory_history()` at the start of the run';
  }
  return null;
}

/** The better first. */
export function byMerit(a: Prediction, b: Prediction): number {
  const progress = (choice: Prediction) => choice.outOfMemory?.allocation ?? Number.MAX_SAFE_INTEGER;
  return (
    progress(b) - progress(a) ||
    b.oomsAvoided - a.oomsAvoided ||
    a.stalls - b.stalls ||
    a.peakReservedBytes - b.peakReservedBytes
  );
}

/** One device's run, ready to be replayed. */
export class Replayer {
  private readonly script: Script;
  readonly limit: MemoryLimit | null;
  private readonly recorded: Outcome;

  constructor(history: DeviceHistory) {
    this.script = buildScript(history);
    this.limit = narrowLimit(this.script);
    this.recorded = replay(this.script, this.asRecorded());
  }

  get fidelity(): Fidelity {
    const { script, recorded } = this;
    const figures = {
      exact:
        recorded.peakAllocatedBytes === script.recordedPeakAllocated &&
        recorded.peakReservedBytes === script.cache.peakReserved,
      recordedPeakAllocatedBytes: script.recordedPeakAllocated,
      recordedPeakReservedBytes: script.cache.peakReserved,
      replayedPeakAllocatedBytes: recorded.peakAllocatedBytes,
      replayedPeakReservedBytes: recorded.peakReservedBytes,
      samePlacement: recorded.placedAsRecorded / script.allocations,
    };
    return { ...figures, statement: fidelityStatement(figures) };
  }

  /** What `record_stream` costs in reserved memory. */
  reservedForDeferredFrees(): number {
    const without = replay(this.script, { ...this.asRecorded(), immediateFrees: true });
    return Math.max(0, this.recorded.peakReservedBytes - without.peakReservedBytes);
  }

  /** The best usual setting under which no request fails, null if there is none, undefined if a replay cannot tell. */
  cure(): string | null | undefined {
    const { history, limitChanged, cache } = this.script;
    if (limitChanged || history.ooms.length === 0 || this.recorded.oomsAvoided > 0) return undefined;
    const [best] = this.rank(this.limit);
    if (best!.outOfMemory || best!.oomsAvoided < history.ooms.length) return null;
    // From mid-run, other settings start from a tidier cache than they would have had.
    return cache.initialReserved > 0 ? undefined : best!.conf;
  }

  /** Whether a failed request succeeds with the blocks freed at these times; undefined if a replay cannot tell. */
  fitsWith(freeTime: Float64Array): boolean | undefined {
    const { history, limitChanged } = this.script;
    if (limitChanged || history.ooms.length === 0 || this.recorded.oomsAvoided > 0) return undefined;
    return replay(buildScript(history, freeTime), this.asRecorded()).oomsAvoided > 0;
  }

  private predict(conf: string, limit: MemoryLimit | null): Prediction {
    const scenario = this.scenario(conf, limit);
    return prediction(conf, limit, this.isAsRecorded(scenario) ? this.recorded : replay(this.script, scenario));
  }

  private scenario(conf: string, limit: MemoryLimit | null): Scenario {
    const settings = recordedSettings(conf);
    const fits = this.script.cache.initialReserved <= (limit?.bytes ?? Infinity);
    return { settings, limit, start: fits && sameLayout(settings, this.script.settings) ? 'recorded' : 'packed' };
  }

  private isAsRecorded({ settings, limit }: Scenario): boolean {
    return limit === this.limit && sameLayout(settings, this.script.settings);
  }

  /** The same prediction if the driver placed segments otherwise; null where their order cannot matter. */
  private withOtherAddresses(conf: string, limit: MemoryLimit | null): Outcome | null {
    const scenario = this.scenario(conf, limit);
    if (scenario.settings.expandableSegments || this.isAsRecorded(scenario)) return null;
    return replay(this.script, { ...scenario, risingAddresses: true });
  }

  answer({ conf, limitBytes }: Question): DevicePredictions {
    const { script, recorded } = this;
    const limit = this.cappedLimit({ conf, limitBytes });
    const recordedOoms = script.limitChanged ? 0 : script.history.ooms.length;
    const asRecorded = prediction(script.history.conf, this.limit, recorded);
    const compare = (choice: Prediction) => compared(choice, asRecorded, recordedOoms);
    const baseline = compare(asRecorded);
    const choices = (conf === undefined ? this.rank(limit) : [this.predict(conf, limit)]).map(compare);
    const midRun = script.cache.initialReserved > 0;
    const packed = midRun ? replay(script, { ...this.asRecorded(), start: 'packed' }) : null;
    return {
      fidelity: this.fidelity,
      baseline,
      recordedOoms,
      tidyReservedBytes: packed?.peakReservedBytes ?? null,
      axis: recorded.axis,
      allocatedCurve: recorded.allocatedCurve,
      ...judge({ baseline, choices, recordedOoms, ranked: conf === undefined, unlimited: limitBytes === null, packed }),
      caveats: caveats(script, choices, packed, this.withOtherAddresses(choices[0]!.conf, limit)),
    };
  }

  private rank(limit: MemoryLimit | null): Prediction[] {
    const limited = limit?.kind === 'process';
    const others = [...USUAL_CHOICES, ...(limited ? CHOICES_UNDER_A_LIMIT : [])].filter(
      (conf) => !sameLayout(recordedSettings(conf), this.script.settings),
    );
    return [this.script.history.conf, ...others].map((conf) => this.predict(conf, limit)).sort(byMerit);
  }

  /** The lowest of the limit that was asked for, the settings' share of the card, and a card that was full. */
  private cappedLimit({ conf, limitBytes }: Question): MemoryLimit | null {
    const asked = limitBytes ? processLimit(limitBytes) : null;
    const { memoryFraction } = recordedSettings(conf ?? '');
    if (memoryFraction === null) return limitBytes === undefined ? this.limit : asked;
    // A fraction takes the place of the recorded run's own.
    const other = limitBytes === undefined && this.limit?.kind === 'card' ? this.limit : asked;
    const share = this.shareOfCard(memoryFraction);
    return share && share.bytes <= (other?.bytes ?? Infinity) ? share : other;
  }

  private shareOfCard(fraction: number): MemoryLimit | null {
    const { history, settings } = this.script;
    if (fraction === 1) return null;
    if (fraction === settings.memoryFraction && this.limit?.kind === 'process') return this.limit;
    if (history.totalBytes !== null) return processLimit(Math.floor(fraction * history.totalBytes));
    throw new Error(
      "per_process_memory_fraction needs the card's size, which this trace lacks; leave it out and give a limit instead",
    );
  }

  private asRecorded(): Scenario {
    return { settings: this.script.settings, limit: this.limit, start: 'recorded' };
  }
}

function processLimit(bytes: number): MemoryLimit {
  return { bytes, kind: 'process', inferred: null };
}

function sameLayout(a: AllocatorSettings, b: AllocatorSettings): boolean {
  return JSON.stringify({ ...a, memoryFraction: null }) === JSON.stringify({ ...b, memoryFraction: null });
}

function prediction(conf: string, limit: MemoryLimit | null, outcome: Outcome): Prediction {
  // eslint-disable-next-line @typescript-eslint/no-unused-vars -- these serve only the check of the model
  const { allocatedCurve, axis, placedAsRecorded, departure, ...figures } = outcome;
  return { conf, limit, ...figures };
}

/** Garbage collection starts at a share of the limit, so only a narrow range of limits repeats its releases. */
function narrowLimit(script: Script): MemoryLimit | null {
  const { settings, cache } = script;
  if (!cache.limit?.inferred || !settings.garbageCollectionThreshold) return cache.limit;
  let { from, to } = cache.limit.inferred;
  for (;;) {
    const limit = { ...cache.limit, bytes: Math.floor((from + to) / 2), inferred: { from, to } };
    const { departure } = replay(script, { settings, limit, start: 'recorded' });
    if (departure === 0 || to - from < MiB) return limit;
    if (departure > 0) to = limit.bytes;
    else from = limit.bytes;
  }
}
