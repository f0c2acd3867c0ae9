import path from 'node:path';
import { expect, it } from 'vitest';
import type { TraceEvent } from '../../analysis/events.ts';
import { formatSummary } from '../../cli/commands/summary.ts';
import type { OpenTrace } from '../../service/open-trace.ts';
import { readTrace } from '../../db/queries/stored-trace.ts';
import { summary } from '../../db/queries/summary.ts';
import expected from '../fixtures/traces/expected.json' with { type: 'json' };
import { memlane } from '../support/cli.ts';
import { FIXTURES, traceFromEvents, traceFromFiles, traceFromProcesses } from '../support/traces.ts';

const summaryOf = ({ driver }: OpenTrace) => readTrace(driver, summary);

function allocating(size: number, device = 0, label?: string): TraceEvent[] {
  return [
    { type: 'pool', id: 1, allocator: 'other', name: 'pool', graphPrivate: false },
    {
      type: 'alloc',
      time: 1,
      address: 4096n,
      requestedSize: size,
      size,
      device,
      pool: 1,
      stream: null,
      stack: 0,
      label,
    },
  ];
}

it('prints PyTorch’s own counters as JSON, and nothing on stderr', () => {
  const { status, stdout, stderr } = memlane('summary', path.join(FIXTURES, 'traces/pytorch/plain.pickle'), '--json');
  expect([status, stderr]).toEqual([0, '']);
  const figures = expected['pytorch/plain.pickle'];
  expect(JSON.parse(stdout).devices).toMatchObject([{ process: 'plain.pickle', device: 0, ...figures }]);
});

it('shares out the whole peak among its owners', async () => {
  const [gpu] = summaryOf(await traceFromFiles('traces/pytorch/oom.pickle')).devices;
  expect(gpu!.peakOwners[0]).toMatchObject({ line: 101, blocks: 5 });
  expect(gpu!.peakOwners.reduce((sum, { bytes }) => sum + bytes, 0)).toBe(gpu!.peakAllocatedBytes);
  expect(gpu!.ooms).toBe(1);
});

it('keeps host memory out of `devices`, and gives null for what the source lacks', async () => {
  const sees = { reservedSizes: false, requestedSizes: false, accesses: false };
  const result = summaryOf(await traceFromEvents([...allocating(512), ...allocating(64, -1)], { sees }));
  expect(result.devices).toMatchObject([
    { peakAllocatedBytes: 512, peakRequestedBytes: null, peakReservedBytes: null },
  ]);
  expect(result.hostMemory).toMatchObject([{ peakAllocatedBytes: 64 }]);
  expect(result.notChecked).toEqual([expect.stringContaining('not checked')]);
});

it.each([
  [[1000, 1010, 990, 1000], null],
  [[1000, 1010, 1800, 1000], 'rank 2'],
  [[1000, 200, 990, 1000], 'rank 1'],
  [[1000, 2000], 'rank 1'],
])('finds the outlier among peaks of %j', async (peaks, outlier) => {
  const trace = await traceFromProcesses(peaks.map((size, rank) => ({ info: { rank }, events: allocating(size) })));
  expect(summaryOf(trace).outlier?.process ?? null).toBe(outlier);
});

it('gives each reason for not checking once, with the ranks that it concerns', async () => {
  const note = (kind: 'cut-short' | 'opaque-pool' | 'notice', text: string): TraceEvent => ({
    type: 'note',
    kind,
    text,
  });
  const common = [note('opaque-pool', 'Opaque.'), note('notice', 'By the way.')];
  const trace = await traceFromProcesses([
    { info: { rank: 0 }, events: common },
    { info: { rank: 1 }, events: [...common, note('cut-short', 'Cut short.')] },
  ]);
  expect(summaryOf(trace).notChecked).toEqual(['Opaque.', 'rank 1: Cut short.']);
});

it('prints a trace’s text as text', async () => {
  const text = formatSummary(summaryOf(await traceFromEvents(allocating(512, 0, 'a\u001b[2J\nb'), { file: 'c\rd' })));
  expect(text).toContain(String.raw`a\u001b[2J\nb`);
  expect(text).toContain(String.raw`(c\rd, GPU 0)`);
});

it('counts every failure of a pool, beyond those that the overview lists', async () => {
  const failing = (count: number, pool: number | null): TraceEvent[] =>
    Array.from({ length: count }, () => ({
      type: 'oom',
      time: 2,
      device: 0,
      size: 512,
      deviceFreeBytes: 0,
      pool,
      stream: null,
      stack: 0,
    }));
  const trace = await traceFromProcesses(
    [3, 1200].map((count, rank) => ({
      info: { rank },
      events: [...allocating(512), ...failing(count, 1), ...failing(2, null)],
    })),
  );
  expect(summaryOf(trace).devices.map(({ ooms }) => ooms)).toEqual([3, 1200]);
});
