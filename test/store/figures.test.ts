// One quantity has one value, wherever it is asked for.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { sumOf } from '../../analysis/sum.ts';
import { formatSummary } from '../../cli/commands/summary.ts';
import { createInsights } from '../../db/queries/insights/create-insights.ts';
import { readTrace } from '../../db/queries/stored-trace.ts';
import { summary } from '../../db/queries/summary.ts';
import { topLines } from '../../renderer/memory/top-lines.ts';
import { FIXTURES, traceFromFiles } from '../support/traces.ts';

const DOCS = readFileSync(path.join(FIXTURES, '../../docs/database.md'), 'utf8');
const OWNERS_QUERY = /```sql\n([^`]*peak_blocks[^`]*)```/.exec(DOCS)![1]!;

describe.each([
  'recordings/train.leak',
  'recordings/train.fsdp',
  'recordings/train.async',
  'recordings/fsdp2_explicit_prefetch',
  'recordings/torch_side_reader.good',
  'recordings/two_ranks',
  'recordings/shared_tensor_processes',
  'recordings/ipc_bucket_acknowledged_early.good',
  'recordings/driver_tour',
  'traces/pytorch/leak.pickle',
  'traces/pytorch/side_reader_good.pickle',
])('%s', (file) => {
  it('has the same peak and owners in summary, Memory, Explain and SQL', async () => {
    const { driver, source } = await traceFromFiles(file);
    const { devices } = readTrace(driver, summary);
    const explained = (await createInsights(driver).explain()).devices;
    const { rows } = await source.sql({ query: OWNERS_QUERY, maxRows: Infinity });
    const used = devices.filter(({ peakOwners }) => peakOwners.length > 0);
    expect(used).not.toEqual([]);
    for (const { processId: process, device, peakTimeNs, peakOwners, ...peaks } of used) {
      const peak = peaks.peakAllocatedBytes ?? peaks.peakRequestedBytes;
      const instant = { process, device, time: peakTimeNs! };
      const usage = await source.usageByStack(instant);
      const held = (kind: string) => usage.filter((entry) => entry.held === kind);
      const lines = topLines(held('allocated'));
      const inSql = rows.filter((row) => row[0] === process && row[1] === device);
      expect(sumOf(lines, ({ bytes }) => bytes)).toBe(peak);
      expect(sumOf(inSql, (row) => row[4] as number)).toBe(peak);

      const levels = await source.highestLevels({ ...instant, from: instant.time, to: instant.time });
      expect(sumOf(held('outOfPool'), ({ bytes }) => bytes)).toBe(levels.outOfPool);
      if (peaks.peakAllocatedBytes) expect(sumOf(held('pendingFree'), ({ bytes }) => bytes)).toBe(levels.pendingFree);

      const answer = explained.find((one) => one.processId === process && one.device === device)!.peak!;
      expect(sumOf(answer.roles, ({ bytes }) => bytes)).toBe(peak);
      for (const { file, line, function: name, bytes, blocks } of peakOwners.filter((owner) => owner.line)) {
        const isLine = (site) => site?.file === file && site.line === line && site.function === name;
        expect(lines.find(({ frame }) => isLine(frame))).toMatchObject({ bytes, blocks });
        expect(inSql).toContainEqual([process, device, file, line, bytes, blocks]);
        for (const owner of answer.owners.filter(({ site }) => isLine(site)))
          expect((owner.lineBytes ?? owner.bytes) / bytes).toBeCloseTo(1, 1.7);
      }
    }
  });
});

it.each(['recordings/train.ddp', 'recordings/python_api'])(
  'counts what came before the first pool as outside pools, in the curves and the peaks of %s',
  async (file) => {
    const { source } = await traceFromFiles(file);
    const { devices, duration } = await source.overview();
    for (const { process, device, peaks } of devices) {
      const curve = await source.levels({ process, device, from: 0, to: duration, pixels: 1024 });
      for (const level of ['allocated', 'reserved', 'outOfPool'] as const)
        expect(Math.max(0, ...curve[level])).toBe(peaks[level]?.bytes ?? 0);
      for (const time of curve.times.slice(0, 40)) {
        const { allocated, outOfPool } = await source.highestLevels({ process, device, from: time, to: time });
        const usage = await source.usageByStack({ process, device, time });
        const held = (kind: string) => sumOf(usage, (entry) => (entry.held === kind ? entry.bytes : 0));
        expect([allocated, outOfPool]).toEqual([held('allocated'), held('outOfPool')]);
      }
    }
  },
);

it('names the two parts of a card that lie outside the pool', async () => {
  const { driver } = await traceFromFiles('recordings/train.oom');
  const [gpu] = readTrace(driver, summary).devices;
  const [oom] = (await createInsights(driver).explain()).devices[0]!.ooms;
  expect(oom!.outsideParts).toMatchObject([
    { name: 'Outside pools', bytes: gpu!.peakOutOfPoolBytes },
    { name: 'Contexts and other processes', bytes: oom!.outOfPoolBytes! - gpu!.peakOutOfPoolBytes! },
  ]);
});

it('gives pending frees as the reason for a requested peak above the allocated one', async () => {
  const result = readTrace((await traceFromFiles('recordings/torch_side_reader.good')).driver, summary);
  expect(formatSummary(result).replace(/\s+/g, ' ')).toContain('48 MiB, 32 MiB was allocated and 16 MiB was pending');
});
