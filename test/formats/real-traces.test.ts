import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { summarise } from '../../service/summary.ts';
import expected from '../fixtures/traces/expected.json' with { type: 'json' };
import { describeNeeding, SHARED } from '../support/needs.ts';
import { traceFromFiles } from '../support/traces.ts';
import { figures, fixture, read } from './support.ts';

describe("traces with PyTorch's own counters", () => {
  it.each(Object.entries(expected))('%s', async (name, counters) => {
    const { devices } = await summarise([fixture(name)]);
    expect(devices).toMatchObject([{ peakRequestedBytes: null, ...counters }]);
  });

  it('shows the blocks that waited for another stream', async () => {
    expect((await read(fixture('pytorch/side_reader_good.pickle'))).all('reusable')).toHaveLength(1);
    expect((await read(fixture('pytorch/side_reader_bad.pickle'))).all('reusable')).toHaveLength(0);
  });

  it("reads a JAX profile, with the Python tracer's stacks", async () => {
    const { devices, hostMemory } = await summarise([fixture('xla')]);
    expect(devices).toMatchObject([{ name: 'NVIDIA H100 80GB HBM3', allocations: 305, peakReservedBytes: null }]);
    expect(hostMemory).toMatchObject([{ allocations: 5, peakAllocatedBytes: 1048576 }]);
    const { all } = await read(fixture('xla/train_jax.xplane.pb'));
    expect(all('alloc').some(({ stack }) => stack !== 0)).toBe(true);
  });
});

describe('profiles that TensorFlow and MXNet wrote', () => {
  it("gives the peak that TensorFlow's get_memory_info gave, and names its ops", async () => {
    const file = fixture('tensorflow/tensorflow_cpu.xplane.pb.gz');
    expect((await summarise([file])).hostMemory).toMatchObject([{ allocations: 265, peakAllocatedBytes: 5_767_936 }]);
    expect((await read(file)).all('alloc').map(({ label }) => label)).toContain('layer1/matmul');
  });

  // Three weights of 1000 rows and one batch of 500, each row of 1000 floats.
  it.each([
    ['cpu-1.9.1', 'hostMemory'],
    ['gpu-2.0', 'devices'],
  ])("gives the peak of the arrays in MXNet's %s", async (name, where) => {
    const summary = await summarise([fixture(`mxnet/${name}.json.gz`)]);
    expect(summary[where]).toMatchObject([{ allocations: 8, peakRequestedBytes: 14_000_000 }]);
  });

  it("lists what was live in MXNet's pool", async () => {
    const { all, notes } = await read(fixture('mxnet/gpu_memory_profile-pid_24918.csv'));
    expect(all('alloc').map(({ requestedSize, size }) => [requestedSize, size])).toEqual([
      [4000, 4096],
      ...Array(3).fill([4_000_000, 4 << 20]),
    ]);
    expect(notes).toContain('288 MiB more on device 0');
  });
});

