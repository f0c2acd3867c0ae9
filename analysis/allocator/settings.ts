// `PYTORCH_CUDA_ALLOC_CONF`, as far as it decides how device memory is laid out.
export const MiB = 1024 * 1024;

export interface AllocatorSettings {
  backend: 'native' | 'cudaMallocAsync';
  expandableSegments: boolean;
  /** Blocks of this size and above are never split. Infinity when unset. */
  maxSplitSize: number;
  /** How much larger than the request an unsplittable block may be. */
  maxNonSplitRounding: number;
  /** The segment that requests from 1 to 10 MiB share, and the page of a large expandable segment. */
  largeSegmentSize: number;
  /** Divisions for each power of two from 1 MiB to 32 GiB; 0 rounds to 512 bytes only. */
  roundupDivisions: readonly number[];
  /** The share of the limit above which old cached segments are released; 0 for never. */
  garbageCollectionThreshold: number;
  /** The share of the card that the process may reserve. */
  memoryFraction: number | null;
}

const ROUNDUP_RANGES = 16;

export const DEFAULT_SETTINGS: Readonly<AllocatorSettings> = Object.freeze({
  backend: 'native',
  expandableSegments: false,
  maxSplitSize: Infinity,
  maxNonSplitRounding: 20 * MiB,
  largeSegmentSize: 20 * MiB,
  roundupDivisions: new Array<number>(ROUNDUP_RANGES).fill(0),
  garbageCollectionThreshold: 0,
  memoryFraction: null,
});

type Option = (value: string, soFar: AllocatorSettings) => Partial<AllocatorSettings>;

const OPTIONS = new Map<string, Option>([
  ['backend', (value) => ({ backend: oneOf(value, ['native', 'cudaMallocAsync'] as const) })],
  ['expandable_segments', (value) => ({ expandableSegments: oneOf(value, ['True', 'False']) === 'True' })],
  ['max_split_size_mb', (value, soFar) => ({ maxSplitSize: mebibytes(value, soFar.largeSegmentSize) })],
  ['max_non_split_rounding_mb', (value, soFar) => ({ maxNonSplitRounding: mebibytes(value, soFar.largeSegmentSize) })],
  ['large_segment_size_mb', largeSegments],
  ['roundup_power2_divisions', (value) => ({ roundupDivisions: divisions(value) })],
  ['garbage_collection_threshold', (value) => ({ garbageCollectionThreshold: threshold(value) })],
  ['per_process_memory_fraction', (value) => ({ memoryFraction: fraction(value) })],
]);

/** Options that PyTorch accepts and that leave the layout of device memory alone. */
const WITHOUT_EFFECT =
  /^(?:pinned_\w+|release_lock_on_(?:cuda|hip)malloc|graph_capture_record_stream_reuse|throw_on_cudamalloc_oom|expandable_segments_reserve(?:_by_class)?)$/;

/** Reads settings that a user typed. Throws on anything that PyTorch would refuse. */
export function parseAllocatorSettings(conf: string): AllocatorSettings {
  return applyOptions(conf, (option, problem) => {
    throw new Error(`allocator setting ${JSON.stringify(option)}: ${problem}`);
  });
}

/** Reads settings found in a trace, which may come from any PyTorch version: bad options are skipped. */
export function recordedSettings(conf: string | null): AllocatorSettings {
  return applyOptions(conf ?? '', () => {});
}

/** The `name:value` options of a setting string. Commas inside a bracketed list do not separate. */
function splitOptions(conf: string): string[] {
  return conf.replace(/\s+/g, '').match(/(?:\[[^\]]*\]?|[^,[])+/g) ?? [];
}

function applyOptions(conf: string, refuse: (option: string, problem: string) => void): AllocatorSettings {
  const settings = { ...DEFAULT_SETTINGS };
  // The segment size bounds other options, wherever it stands.
  const setsBounds = (option: string) => Number(option.startsWith('large_segment_size_mb'));
  for (const option of splitOptions(conf).sort((a, b) => setsBounds(b) - setsBounds(a))) {
    try {
      const [, name, value] = /^(\w+):(.+)$/.exec(option) ?? [];
      if (!name || !value) throw new Error('expected name:value, as in expandable_segments:True');
      const read = OPTIONS.get(name);
      if (read) Object.assign(settings, read(value, settings));
      else if (!WITHOUT_EFFECT.test(name)) throw new Error(`unknown option; use ${[...OPTIONS.keys()].join(', ')}`);
    } catch (error) {
      refuse(option, (error as Error).message);
    }
  }
  return settings;
}

function oneOf<T extends string>(value: string, choices: readonly T[]): T {
  if (!choices.includes(value as T)) throw new Error(`expected ${choices.join(' or ')}`);
  return value as T;
}

function mebibytes(value: string, leastBytes: number): number {
  const bytes = /^\d+$/.test(value) ? Number(value) * MiB : NaN;
  if (!(bytes >= leastBytes)) throw new Error(`expected a whole number of MiB, at least ${leastBytes / MiB}`);
  return bytes;
}

function largeSegments(value: string): Partial<AllocatorSettings> {
  const size = mebibytes(value, 11 * MiB);
  if (!Number.isSafeInteger(size)) throw new Error('too large');
  return { largeSegmentSize: size, maxNonSplitRounding: size };
}

function threshold(value: string): number {
  const share = Number(value);
  if (!(share > 0 && share < 1)) throw new Error('expected a number above 0 and below 1');
  return share;
}

function fraction(value: string): number {
  const share = Number(value);
  if (!(share >= 0 && share <= 1)) throw new Error('expected a number from 0 to 1');
  return share;
}

function powerOfTwo(value: string | undefined): number {
  const number = /^\d+$/.test(value ?? '') ? Number(value) : NaN;
  if (!Number.isInteger(Math.log2(number)))
    throw new Error('expected a power of two, or a list like [256:1,512:2,>:4]');
  return number;
}

/** One count for every size, or `[MiB:count,…,>:count]`, whose first count also covers smaller sizes. */
function divisions(value: string): number[] {
  const counts = new Array<number>(ROUNDUP_RANGES).fill(0);
  const list = /^\[(.*)\]$/.exec(value)?.[1];
  if (list === undefined) return counts.fill(powerOfTwo(value));
  let last: number | null = null;
  for (const entry of list.split(',').filter(Boolean)) {
    const [boundary, ...rest] = entry.split(':');
    const count = rest.join(':') === '0' ? 0 : powerOfTwo(rest.join(':'));
    if (boundary === '>') {
      counts.fill(count, (last ?? 0) + 1);
    } else {
      const index = Math.min(Math.log2(powerOfTwo(boundary)), ROUNDUP_RANGES - 1);
      counts.fill(count, last === null ? 0 : index, index + 1);
      last = index;
    }
  }
  return counts;
}
