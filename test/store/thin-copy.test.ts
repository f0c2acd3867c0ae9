import { statSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import type { OpenTrace } from '../../service/open-trace.ts';
import type { Instant } from '../../db/queries/trace-source.ts';
import { thinCopy, type ThinOptions } from '../../db/thin-copy.ts';
import { holdsMemoryAt, randomRun } from '../support/random-run.ts';
import { temporaryFolder, traceFromEvents, traceFromFiles } from '../support/traces.ts';

const run = randomRun({ seed: 4, steps: 100_000, work: 0.3 });
const PAGE = { sortBy: 'size', descending: true, offset: 0, limit: 100 } as const;
let whole: OpenTrace;
let thin: OpenTrace;
let peak: Instant;

function copyOf({ databasePath }: OpenTrace, options: Partial<ThinOptions>): Promise<OpenTrace> {
  const target = path.join(temporaryFolder(), 'thin.memlane');
  thinCopy(databasePath, target, { blocks: [], operations: [], tileBytes: 100_000, omitted: ['Most.'], ...options });
  return traceFromFiles(target);
}

beforeAll(async () => {
  whole = await traceFromEvents(run.events);
  peak = { process: 0, device: 0, time: (await whole.source.overview()).devices[0]!.peaks.allocated!.time };
  thin = await copyOf(whole, { blocks: run.blocks.filter((b) => holdsMemoryAt(b, peak.time)).map(({ id }) => id) });
});

it('is small, and keeps the overview and the peak', async () => {
  expect(statSync(thin.databasePath).size).toBeLessThan(statSync(whole.databasePath).size / 6);
  const overview = await thin.source.overview();
  expect({ ...overview, omitted: [] }).toEqual(await whole.source.overview());
  expect(overview.omitted).toContain('Most.');
  expect(await thin.source.addressMap(peak)).toEqual(await whole.source.addressMap(peak));
  expect(await thin.source.liveBlocks({ ...peak, ...PAGE })).toEqual(
    await whole.source.liveBlocks({ ...peak, ...PAGE }),
  );
  const { allocated } = await thin.source.levels({ ...peak, from: 0, to: overview.duration, pixels: 500 });
  expect(Math.max(...allocated)).toBe(overview.devices[0]!.peaks.allocated!.bytes);
});

it('shows clusters where it dropped blocks, and says that an instant is partial', async () => {
  const dropped = run.blocks.find((b) => b.id > 9000 && b.stream === 1 && b.reusableTime! - b.allocTime < 3000)!;
  const { lane, offset, allocTime: time } = (await whole.source.block(dropped.id))!;
  const { clusters } = await thin.source.laneWindow({ lane, from: time, to: time + 100, pixels: 500 });
  expect(await thin.source.block(dropped.id)).toBeNull();
  expect(clusters.some((cluster) => cluster.offset <= offset && offset < cluster.offset + cluster.size)).toBe(true);
  expect((await thin.source.liveBlocks({ ...peak, time, ...PAGE })).partial).toBe(true);
});

it('lists each kept block once, and can open it, in a copy of the copy too', async () => {
  for (const { source } of [thin, await copyOf(thin, { tileBytes: 0 })]) {
    const { lanes, duration } = await source.overview();
    const { blocks, operations } = await source.laneWindow({ lane: lanes[0]!.id, from: 0, to: duration, pixels: 500 });
    expect(Math.min(blocks.length, operations.length)).toBeGreaterThan(0);
    expect(new Set(blocks.map(({ id }) => id)).size).toBe(blocks.length);
    for (const span of blocks) expect(await source.block(span.id)).toMatchObject(span);
  }
});

it('keeps every finding whole', async () => {
  const recording = await traceFromFiles('databases/v1.memlane.gz');
  const findings = await recording.source.findings();
  expect(findings.length).toBeGreaterThan(0);
  expect(await (await copyOf(recording, { tileBytes: 0 })).source.findings()).toEqual(findings);
});
