// Puts an out-of-memory error's cause into words, with what to do.
import { asAssignment } from '../allocator/environment.ts';
import type { Allocator, StatedMemory } from '../events.ts';
import { sumOf } from '../sum.ts';
import { formatBytes, formatShare } from '../units.ts';
import type { CardExplanation, Conclusion, Growth, OomCause, OomExplanation } from './answers.ts';
import { inProse, type Usage } from './call-sites.ts';
import { PYTORCH_POOL } from './card.ts';
import { liveMemoryAdvice } from './peak.ts';
import { recordAdvice } from './record-advice.ts';

/** Of live memory. */
const NOTABLE_SHARE = 0.05;

type Facts = Omit<OomExplanation, keyof Conclusion>;

interface Circumstances {
  usage: Usage[];
  reserved: number | null;
  totalBytes: number | null;
  stated: StatedMemory | undefined;
  /** The cached bytes that belong to other streams than the request's. */
  onOtherStreams: number;
  allocator: Allocator | null;
  cure: string | null | undefined;
  leaks: Growth[];
  card: CardExplanation | null;
}

export function concludeOom(facts: Facts, circumstances: Circumstances): Conclusion {
  const where = facts.request.site ? ` at ${facts.request.name}` : '';
  const { cure } = circumstances;
  const change = cure ? `Set \`${asAssignment(cure)}\`` : 'Unset `PYTORCH_CUDA_ALLOC_CONF`';
  const modelled = typeof cure === 'string' ? `${change}: in a replay of this trace the request then succeeds.` : [];
  const hopeless = cure === null ? 'No usual allocator setting makes it fit in a replay of this trace.' : [];
  const record = facts.owners.some(({ site }) => site) ? [] : recordAdvice(facts.request.stack);
  const failure = `A request for ${formatBytes(facts.requestBytes)}${where} failed${cause(facts, circumstances)}.`;
  const ownFirst =
    facts.cause === 'fragmentation'
      ? [modelled, remedies(facts, circumstances)]
      : [remedies(facts, circumstances), modelled];
  return {
    verdict: [failure, limit(facts, circumstances), plan(facts)].filter(Boolean).join(' '),
    advice: [
      leak(facts, circumstances),
      neighbours(facts),
      batch(facts),
      ...ownFirst,
      raiseLimit(facts, circumstances),
      hopeless,
      record,
    ].flat(),
  };
}

function leak({ time, liveBytes, cause }: Facts, { leaks: all }: Circumstances): string[] {
  const leaks = all.filter(({ kind }) => kind === (cause === 'out-of-pool' ? 'outside-pool' : 'blocks'));
  const leaked = sumOf(leaks, ({ history }) => history.findLast((point) => point.time <= time)?.bytes ?? 0);
  if (cause !== 'live-memory' && cause !== 'out-of-pool') return [];
  if (leaks.length === 0 || leaked < NOTABLE_SHARE * (liveBytes ?? 0)) return [];
  return [`Stop the leak at ${inProse(leaks[0]!.name)}: leaks hold ${formatBytes(leaked)} by now.`];
}

/** Other processes may be too small to be the cause, and yet hold what was lacking. */
function neighbours({ cause, limit, otherProcesses, requestBytes, deviceFreeBytes, liveBytes }: Facts): string[] {
  const bytes = sumOf(otherProcesses, (other) => other.bytes);
  const wouldFit = limit === 'card-full' && bytes + (deviceFreeBytes ?? 0) >= requestBytes;
  if (cause === 'out-of-pool' || !wouldFit || bytes <= NOTABLE_SHARE * (liveBytes ?? 0)) return [];
  return [`Stop what else runs on this card: ${othersHold(otherProcesses)}, which would make room.`];
}

function othersHold(others: Facts['otherProcesses']): string {
  const who =
    others.length === 1 ? `another process (pid ${others[0]!.pid}) holds` : `${others.length} other processes hold`;
  return `${who} ${formatBytes(sumOf(others, ({ bytes }) => bytes))}`;
}

function batch({ largestBatch }: Facts): string[] {
  if (!largestBatch) return [];
  const { share, input, inputBytes } = largestBatch;
  const size = `${input.name} would allocate ${formatBytes(Math.floor(share * inputBytes))} instead of ${formatBytes(inputBytes)}`;
  return [`Use a batch of at most ${formatShare(share, 1)} of the one that failed: ${size}.`];
}

function cause(facts: Facts, circumstances: Circumstances): string {
  const { reserved, totalBytes, stated } = circumstances;
  const live = formatBytes((facts.liveBytes ?? 0) + (facts.graphPoolBytes ?? 0));
  const cached = formatBytes(facts.cachedBytes ?? 0);
  const spare = facts.cachedBytes === null ? '' : ` and only ${cached} is cached`;
  const reasons: Record<OomCause, string> = {
    'live-memory': ` because of live memory: ${live} is in use${spare}`,
    fragmentation: ` because of fragmentation: ${cached} is cached and free, but ${unusable(facts, circumstances)}`,
    'pending-free': ` because ${formatBytes(facts.pendingFreeBytes ?? 0)} is freed but still waits for other streams`,
    'graph-pool': ` because private pools, such as CUDA graphs', keep ${formatBytes(facts.graphPoolBytes ?? 0)} that other requests cannot use`,
    'out-of-pool': ` because ${outside(facts, circumstances)}`,
    'request-size':
      (reserved === null || hidesLimit(facts, circumstances)) && facts.requestBytes <= (totalBytes ?? Infinity)
        ? `, and it dwarfs the ${live} that ${stated ? 'is' : 'the trace shows'} in use`
        : ' because it is larger than all the memory that the process could have had',
    unknown:
      facts.liveBytes === null
        ? '. The trace shows neither the cause nor what was in use'
        : `. The trace shows ${live} in use, but not the cause`,
  };
  return reasons[facts.cause];
}