// The figures are those of SOURCES.md beside the files, found there by independent readers.
describeNeeding('shared', 'public traces', () => {
  const sample = (name: string) => path.join(SHARED, 'traces/public', name);
  const firstRow = async (name: string, query: string) =>
    (await (await traceFromFiles(sample(name))).source.sql({ query, maxRows: 1 })).rows[0];
  const any = expect.any(Number);

  it.each([
    ['flexgen-1.3b_snapshot', [0, 0, any, 3_872_498_688, 6_658_457_600], [266, 715]],
    ['verl-mem', [0, 0, any, 24_916_034_560, 26_189_234_176], [127, 534]],
    ['decomfl-memory', [0, 7946, 1_783_664_516, any, 1_897_922_560], [61, 7946 - 7549]],
    ['cs336-memory_snapshot', [0, 1721, 13_923_997_700, any, 14_180_941_824], [any, any]],
  ])('snapshot %s', async (name, peaks, atEnd) => {
    const file = `pytorch-snapshot/${name}.pickle`;
    expect(await figures(sample(file))).toEqual([peaks]);
    const query = 'SELECT (SELECT count(*) FROM segments), count(*) FROM blocks WHERE free_ns IS NULL';
    expect(await firstRow(file, query)).toEqual(atEnd);
  });

  it('recovers the state before a history that starts mid-run', async () => {
    const query = 'SELECT sum(requested_size), count(free_ns) FROM blocks WHERE preexisting';
    expect(await firstRow('pytorch-snapshot/cs336-memory_snapshot.pickle', query)).toEqual([1_373_919_236, 2]);
  });

  it('keeps private pools and pending frees without a history', async () => {
    const query = 'SELECT (SELECT sum(graph_private) FROM pools), sum(deferred) FROM blocks';
    expect(await firstRow('pytorch-snapshot/verl-mem.pickle', query)).toEqual([2, 9]);
  });

  it.each([
    ['worker0.1623143089861.pt.trace', [0, 4110, null, 2_791_636_480, null], null],
    ['df_index_resolver', [1, 13_385, null, 6_629_508_096, any], 2_532_893_696],
    ['h100-bert-small', [0, 109, null, 101_305_344, any], 9_944_576],
    ['mi300-normalization_layer_test', [0, 213, null, 8_154_624, any], null],
  ])('Kineto %s', async (name, peaks, netPeak) => {
    const file = `kineto/${name}.json.gz`;
    expect(await figures(sample(file))).toEqual([peaks]);
    if (netPeak === null) return;
    const query = `SELECT max(level) FROM (SELECT sum(change) OVER (ORDER BY time) AS level FROM (
      SELECT alloc_ns AS time, size AS change FROM blocks WHERE device >= 0 AND NOT preexisting
      UNION ALL SELECT free_ns, -size FROM blocks WHERE device >= 0 AND free_ns IS NOT NULL))`;
    expect(await firstRow(file, query)).toEqual([netPeak]);
  });

  it("counts Kineto's frees and takes its rank", async () => {
    const query = 'SELECT count(free_ns) FROM blocks WHERE device >= 0';
    expect(await firstRow('kineto/mi300-normalization_layer_test.json.gz', query)).toEqual([202]);
    expect((await read(sample('kineto/df_index_resolver.json.gz'))).process.rank).toBe(1);
    const levels = (await read(sample('kineto/worker0.1623143089861.pt.trace.json.gz'))).all('totals');
    const afterFrees = levels.filter(({ device, anonymousAllocations }) => device === 0 && anonymousAllocations === 0);
    expect(afterFrees.slice(1)).toHaveLength(4110);
  });

  it.each([
    ['tf-gpu-multi-worker', 1859, 634, 6_210_111_488, [6]],
    ['jax08-mi300-conv', 115, 115, 1_732_169_984, [1, 2, 3, 4, 5, 6, 7]],
    ['tpu_inference_2', 453, 453, 16_106_341_504, [0]],
  ])('XPlane %s', async (name, allocations, frees, peak, atPeak) => {
    const file = `xplane/${name}.xplane.pb`;
    const query = `SELECT sum(allocations), (SELECT count(free_ns) FROM blocks), max(peak_allocated_bytes) FROM devices`;
    expect(await firstRow(file, query)).toEqual([allocations, frees, peak]);
    expect((await figures(sample(file))).filter((row) => row[3] === peak).map((row) => row[0])).toEqual(atPeak);
  });

  it('JAX pprof', async () => {
    const file = 'jax-pprof/microjax-memory.prof';
    expect(await figures(sample(file))).toEqual([[0, 0, null, 32_064, null]]);
    expect(await firstRow(file, 'SELECT count(*) FROM blocks')).toEqual([4]);
    expect((await read(sample(file))).notes).toContain('99 compiled executables of 1023096 bytes');
  });

  it('BFC log', async () => {
    const file = 'bfc-oom-log/reactant-gpu0-oom.log';
    expect(await figures(sample(file))).toEqual([[0, 0, null, 16e9, 16e9 + 2_995_773_440]]);
    expect(await firstRow(file, 'SELECT count(*), (SELECT size FROM ooms) FROM blocks')).toEqual([4, 4e9]);
  });

  it.each([
    ['rmm-csv/rmm_adaptor_test_log.txt', [0, 1, 1024, null, null]],
    ['rocprofv3/memory_allocation_trace.csv', [0, 2, 2048, 2048, null]],
  ])('%s', async (file, peaks) => {
    expect(await figures(sample(file))).toEqual([peaks]);
    expect(await firstRow(file, 'SELECT count(free_ns) FROM blocks')).toEqual([peaks[1]]);
  });
});
