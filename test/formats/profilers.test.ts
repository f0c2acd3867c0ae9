import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { HOST } from '../../analysis/events.ts';
import { NothingRecorded } from '../../collector/input-error.ts';
import { readTraceFile } from '../../collector/read-trace.ts';
import { temporaryFolder } from '../support/traces.ts';
import * as samples from './samples.ts';
import { figures, fileOf, read } from './support.ts';

describe('Kineto', () => {
  const { KINETO_JSON } = samples;
  const PEAKS = [[2, 1, null, 2560, 8192]];

  it('sorts events, rebuilds stacks and keeps wide integers exact', async () => {
    const { process, all, frames } = await read(fileOf(KINETO_JSON));
    expect(process).toMatchObject({ rank: 3, pid: 5, originUnixNs: 1_700_000_000_000_010_001n });
    const [earlier, traced] = all('alloc');
    expect(earlier).toMatchObject({ address: 4096n, size: 1024, preexisting: true });
    expect(traced).toMatchObject({ address: 2n ** 64n - 512n, time: 12_000, label: 'aten::mm' });
    expect(all('free')[0]!.address).toBe(2n ** 64n - 512n);
    expect(frames(traced!.stack).map((frame) => frame.function)).toEqual(['aten::empty', 'aten::mm', 'step']);
    expect(all('range')).toMatchObject([{ name: 'ProfilerStep#1', start: 0, time: 90_000 }]);
    expect(all('oom')).toMatchObject([{ size: 1 << 20 }]);
  });

  it.each([
    ['a raw control character', KINETO_JSON.replace('aten::mm', 'aten::\x01\nmm'), 'repaired'],
    ['a Windows path', KINETO_JSON.replace('train.py', 'C:\\Users\\x.py'), 'repaired'],
    ['a bare N/A', KINETO_JSON.replace('"dur":2', '"dur":2,"bandwidth":N/A'), 'repaired'],
    ['stray quotes', KINETO_JSON.replace('aten::mm', 'say "hi"'), 'leave out 1'],
    ['a missing end', `${KINETO_JSON.slice(0, -2)},`, 'cut-short'],
    ['half an event', KINETO_JSON.slice(0, -40), 'cut-short'],
    ['a byte-order mark', `\ufeff${KINETO_JSON}\r\n`, /^$/],
    ['a bare array', KINETO_JSON.slice(KINETO_JSON.indexOf('['), -1), /^$/],
  ])('recovers from %s', async (_, text, note) => {
    expect(await figures(fileOf(text))).toEqual(PEAKS);
    expect((await read(fileOf(text))).notes).toMatch(note);
  });

  it.each([
    ['a damaged memory event', KINETO_JSON.replace('"Bytes":512', '"Bytes":5 12'), /not valid JSON \(at byte \d+\)/],
    ['an unpaired quote', KINETO_JSON.replace('aten::mm', 'say "hi'), /not valid JSON \(at byte \d+\)/],
    ['two traces in one file', KINETO_JSON + KINETO_JSON, `at byte ${KINETO_JSON.length}`],
    ['an early end', KINETO_JSON.slice(0, 150), 'cut short before its first memory event (at byte 150)'],
    ['a trace without memory', KINETO_JSON.replace(/\[(memory|OutOfMemory)\]/g, 'x'), 'profile_memory=True'],
  ])('refuses %s', async (_, text, message) => {
    await expect(read(fileOf(text))).rejects.toThrow(message);
  });
});

describe('XPlane', () => {
  it('merges lines by time, with exact addresses, steps and Python stacks', async () => {
    const file = fileOf(samples.xplane());
    expect(await figures(file)).toEqual([[3, 1, 1000, 1024, null]]);
    const { all, frames } = await read(file);
    expect([...all('alloc'), ...all('free')]).toMatchObject([{ time: 2, address: 2n ** 64n - 1024n }, { time: 5 }]);
    expect(frames(all('alloc')[0]!.stack)).toMatchObject([{ file: 'train.py', line: 9, function: 'step' }]);
    expect(all('range')).toMatchObject([{ name: 'train 7', start: 0, time: 9 }]);
  });
});

