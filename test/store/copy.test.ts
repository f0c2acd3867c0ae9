import { statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, it } from 'vitest';
import type { OpenTrace } from '../../service/open-trace.ts';
import type { Instant } from '../../db/queries/trace-source.ts';
import { COPIED_TABLES } from '../../db/copy/copied-tables.ts';
import { reduce } from '../../db/copy/reduction.ts';
import { Stripper } from '../../db/copy/stripper.ts';
import { writeCopy } from '../../db/copy/write-copy.ts';
import { columnsOf, createDatabase } from '../../db/database.ts';
import { storedTrace } from '../../db/queries/stored-trace.ts';
import { holdsMemoryAt, randomRun } from '../support/random-run.ts';
import { temporaryFolder, traceFromEvents, traceFromFiles } from '../support/traces.ts';

const run = randomRun({ seed: 4, steps: 100_000, work: 0.3 });
const PAGE = { sortBy: 'size', descending: true, offset: 0, limit: 100 } as const;
let whole: OpenTrace;
let reduced: OpenTrace;
let peak: Instant;

function copyOf({ driver }: OpenTrace, { blocks = [] as number[], tileBytes = 100_000 }) {
  const target = path.join(temporaryFolder(), 'reduced.memlane');
  const reduction = reduce(storedTrace(driver), { blocks, operations: [], omitted: ['Most.'] }, tileBytes);
  writeFileSync(target, writeCopy(driver, new Stripper(driver, {}), reduction));
  return traceFromFiles(target);
}

beforeAll(async () => {
  whole = await traceFromEvents(run.events);
  peak = { process: 0, device: 0, time: (await whole.source.overview()).devices[0]!.peaks.allocated!.time };
  reduced = await copyOf(whole, { blocks: run.blocks.filter((b) => holdsMemoryAt(b, peak.time)).map(({ id }) => id) });
});

it('is small, and keeps the overview and the peak', async () => {
  expect(statSync(reduced.databasePath).size).toBeLessThan(statSync(whole.databasePath).size / 6);
  const overview = await reduced.source.overview();
  expect({ ...overview, omitted: [] }).toEqual(await whole.source.overview());
  expect(overview.omitted).toContain('Most.');
  expect(await reduced.source.addressMap(peak)).toEqual(await whole.source.addressMap(peak));
  expect(await reduced.source.liveBlocks({ ...peak, ...PAGE })).toEqual(
    await whole.source.liveBlocks({ ...peak, ...PAGE }),
  );
  const { allocated } = await reduced.source.levels({ ...peak, from: 0, to: overview.duration, pixels: 500 });
  expect(Math.max(...allocated)).toBe(overview.devices[0]!.peaks.allocated!.bytes);
});

it('shows clusters where it dropped blocks, and says that an instant is partial', async () => {
  const dropped = run.blocks.find((b) => b.id > 9000 && b.stream === 1 && b.reusableTime! - b.allocTime < 3000)!;
  const { lane, offset, allocTime: time } = (await whole.source.block(dropped.id))!;
  const { clusters } = await reduced.source.laneWindow({ lane, from: time, to: time + 100, pixels: 500 });
  expect(await reduced.source.block(dropped.id)).toBeNull();
  expect(clusters.some((cluster) => cluster.offset <= offset && offset < cluster.offset + cluster.size)).toBe(true);
  expect((await reduced.source.liveBlocks({ ...peak, time, ...PAGE })).partial).toBe(true);
});

it('lists each kept block once, and can open it, in a copy of the copy too', async () => {
  for (const { source } of [reduced, await copyOf(reduced, { tileBytes: 0 })]) {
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

it('lists every table and column but those of the logs', () => {
  const db = createDatabase(':memory:');
  const tables = db.prepare<[], string>(`SELECT name FROM sqlite_schema WHERE type = 'table'`).pluck().all();
  expect(tables.filter((table) => !(table in COPIED_TABLES))).toEqual(['_log', '_journal', '_holder', '_card']);
  // A copy's rows are not those that the checksum was taken of.
  const copiable = (table: string) => columnsOf(db, table).filter((column) => column !== 'checksum');
  for (const [table, { columns }] of Object.entries(COPIED_TABLES)) expect(columns).toEqual(copiable(table));
  db.close();
});
