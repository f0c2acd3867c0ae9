// What jax.profiler.save_device_memory_profile writes: live buffers, grouped by stack, size and device.
import { type Frame, HOST, NO_STACK, type OpenProcess, type StackId } from '../../analysis/events.ts';
import type { Format, Input } from '../format.ts';
import { InputError } from '../input-error.ts';
import { LIMITS } from '../limits.ts';
import { StackTable } from '../tables/stack-table.ts';
import { processInfo } from './process-info.ts';
import { isSize } from './syntax/numbers.ts';
import { type Extent, Protobuf } from './syntax/protobuf.ts';
import { xlaDevice } from './xla-allocator.ts';

const POOL = 1;
const BLOCKS_BETWEEN_PAUSES = 20_000;

export const jaxPprofFormat: Format = {
  id: 'jax-pprof',
  name: 'JAX device memory profile',
  // Two sample types, each a pair of string indexes.
  // eslint-disable-next-line no-control-regex
  recognises: ({ head }) => /^(?:\n\x04\x08.\x10.){2}/s.test(head.toString('latin1', 0, 12)),
  replayShare: 0.9,
  read,
};

interface Sample {
  count: number;
  bytes: number;
  labels: Map<string, string>;
  stack: StackId;
}

async function read(input: Input, open: OpenProcess): Promise<void> {
  const stacks = new StackTable();
  const samples = readSamples(input.path, await Protobuf.load(input), stacks);
  const buffers = samples.filter(({ labels, count }) => labels.get('kind') !== 'executable' && count > 0);
  const executables = samples.filter(({ labels }) => labels.get('kind') === 'executable');
  const sum = (group: Sample[], key: 'count' | 'bytes') => group.reduce((total, sample) => total + sample[key], 0);
  const total = sum(buffers, 'count');
  if (total > LIMITS.pprofBuffers)
    throw new InputError(input.path, `it declares more than ${LIMITS.pprofBuffers} buffers`);

  const emit = open(processInfo(input, jaxPprofFormat.id, { sees: { allocatedSizes: true, stacks: !stacks.isEmpty } }));
  stacks.declare(emit);
  emit({ type: 'pool', id: POOL, allocator: 'other', name: 'JAX buffers', graphPrivate: false });
  let done = 0;
  for (const { count, bytes, labels, stack } of buffers) {
    const device = xlaDevice(labels.get('device') ?? '');
    const registration = device === HOST ? 'pageable' : 'device';
    for (let index = 0; index < count; index++) {
      const size = Math.floor(bytes / count) + (index < bytes % count ? 1 : 0);
      const block = {
        address: null,
        requestedSize: null,
        size,
        device,
        pool: POOL,
        stream: null,
        stack,
        registration,
      } as const;
      emit({ type: 'alloc', time: 0, ...block, preexisting: true });
      if (++done % BLOCKS_BETWEEN_PAUSES === 0) await input.replayed(done / total);
    }
  }
  if (executables.length > 0) {
    const held = `${sum(executables, 'count')} compiled executables of ${sum(executables, 'bytes')} bytes`;
    emit({
      type: 'note',
      kind: 'notice',
      text: `The profile also lists ${held}, on no stated device; they are not counted.`,
    });
  }
}

/** Decodes profile.proto. */
function readSamples(path: string, proto: Protobuf, stacks: StackTable): Sample[] {
  const strings: string[] = [];
  const [types, samples, locations, functions]: [Extent[], Extent[], Extent[], Extent[]] = [[], [], [], []];
  const lists = new Map([
    [1, types],
    [2, samples],
    [4, locations],
    [5, functions],
  ]);
  proto.fields(proto.whole, (field) => {
    if (field === 6) strings.push(proto.string());
    else lists.get(field)?.push(proto.message());
  });
  const int = (message: Extent, field: number) => proto.field(message, field, () => proto.int()) ?? 0;
  const string = (message: Extent, field: number) => {
    const text = strings[int(message, field)];
    if (text === undefined) throw proto.damaged('a string is missing, as when the file is cut short', message.start);
    return text;
  };
  const repeated = (message: Extent, number: number) => {
    const items: Extent[] = [];
    proto.fields(message, (field) => field === number && items.push(proto.message()));
    return items;
  };
  if (types.map((type) => string(type, 1)).join() !== 'allocations,space') {
    throw new InputError(path, "a pprof profile, but not one of JAX's device memory", 0);
  }

  const named = new Map(functions.map((func) => [int(func, 1), { function: string(func, 2), file: string(func, 4) }]));
  const frameIds = (location: Extent) =>
    repeated(location, 4).map((line) => {
      const frame: Frame = {
        file: '',
        function: '',
        ...named.get(int(line, 1)),
        line: int(line, 2),
        language: 'python',
      };
      return stacks.frameId(frame);
    });
  // Python inlines nothing, so a location is one frame.
  const frames = new Map(locations.map((location) => [int(location, 1), frameIds(location)[0]]));

  return samples.map((sample) => {
    const [locationIds, values]: [number[], number[]] = [[], []];
    proto.fields(sample, (field) => {
      if (field === 1 || field === 2) proto.intsInto(field === 1 ? locationIds : values);
    });
    const [count, bytes] = values;
    if (!isSize(count) || !Number.isSafeInteger(bytes))
      throw proto.damaged('a sample has no count and size', sample.start);
    return {
      count,
      // An unknown size is written as -1.
      bytes: Math.max(0, bytes!),
      labels: new Map(repeated(sample, 3).map((label) => [string(label, 1), string(label, 2)])),
      stack: locationIds
        .flatMap((id) => frames.get(id) ?? [])
        .reduceRight((caller, id) => stacks.push(caller, id), NO_STACK),
    };
  });
}
