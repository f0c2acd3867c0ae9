// Shares out all that `nvidia-smi` shows as used, from the agent's readings of the card.
import { firstIndex } from '../allocator/history.ts';
import type { CardEvent } from '../events.ts';
import { sumOf } from '../sum.ts';
import { formatBytes } from '../units.ts';
import type { CardExplanation, CardPart } from './answers.ts';
import { type CallSites, WORKSPACES } from './call-sites.ts';

export type CardReading = Omit<CardEvent, 'type' | 'device'>;

export const PYTORCH_POOL = "PyTorch's pool";
const PYTORCH = /libc10_cuda/;
const STREAM_ORDERED = 'stream-ordered';
const LIBRARIES: [RegExp, CardPart['kind'], string][] = [
  [PYTORCH, 'pool', PYTORCH_POOL],
  [/^cupy/, 'pool', "CuPy's pool"],
  [/xla_cuda|^jax/, 'pool', "XLA's pool"],
  [/tensorflow/, 'pool', "TensorFlow's pool"],
  [/mxnet/, 'pool', "MXNet's pool"],
  [/rmm/, 'pool', "RMM's pool"],
  [/^stream-ordered$/, 'pool', 'stream-ordered allocations'],
  [/libnccl/, 'library', 'NCCL'],
  [/libcublas/, 'library', 'cuBLAS'],
  [/libcudnn/, 'library', 'cuDNN'],
];
/** Of what is used. A smaller part is not worth advice. */
const NOTABLE = 0.2;

const allocated = ({ libraries }: CardReading): number => sumOf(libraries, ({ bytes }) => bytes);

/** What the driver holds for the process without any call that allocates. */
const unallocated = (reading: CardReading): number | null =>
  reading.processBytes === null ? null : Math.max(0, reading.processBytes - allocated(reading));

/** The last reading before a failure, else the one at which the process held most. */
export function chooseReading(readings: CardReading[], failureTime: number | undefined): CardReading | undefined {
  if (failureTime !== undefined) return readings.findLast(({ time }) => time <= failureTime);
  const held = (reading: CardReading) => reading.processBytes ?? allocated(reading);
  return readings.toSorted((a, b) => held(a) - held(b)).at(-1);
}

export function explainCard(
  sites: CallSites,
  readings: CardReading[],
  reading: CardReading,
  reservedBytes: number,
): CardExplanation {
  const { time, processBytes, otherProcesses } = reading;
  // The two figures are read one after the other.
  const usedBytes = Math.max(reading.usedBytes, processBytes ?? allocated(reading));
  const parts = [...allocatedParts(sites, reading), ...driverParts(readings, reading)];
  const rest = usedBytes - sumOf(parts, ({ bytes }) => bytes);
  if (processBytes === null) parts.push({ kind: 'unknown', name: 'context, code and any other process', bytes: rest });
  else if (otherProcesses === 0) parts.push({ kind: 'unknown', name: 'held by no listed process', bytes: rest });
  else parts.push({ kind: 'other-processes', name: otherProcessesName(otherProcesses), bytes: rest });

  const { totalBytes } = sites.history;
  const own = processBytes === null ? '' : `, ${formatBytes(processBytes)} of it by this process`;
  const listed = parts.filter(({ bytes }) => bytes > 0).sort((a, b) => b.bytes - a.bytes);
  // Readings keep to a budget of time, which a busy driver can use up.
  const isEarly = allocated(reading) < (1 - NOTABLE) * reservedBytes;
  return {
    verdict: `${isEarly ? 'Before the pool had grown, ' : ''}\`nvidia-smi\` showed ${formatBytes(usedBytes)}${totalBytes ? ` of ${formatBytes(totalBytes)}` : ''} in use${own}.`,
    advice: listed.filter(({ bytes }) => bytes >= NOTABLE * (totalBytes ?? usedBytes)).flatMap(advise),
    time,
    usedBytes,
    processBytes,
    parts: listed,
  };
}

const otherProcessesName = (count: number): string => (count === 1 ? 'another process' : `${count} other processes`);

function advise({ kind, name }: CardPart): string[] {
  if (kind === 'other-processes') return ['Choose a card that nothing else uses with `CUDA_VISIBLE_DEVICES`.'];
  return name === "XLA's pool" ? ['XLA takes its share at once, unless `XLA_PYTHON_CLIENT_PREALLOCATE=false`.'] : [];
}

function allocatedParts(sites: CallSites, reading: CardReading): CardPart[] {
  const inside = insidePyTorch(sites, reading.time);
  const parts = reading.libraries.flatMap(({ name: file, bytes }): CardPart[] => {
    const [, kind = 'library', name = file.replace(/\.(?:cpython|abi3|so)\b.*/, '')] =
      LIBRARIES.find(([pattern]) => pattern.test(file)) ?? [];
    if (!PYTORCH.test(file)) return [{ kind, name, bytes }];
    const insideBytes = sumOf(inside, (part) => part.bytes);
    return insideBytes <= bytes ? [{ kind, name, bytes: bytes - insideBytes }, ...inside] : [{ kind, name, bytes }];
  });
  return [...Map.groupBy(parts, ({ name }) => name).values()].map((alike) => ({
    ...alike[0]!,
    bytes: sumOf(alike, ({ bytes }) => bytes),
  }));
}

function insidePyTorch(sites: CallSites, readAt: number): CardPart[] {
  const { blocks, segments, pools } = sites.history;
  // A reading is taken as the driver hands over a segment, just before the pool tells of it.
  const time = blocks.allocTime[firstIndex(blocks.count, (i) => blocks.allocTime[i]! > readAt)] ?? readAt;
  const isPrivate = (pool: number) => pools.get(pool)?.graphPrivate === true;
  const graphs = segments.filter((one) => isPrivate(one.pool) && one.addTime <= time && one.removeTime > time);
  let workspaceBytes = 0;
  for (let i = 0; i < blocks.count && blocks.allocTime[i]! <= time; i++) {
    if (sites.ofBlock(i).isWorkspace && blocks.freeTime[i]! > time && !isPrivate(blocks.pool[i]!))
      workspaceBytes += blocks.size[i]!;
  }
  return [
    { kind: 'workspaces', name: WORKSPACES, bytes: workspaceBytes },
    { kind: 'pool', name: "graphs' private pools", bytes: sumOf(graphs, ({ size }) => size) },
  ];
}

function driverParts(readings: CardReading[], reading: CardReading): CardPart[] {
  const all = unallocated(reading);
  if (all === null) return [];
  const earlier = readings.slice(0, readings.indexOf(reading) + 1);
  const context = earlier.find(({ occasion }) => occasion === 'context');
  const contextBytes = Math.min(all, (context && unallocated(context)) ?? 0);
  const instantiations = earlier.map((after, index) => {
    const before = earlier[index - 1];
    if (after.occasion !== 'graph' || before?.occasion !== 'before-graph') return 0;
    return Math.max(0, (unallocated(after) ?? 0) - (unallocated(before) ?? Infinity));
  });
  const graphBytes = Math.min(
    all - contextBytes,
    sumOf(instantiations, (bytes) => bytes),
  );
  const caches = earlier.some(({ libraries }) => libraries.some(({ name }) => name === STREAM_ORDERED));
  const name = `${contextBytes > 0 ? '' : 'context, '}modules${caches ? " and the driver's cache" : ' and local memory'}`;
  return [
    { kind: 'context', name: 'context', bytes: contextBytes },
    { kind: 'graphs', name: 'executable graphs', bytes: graphBytes },
    { kind: 'modules', name, bytes: all - contextBytes - graphBytes },
  ];
}
