import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import Database from 'better-sqlite3';
import { randomLcg } from 'd3';
import { describe, expect, it } from 'vitest';
import { importTraces } from '../../service/import/import-traces.ts';
import { openTrace, type OpenTrace } from '../../service/open-trace.ts';
import { openDatabase } from '../../db/database.ts';
import { describeViews } from '../../db/queries/user-sql.ts';
import { SCHEMA_VERSION } from '../../db/schema.ts';
import { FIXTURES, temporaryFolder, traceFromFiles } from '../support/traces.ts';

const VERSION_1 = gunzipSync(readFileSync(path.join(FIXTURES, 'databases/v1.memlane.gz')));

function saved(bytes: Uint8Array, change?: string): string {
  const file = path.join(temporaryFolder(), 'run.memlane');
  writeFileSync(file, bytes);
  if (change) new Database(file).exec(change).close();
  return file;
}

/** Asks every kind of question, and counts the answers. */
async function askEverything({ source, driver }: OpenTrace): Promise<Record<string, number>> {
  const counts: Record<string, number> = {};
  const count = (name: string, { length }: unknown[]) => (counts[name] = (counts[name] ?? 0) + length);
  const { devices, lanes, duration } = await source.overview();
  const window = { from: 0, to: duration, pixels: 300 };
  for (const { id } of lanes) {
    const { blocks, clusters, operations } = await source.laneWindow({ lane: id, ...window });
    count('drawn', [...blocks, ...clusters]);
    for (const block of blocks.slice(0, 5)) count('block frames', (await source.block(block.id))?.allocStack ?? []);
    for (const mark of operations.slice(0, 5))
      count('operation frames', (await source.operation(mark.id))?.stack ?? []);
  }
  for (const device of devices) {
    const instant = { ...device, time: device.peaks.allocated?.time ?? 0 };
    count('levels', (await source.levels({ ...device, ...window })).times);
    count('owners', await source.usageByStack(instant));
    count('mapped', await source.addressMap(instant));
  }
  for (const { process_id: process, start_ns: from, end_ns: to } of driver.all('SELECT * FROM ranges LIMIT 1')) {
    count('annotations', await source.ranges({ process, from, to, pixels: 300 }));
  }
  count(
    'excerpts',
    (await source.findings()).flatMap(({ later }) => later.excerpt ?? []),
  );
  for (const { name } of describeViews(driver)) count(name, driver.all(`SELECT * FROM ${name} LIMIT 50`));
  return counts;
}

describe('a version 1 database', () => {
  it('answers every query and fills every view, without being changed', async () => {
    const file = saved(VERSION_1);
    const counts = await askEverything(await traceFromFiles(file));
    // Version 1 kept no sites for what it did not check, and had no `confirm`.
    const empty = Object.keys(counts).filter((name) => counts[name] === 0);
    expect(empty.sort()).toEqual(['cards', 'confirmations', 'unseen_sites']);
    expect(readFileSync(file).equals(VERSION_1)).toBe(true);
  });

  it('keeps its figures and its finding', async () => {
    const { source } = await traceFromFiles('databases/v1.memlane.gz');
    const { devices } = await source.overview();
    const oom = devices.find(({ allocations }) => allocations === 1041)!;
    expect([oom.peaks.requested!.bytes, oom.peaks.reserved!.bytes]).toEqual([2257842176, 2401239040]);
    const [finding] = await source.findings();
    expect(finding).toMatchObject({ kind: 'unsafe-reuse', severity: 'error' });
    expect([finding!.earlier.site!.source, finding!.later.site!.source].join()).toMatch(/EARLIER.*LATER/);
  });

  it('may gain tables and indexes of the user’s', async () => {
    const file = saved(VERSION_1, 'CREATE TABLE mine (a); CREATE INDEX by_size ON _block (size)');
    await importTraces([file], `${file}.copy`);
    expect(await askEverything(await traceFromFiles(`${file}.copy`))).toEqual(
      await askEverything(await traceFromFiles(saved(VERSION_1))),
    );
  });

  it("opens with a user's objects under names that a later version took, and keeps the others", async () => {
    const own = `CREATE TABLE Job (name PRIMARY KEY); CREATE INDEX cards ON Job (name); INSERT INTO Job VALUES ('a');
      CREATE VIEW peak_blocks AS SELECT 1; CREATE TABLE mine (name REFERENCES Job); INSERT INTO mine VALUES ('a')`;
    const [added, plain] = [await traceFromFiles(saved(VERSION_1, own)), await traceFromFiles(saved(VERSION_1))];
    expect(added.driver.all('SELECT * FROM mine')).toEqual([{ name: 'a' }]);
    for (const view of ['job', 'cards', 'peak_blocks'])
      expect(added.driver.all(`SELECT * FROM ${view}`)).toEqual(plain.driver.all(`SELECT * FROM ${view}`));
  });
});

describe('a file that cannot be trusted', () => {
  const endless = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i FROM n';
  it.each([
    ['newer', VERSION_1, `PRAGMA user_version = ${SCHEMA_VERSION + 1}`, 'written by a newer Memlane'],
    ['without a version', VERSION_1, 'PRAGMA user_version = 0', 'damaged'],
    ['cut short', VERSION_1.subarray(0, VERSION_1.length / 2), undefined, 'damaged or cut short'],
    ['cut within its last page', VERSION_1.subarray(0, -100), undefined, 'damaged or cut short'],
    ['only a header', VERSION_1.subarray(0, 100), undefined, 'damaged or cut short'],
    ['without a table', VERSION_1, 'DROP TABLE _oom', '_oom is missing or altered'],
    [
      'with another view',
      VERSION_1,
      `DROP VIEW blocks; CREATE VIEW blocks AS ${endless}`,
      'blocks is missing or altered',
    ],
    [
      'with a trigger that its upgrade would fire',
      VERSION_1,
      `CREATE TRIGGER t AFTER UPDATE ON _TRACE BEGIN SELECT raise(ABORT, 'it ran'); END`,
      '_trace has a trigger',
    ],
  ])('is refused when %s', async (_, bytes, change, cause) => {
    const file = saved(bytes, change);
    const refusal = new RegExp(`^${file}: .*${cause}`);
    await expect(openTrace([file])).rejects.toThrow(refusal);
    await expect(importTraces([file], `${file}.copy`)).rejects.toThrow(refusal);
  });

  it('is refused when it is some other SQLite database', async () => {
    const file = saved(new Uint8Array(), 'CREATE TABLE t (a)');
    expect(() => openDatabase(file)).toThrow("not one of Memlane's");
    await expect(openTrace([file])).rejects.toThrow(file);
  });

  it('ends a stack that calls itself', async () => {
    const { source } = await traceFromFiles(saved(VERSION_1, 'UPDATE _stack SET parent = 1 WHERE id = 1'));
    expect(await source.stack(1)).toHaveLength(1);
    expect(
      (await source.sql({ query: 'SELECT * FROM stack_frames WHERE stack_id = 1', maxRows: 9 })).rows,
    ).toHaveLength(1);
  });

  it('either answers or is named as damaged, whichever bytes are overwritten', async () => {
    const random = randomLcg(6);
    for (let round = 0; round < 30; round++) {
      const bytes = Buffer.from(VERSION_1);
      for (let i = 0; i < 20; i++) bytes[100 + Math.floor(random() * (bytes.length - 100))] = random() * 256;
      const file = saved(bytes);
      await traceFromFiles(file)
        .then(askEverything)
        .catch((error: Error) => expect(error.message).toContain(`${file}: this Memlane database is damaged`));
    }
  });
});