/** Only PyTorch's message states a per-process limit. A history shows no more than what the pool had reached. */
const hidesLimit = ({ limit }: Facts, { stated }: Circumstances): boolean => limit === 'per-process-limit' && !stated;

function unusable({ cachedBytes, largestHoleBytes, requestBytes }: Facts, { onOtherStreams }: Circumstances): string {
  if (largestHoleBytes === null) return 'no piece of it could serve the request';
  if (onOtherStreams > (cachedBytes ?? 0) / 2) return `${formatBytes(onOtherStreams)} of it belongs to other streams`;
  const hole = formatBytes(largestHoleBytes);
  return largestHoleBytes >= requestBytes
    ? `its largest hole, of ${hole}, is kept for another stream or size of request`
    : `its largest hole is ${hole}`;
}

const largestOutside = ({ card }: Circumstances) =>
  card?.parts.find(({ kind, name }) => kind !== 'unknown' && name !== PYTORCH_POOL);

/** Who holds most of what lies outside the pool, where the source tells. */
function outsideHolder({ outOfPoolBytes, otherProcesses }: Facts, circumstances: Circumstances) {
  const { stated, reserved } = circumstances;
  const half = (outOfPoolBytes ?? Infinity) / 2;
  const part = largestOutside(circumstances);
  if (part && part.bytes > half) return part.kind === 'other-processes' ? 'others' : 'self';
  if (sumOf(otherProcesses, ({ bytes }) => bytes) > half) return 'others';
  return (stated?.processBytes ?? 0) - (reserved ?? Infinity) > half ? 'self' : null;
}

function outside(facts: Facts, circumstances: Circumstances): string {
  const { otherProcesses, outOfPoolBytes } = facts;
  const { reserved, totalBytes, stated } = circumstances;
  const pool = formatBytes(reserved ?? 0);
  const [holder, part] = [outsideHolder(facts, circumstances), largestOutside(circumstances)];
  if (holder && part) return `${formatBytes(part.bytes)} of the card goes to ${part.name}, and the pool has ${pool}`;
  switch (holder) {
    case 'others':
      return `${othersHold(otherProcesses)} of the card's ${formatBytes(totalBytes!)}`;
    case 'self':
      return `this process holds ${formatBytes(stated!.processBytes! - reserved!)} outside PyTorch's allocator, which has ${pool}`;
    default:
      return `contexts, libraries and other processes hold ${formatBytes(outOfPoolBytes ?? 0)} of the card, and the pool has ${pool}`;
  }
}

function limit({ limit, cause, deviceFreeBytes }: Facts, { reserved, stated }: Circumstances): string {
  const free = deviceFreeBytes === null ? null : formatBytes(deviceFreeBytes);
  const most = stated?.limitBytes ?? reserved;
  switch (limit) {
    case 'per-process-limit':
      if (cause === 'request-size' && !stated)
        return `A per-process limit refused it: the card still had ${free} free.`;
      return `A per-process limit stopped the pool at ${formatBytes(most!)}: the card still had ${free} free.`;
    case 'card-full':
      if (deviceFreeBytes === 0) return 'The card was full.';
      return free ? `The card had only ${free} free.` : 'The driver refused it.';
    case 'pool-limit':
      return most === null ? '' : `The pool could not grow beyond ${formatBytes(most)}.`;
    case 'unknown':
      if (free) return `It was refused although the card had ${free} free.`;
      return cause === 'unknown' ? '' : 'The trace does not say how much of the card was free.';
  }
}

function plan({ plannedBytes, peakBuffers: [largest] }: Facts): string {
  const total = plannedBytes !== null && `XLA planned ${formatBytes(plannedBytes)} for the computation.`;
  const buffer =
    largest && `Its largest buffer is ${formatBytes(largest.bytes)}, ${largest.site ? 'at' : 'for'} ${largest.name}.`;
  return [total, buffer].filter(Boolean).join(' ');
}

function remedies(facts: Facts, circumstances: Circumstances): string[] {
  const { usage, allocator, cure, onOtherStreams } = circumstances;
  switch (facts.cause) {
    case 'live-memory':
      if (usage.length === 0) return ['Hold less at once: use a smaller batch, or free large tensors sooner.'];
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
      if (outsideHolder(facts, circumstances) === 'others') {
        return [
          'Stop what else runs on this card, which `nvidia-smi` lists, or choose another with `CUDA_VISIBLE_DEVICES`.',
        ];
      }
      if (outsideHolder(facts, circumstances) === 'self') {
        return ['Look for an extension that allocates for itself, or a second framework that preallocates.'];
      }
      return [
        'Look in `nvidia-smi` for other processes on this card, and for a second framework in this one that preallocates.',
      ];
    case 'request-size':
      return ['Check the shape for an unintended broadcast, or work on it in chunks.'];
    case 'unknown':
      return facts.peakBuffers
        .filter(({ site }) => site)
        .slice(0, 1)
        .map(
          ({ name, bytes }) =>
            `Shrink the ${formatBytes(bytes)} at ${name}: split or shard it, or use a narrower type.`,
        );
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
  if (limit !== 'card-full' || outOfPoolBytes !== null || deviceFreeBytes === null || reserved === null) return [];
  return [
    `The pool and the free memory come to ${formatBytes(reserved + deviceFreeBytes)}. If the card is much larger, other processes or libraries hold the rest: see \`nvidia-smi\`.`,
  ];
}