describe('JAX pprof', () => {
  it('lists each buffer, and leaves executables out', async () => {
    const file = fileOf(gzipSync(samples.pprof()));
    expect(await figures(file)).toEqual([[1, 0, null, 2048, null]]);
    const { all, frames, notes } = await read(file);
    expect(all('alloc').map(({ size, stack }) => [size, frames(stack)[0]!.line])).toEqual([
      [1024, 12],
      [1024, 12],
    ]);
    expect(notes).toContain('1 compiled executables of 0 bytes');
  });
});

describe('Nsight Systems', () => {
  const { NSIGHT_SQL, sqliteFile } = samples;

  it("unpacks a gzipped export in the caller's scratch folder, and removes it", async () => {
    const scratch = temporaryFolder();
    const seen = new Set<number>();
    const open = () => () => void seen.add(readdirSync(scratch).length);
    await readTraceFile(fileOf(gzipSync(readFileSync(sqliteFile(NSIGHT_SQL)))), open, { scratch });
    expect([[...seen], readdirSync(scratch)]).toEqual([[1], []]);
  });

  it('reads each process, plain or gzipped', async () => {
    const file = sqliteFile(NSIGHT_SQL);
    const peaks = [
      [1, 2, 1000, 1000, null],
      [0, 1, 256, 256, null],
    ];
    expect(await figures(file)).toEqual(peaks);
    const zipped = fileOf(gzipSync(readFileSync(file)), 'report.gz', path.dirname(file));
    expect(await figures(zipped)).toEqual(peaks);
  });

  it('joins calls within a process, and tells the kinds of memory apart', async () => {
    const { processes, all, frames } = await read(sqliteFile(NSIGHT_SQL));
    expect(processes.map(({ pid }) => pid)).toEqual([41, 42]);
    expect(all('acquire')).toMatchObject([
      { call: 'cudaMalloc', registration: 'device', address: 2n ** 64n - 4096n },
      { call: 'cudaMallocAsync', registration: 'stream-ordered' },
      { device: HOST, registration: 'host-allocated' },
      { registration: 'managed' },
    ]);
    expect(frames(all('acquire')[0]!.stack).map((frame) => frame.function)).toEqual(['load', 'main']);
    expect(all('range')).toMatchObject([{ name: 'set-up', start: 5, time: 25 }]);
  });

  it('tells when each process’s kernels ran', async () => {
    const kernels = `CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, streamId, globalPid, demangledName);
      INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (12, 19, 1, 7, 41 << 24, 3), (12, 19, 1, 7, 99 << 24, 3)`;
    const { all } = await read(sqliteFile(`${NSIGHT_SQL} ${kernels}`));
    expect(all('activity')).toMatchObject([{ name: 'load', start: 12, time: 19, device: 1, queue: 7 }]);
  });

  it.each(['DELETE FROM', 'DROP TABLE'])('says how to record memory after %s', async (statement) => {
    const reading = read(sqliteFile(`${NSIGHT_SQL} ${statement} CUDA_GPU_MEMORY_USAGE_EVENTS`));
    await expect(reading).rejects.toThrow(NothingRecorded);
    await expect(reading).rejects.toThrow('--cuda-memory-usage=true');
  });

  it("never runs a file's own views", async () => {
    const endless = `CREATE VIEW CUDA_GPU_MEMORY_USAGE_EVENTS (start, address, bytes, memoryOperationType) AS
      WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i, i, i, i FROM n`;
    await expect(read(sqliteFile(endless))).rejects.toThrow('not an Nsight Systems export');
  });
});

describe('MXNet', () => {
  it('follows the counters', async () => {
    expect(await figures(fileOf(samples.MXNET_JSON))).toEqual([[1, 2, 400, null, null]]);
    const { all } = await read(fileOf(samples.MXNET_JSON));
    expect(all('totals').findLast(({ device }) => device === HOST)).toMatchObject({ requested: 96 });
  });

  it('lists live allocations, but not nvml_amend', async () => {
    const file = fileOf(samples.MXNET_CSV, 'gpu_memory_profile-pid_77.csv');
    expect(await figures(file)).toEqual([
      [0, 0, 10_000, 16_384, null],
      [1, 0, 100, 4096, null],
    ]);
    expect(await read(file)).toMatchObject({ process: { pid: 77 }, notes: expect.stringContaining('1 MiB more') });
  });
});
