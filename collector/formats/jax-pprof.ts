// What jax.profiler.save_device_memory_profile writes: live buffers, grouped by stack, size and device.
import { HOST, NO_STACK, type OpenProcess, type StackId } from '../../analysis/events.ts';
import { sumOf } from '../../analysis/sum.ts';
import type { Format, Input } from '../format.ts';
import { InputError } from '../input-error.ts';
import { LIMITS } from '../limits.ts';
import { StackTable } from '../tables/stack-table.ts';
import { processInfo } from './process-info.ts';
import { isSize } from './syntax/numbers.ts';
import { type Long, messageTypes, ProtobufFile, toName, toNumber } from './syntax/protobuf.ts';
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

interface Line {
  functionId: Long;
  line: Long;
}

interface Profile {
  sampleType: { type: Long }[];
  sample: { locationId: Long[]; value: Long[]; label: { key: Long; str: Long }[] }[];
  location: { id: Long; line: Line[] }[];
  function: { id: Long; name: Long; filename: Long }[];
  stringTable: string[];
}

/** The parts of profile.proto that are read. */
const PROFILE = messageTypes<{ Profile: Profile }>(`
  syntax = "proto2";
  message Profile {
    repeated ValueType sample_type = 1;
    repeated Sample sample = 2;
    repeated Location location = 4;
    repeated Function function = 5;
    repeated string string_table = 6;
  }
  message ValueType { optional int64 type = 1; }
  message Sample { repeated uint64 location_id = 1; repeated int64 value = 2; repeated Label label = 3; }
  message Label { optional int64 key = 1; optional int64 str = 2; }
  message Location { optional uint64 id = 1; repeated Line line = 4; }
  message Line { optional uint64 function_id = 1; optional int64 line = 2; }
  message Function { optional uint64 id = 1; optional int64 name = 2; optional int64 filename = 4; }
`)('Profile');

interface Sample {
  count: number;
  bytes: number;
  labels: Map<string, string>;
  stack: StackId;
}

async function read(input: Input, open: OpenProcess): Promise<void> {
  const stacks = new StackTable();
  const samples = readSamples(input.path, await ProtobufFile.load(input), stacks);
  const buffers = samples.filter(({ labels, count }) => labels.get('kind') !== 'executable' && count > 0);
  const executables = samples.filter(({ labels }) => labels.get('kind') === 'executable');
  const sum = (group: Sample[], key: 'count' | 'bytes') => sumOf(group, (sample) => sample[key]);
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

function readSamples(path: string, file: ProtobufFile, stacks: StackTable): Sample[] {
  const profile = file.decode(PROFILE);
  const string = (index: Long) => {
    const text = profile.stringTable[toNumber(index)];
    if (text === undefined) throw file.damaged('a string is missing, as when the file is cut short');
    return toName(text);
  };
  const types = profile.sampleType.map(({ type }) => string(type)).join();
  if (types.startsWith('allocations,space,allocations,space')) {
    throw new InputError(path, 'it holds several profiles end to end; keep each in its own file');
  }
  if (types !== 'allocations,space') {
    throw new InputError(path, "a pprof profile, but not one of JAX's device memory", 0);
  }

  const functions = new Map(
    profile.function.map(({ id, name, filename }) => [
      toNumber(id),
      { function: string(name), file: string(filename) },
    ]),
  );
  const frameId = ({ functionId, line }: Line) =>
    stacks.frameId({
      file: '',
      function: '',
      ...functions.get(toNumber(functionId)),
      line: toNumber(line),
      language: 'python',
    });
  // Python inlines nothing, so a location is one frame.
  const frames = new Map(profile.location.map(({ id, line }) => [toNumber(id), line[0] && frameId(line[0])]));

  return profile.sample.map(({ locationId, value, label }) => {
    const [count, bytes] = value.map(toNumber);
    if (!isSize(count) || !Number.isSafeInteger(bytes)) throw file.damaged('a sample has no count and size');
    return {
      count,
      // An unknown size is written as -1.
      bytes: Math.max(0, bytes!),
      labels: new Map(label.map(({ key, str }) => [string(key), string(str)])),
      stack: locationId
        .flatMap((id) => frames.get(toNumber(id)) ?? [])
        .reduceRight((caller, id) => stacks.push(caller, id), NO_STACK),
    };
  });
}
