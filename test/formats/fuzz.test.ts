// Mutated traces are either read and analysed, or fail with an InputError.
import { readFileSync } from 'node:fs';
import { inspect } from 'node:util';
import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { Analyser } from '../../analysis/analyser.ts';
import { InputError } from '../../collector/input-error.ts';
import { readTraceFile } from '../../collector/read-trace.ts';
import { temporaryFolder } from '../support/traces.ts';
import { training } from './rocpd-sample.ts';
import * as samples from './samples.ts';
import { fileOf, fixtureBytes, pickle } from './support.ts';

const RUNS = {
  seed: Number(process.env.MEMLANE_FUZZ_SEED ?? 1),
  numRuns: Number(process.env.MEMLANE_FUZZ_RUNS ?? 100),
};
const folder = temporaryFolder();

const ignore = () => {};
const sink = { declare: ignore, block: ignore, segment: ignore, operation: ignore, levels: ignore };
/** Every number in an event is a count, an id, a size or a time. */
const isSound = (value: unknown) => typeof value !== 'number' || (Number.isInteger(value) && value >= -1);

async function importsOrRefuses(content: Uint8Array): Promise<void> {
  const analysers: Analyser[] = [];
  try {
    await readTraceFile(fileOf(content, 'trace', folder), (process) => {
      const analyser = new Analyser(process, sink);
      analysers.push(analyser);
      return (event) => (Object.values(event).every(isSound) ? analyser.push(event) : expect.fail(inspect(event)));
    });
    for (const analyser of analysers) analyser.finish();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    expect(error.message).not.toContain('\n');
  }
}

const TOKENS = ['', '-', '0', '9'.repeat(22), '1e999', 'null', '[]', '{}', '"', ',', '\n', '\xff'.repeat(9), '\0'];
const edit = fc.record({
  at: fc.noBias(fc.nat()),
  remove: fc.constantFrom(0, 1, 1, 1, 2, 8, 1e9),
  insert: fc.oneof(
    fc.uint8Array({ minLength: 1, maxLength: 1 }),
    fc.constantFrom(...TOKENS).map((token) => Buffer.from(token, 'latin1')),
  ),
});

it.each<[string, string | Buffer]>([
  ['snapshot', fixtureBytes('pytorch/side_reader_good.pickle')],
  ['Kineto', samples.KINETO_JSON],
  ['timeline', samples.TIMELINE_JSON],
  ['XPlane', samples.xplane()],
  ['pprof', samples.pprof()],
  ['BFC log', samples.bfcLog(samples.BFC_LINES)],
  ['XLA plan', samples.XLA_PLAN],
  ['PyTorch log', samples.PYTORCH_LOG],
  ['memory plot', samples.memoryPlot(fixtureBytes('pytorch/side_reader_good.pickle'))],
  ['RMM', samples.RMM_LOG],
  ['rocprofv3', samples.ROCPROF_TRACE],
  ['Nsight', readFileSync(samples.sqliteFile(samples.NSIGHT_SQL))],
  ['rocpd 3', readFileSync(samples.sqliteFile(training(3).sql))],
  ['rocpd 4', readFileSync(samples.sqliteFile(training(4).sql))],
  ['MXNet JSON', samples.MXNET_JSON],
  ['MXNet CSV', samples.MXNET_CSV],
  ['sanitizer XML', fixtureBytes('sanitizer/memcheck-stream-order.xml')],
  ['sanitizer text', fixtureBytes('sanitizer/racecheck-analysis.txt')],
])('mutated bytes: %s', async (_, sample) => {
  const property = fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 3 }), (edits) => {
    let content = Buffer.from(sample);
    for (const { at, remove, insert } of edits) {
      const start = at % (content.length + 1);
      content = Buffer.concat([content.subarray(0, start), insert, content.subarray(start + remove)]);
    }
    return importsOrRefuses(content);
  });
  await fc.assert(property, RUNS);
});

it('random opcodes', async () => {
  const opcodes = [
    ...'}](aeusltd01)N\x85\x86\x94',
    'h\0',
    'h\x01',
    'q\x01',
    'K\x01',
    '\x8c\x06action',
    '\x8c\x08segments',
  ];
  const program = fc.array(fc.constantFrom(...opcodes), { maxLength: 30 });
  const run = (steps: string[]) => importsOrRefuses(Buffer.from(`\x80\x04}\x94${steps.join('')}.`, 'latin1'));
  await fc.assert(fc.asyncProperty(program, run), RUNS);
});

it('well-formed snapshots whose histories make no sense', async () => {
  const address = fc.constantFrom(0, 512, 1024, 4096, 2n ** 64n - 512n);
  const size = fc.constantFrom(0, 1, 512, 4096, 2 ** 53 - 1);
  const actions = [
    'alloc',
    'free_requested',
    'free_completed',
    'segment_alloc',
    'segment_free',
    'segment_map',
    'segment_unmap',
    'oom',
  ];
  const time = fc.constantFrom<unknown>(1.7e15, 1.7e15 + 5, 1, -1, 0.5, 'soon');
  const entry = fc.record({ action: fc.constantFrom(...actions), addr: address, size, stream: address, time_us: time });
  const block = fc.record({
    size: fc.constantFrom(0, 512),
    state: fc.constantFrom('active_allocated', 'active_pending_free'),
  });
  const segment = fc.record({
    address,
    total_size: fc.constantFrom(1024, 4096),
    blocks: fc.array(block, { maxLength: 2 }),
  });
  const snapshot = fc.record({
    segments: fc.array(segment, { maxLength: 2 }),
    device_traces: fc.array(fc.array(entry), { maxLength: 2 }),
  });
  await fc.assert(
    fc.asyncProperty(snapshot, (root) => importsOrRefuses(pickle(root))),
    RUNS,
  );
});
