import { clipName } from '../../tables/stack-table.ts';
import { isSize } from '../syntax/numbers.ts';
import type { Dict } from './layout.ts';

/** One `key:value`, whose value may be a bracketed list. */
const OPTION = /(\w+)\s*:\s*(\[[^\]]*\]|[^,]*)/g;

/**
 * The settings as a `PYTORCH_CUDA_ALLOC_CONF` string. The snapshot's own string is only the last one
 * that the program set, so the values in force fill in what it leaves out.
 */
export function allocatorConf(settings: Dict | null, hasExpandableSegments: boolean): string {
  const written = settings?.get('PYTORCH_CUDA_ALLOC_CONF') || settings?.get('PYTORCH_ALLOC_CONF');
  const options = new Map<string, string>();
  for (const [, key, value] of clipName(typeof written === 'string' ? written : '').matchAll(OPTION)) {
    options.set(key!, value!.trim());
  }
  const add = (key: string, value: string | number | null) => {
    if (value !== null && !options.has(key)) options.set(key, String(value));
  };
  const maxSplit = settings?.get('max_split_size');
  const threshold = settings?.get('garbage_collection_threshold');
  add('expandable_segments', (settings?.get('expandable_segments') ?? hasExpandableSegments) === true ? 'True' : null);
  add('max_split_size_mb', isSize(maxSplit) && maxSplit > 0 ? Math.floor(maxSplit / 2 ** 20) : null);
  add('garbage_collection_threshold', typeof threshold === 'number' && threshold > 0 ? threshold : null);
  add('roundup_power2_divisions', divisions(settings?.get('roundup_power2_divisions')));
  return [...options].map(([key, value]) => `${key}:${value}`).join(',');
}

function divisions(byMegabytes: unknown): string | null {
  if (!(byMegabytes instanceof Map)) return null;
  const pairs = [...(byMegabytes as Dict)].filter(([key, count]) => typeof key === 'string' && isSize(count));
  if (pairs.every(([, count]) => count === 0)) return null;
  if (pairs.every(([, count]) => count === pairs[0]![1])) return String(pairs[0]![1]);
  return `[${pairs.map((pair) => pair.join(':')).join(',')}]`;
}
