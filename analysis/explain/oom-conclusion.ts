// Puts an out-of-memory error's cause into words, with what to do.
import type { Allocator } from '../events.ts';
import { formatBytes } from '../units.ts';
import type { Conclusion, Growth, OomCause, OomExplanation, OomLimit } from './answers.ts';
import { sumOf, type Usage } from './call-sites.ts';
import { liveMemoryAdvice } from './peak.ts';

const NOTABLE_LEAK = 0.05;

type Facts = Omit<OomExplanation, keyof Conclusion>;

interface Circumstances {
  usage: Usage[];
  reserved: number;
  /** The cached bytes that belong to other streams than the request's. */
  onOtherStreams: number;
  allocator: Allocator | null;
  cure: string | null | undefined;
  leaks: Growth[];
}

export function concludeOom(facts: Facts, circumstances: Circumstances): Conclusion {
  const where = facts.request.site ? ` at ${facts.request.name}` : '';
  const { cure } = circumstances;
  const change = cure ? `Set \`PYTORCH_CUDA_ALLOC_CONF=${cure}\`` : 'Unset `PYTORCH_CUDA_ALLOC_CONF`';
  const modelled = typeof cure === 'string' ? `${change}: in a replay of this trace the request then succeeds.` : [];
  const hopeless = cure === null ? 'No usual allocator setting makes it fit in a replay of this trace.' : [];
  const ownFirst =
    facts.cause === 'fragmentation'
      ? [modelled, remedies(facts, circumstances)]
      : [remedies(facts, circumstances), modelled];
  return {
    verdict:
      `A request for ${formatBytes(facts.requestBytes)}${where} failed ${cause(facts, circumstances)}. ${limit(facts, circumstances)}`.trim(),
    advice: [leak(facts, circumstances), ...ownFirst, raiseLimit(facts, circumstances), hopeless].flat(),
  };
}

function leak({ time, liveBytes, cause }: Facts, { leaks }: Circumstances): string[] {
  const leaked = sumOf(leaks, ({ history }) => history.findLast((point) => point.time <= time)?.bytes ?? 0);
  if (cause !== 'live-memory' || leaks.length === 0 || leaked < NOTABLE_LEAK * liveBytes) return [];
  return [`Stop the leak at ${leaks[0]!.name}: leaks hold ${formatBytes(leaked)} by now.`];
}

function cause(facts: Facts, { reserved, onOtherStreams }: Circumstances): string {
  const cached = formatBytes(facts.cachedBytes ?? 0);
  const hole = formatBytes(facts.largestHoleBytes ?? 0);
  const spare = facts.cachedBytes === null ? '' : ` and only ${cached} is cached`;
  const unusable =
    onOtherStreams > (facts.cachedBytes ?? 0) / 2
      ? `${formatBytes(onOtherStreams)} of it belongs to other streams`
      : facts.largestHoleBytes! >= facts.requestBytes
        ? `its largest hole, of ${hole}, is kept for another stream or size of request`
        : `its largest hole is ${hole}`;
  const reasons: Record<OomCause, string> = {
    'live-memory': `because of live memory: ${formatBytes(facts.liveBytes + facts.graphPoolBytes)} is in use${spare}`,
    fragmentation: `because of fragmentation: ${cached} is cached and free, but ${unusable}`,
    'pending-free': `because ${formatBytes(facts.pendingFreeBytes)} is freed but still waits for other streams`,
    'graph-pool': `because private pools, such as CUDA graphs', keep ${formatBytes(facts.graphPoolBytes)} that other requests cannot use`,
    'out-of-pool': `because ${formatBytes(facts.outOfPoolBytes ?? 0)} of the card is held outside the pool, which has ${formatBytes(reserved)}`,
    'request-size': 'because it is larger than all the memory that the process could have had',
  };
  return reasons[facts.cause];
}

function limit({ limit, deviceFreeBytes }: Facts, { reserved }: Circumstances): string {
  const free = formatBytes(deviceFreeBytes ?? 0);
  const sentences: Record<OomLimit, string> = {
    'per-process-limit': `A per-process limit stopped the pool at ${formatBytes(reserved)}: the card still had ${free} free.`,
    'card-full': deviceFreeBytes === null ? 'The driver refused it.' : `The card had only ${free} free.`,
    'pool-limit': `The pool could not grow beyond ${formatBytes(reserved)}.`,
    unknown: 'The trace does not say how much of the card was free.',
  };
  return sentences[limit];
}

function remedies(facts: Facts, { usage, allocator, cure, onOtherStreams }: Circumstances): string[] {
  switch (facts.cause) {
    case 'live-memory':
      return liveMemoryAdvice(
        usage,
        facts.owners,
        sumOf(usage, (entry) => entry.bytes),
      );
    case 'fragmentation': {
      const pin = facts.pinnedSegments[0]?.pins[0];
      return [
        allocator === 'bfc' &&
          'Use the stream-ordered allocator: `TF_GPU_ALLOCATOR=cuda_malloc_async` or `XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async`.',
        allocator === 'pytorch' && cure === undefined && 'Try `PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True`.',
        onOtherStreams > facts.cachedBytes! / 2 && 'Allocate on one stream where you can: each has a cache of its own.',
        pin?.site &&
          `Blocks from ${pin.name} pin mostly empty segments. Allocate them before the large temporaries, or free them sooner.`,
      ].filter((line) => typeof line === 'string');
    }
    case 'pending-free':
      return [
        "Replace `record_stream` with a wait: call `wait_stream` on the allocating stream before the tensor's last reference goes.",
      ];
    case 'graph-pool':
      return [
        'Let graphs share one pool with `torch.cuda.graph(g, pool=other.pool())`, largest first, and delete graphs that are no longer replayed.',
      ];
    case 'out-of-pool':
      return [
        'Look in `nvidia-smi` for other processes on this card, and for a second framework in this one that preallocates.',
      ];
    case 'request-size':
      return ['Check the shape for an unintended broadcast, or work on it in chunks.'];
  }
}

function raiseLimit(
  { limit, outOfPoolBytes, deviceFreeBytes }: Facts,
  { reserved, allocator }: Circumstances,
): string[] {
  if (limit === 'per-process-limit') {
    const setting = allocator === 'pytorch' ? '`torch.cuda.set_per_process_memory_fraction`' : "the pool's limit";
    return [`Raise or remove ${setting}, if the card is not shared.`];
  }
  if (limit === 'pool-limit') {
    return [
      "If the card has more, raise the pool's share: `XLA_PYTHON_CLIENT_MEM_FRACTION`, or TensorFlow's `memory_limit`.",
    ];
  }
  if (limit !== 'card-full' || outOfPoolBytes !== null || deviceFreeBytes === null) return [];
  return [
    `The pool and the free memory come to ${formatBytes(reserved + deviceFreeBytes)}. If the card is much larger, other processes or libraries hold the rest: see \`nvidia-smi\`.`,
  ];
}
