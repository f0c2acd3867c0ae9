import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import Database from 'better-sqlite3';
import { expect, it } from 'vitest';
import { sealDatabase } from '../../db/checksum.ts';
import { COPIED_TABLES } from '../../db/copy/copied-tables.ts';
import { COLUMNS } from '../../db/copy/listed-texts.ts';
import { Stripper } from '../../db/copy/stripper.ts';
import { writeCopy } from '../../db/copy/write-copy.ts';
import { createDatabase } from '../../db/database.ts';
import { addNotice } from '../../db/ingest.ts';
import { createInsights } from '../../db/queries/insights/create-insights.ts';
import { precomputeInsights } from '../../db/queries/insights/stored-insights.ts';
import { importTraces } from '../../service/import/import-traces.ts';
import { report } from '../../service/report/report.ts';
import { XLA_PLAN } from '../formats/samples.ts';
import { fileOf } from '../formats/support.ts';
import { reportParts } from '../support/stored-bytes.ts';
import { FIXTURES, temporaryFolder, traceFromFiles } from '../support/traces.ts';

const STRIP = { stripPaths: true, stripSource: true };
const MARKER = /planted/gi;
const LOGS = path.join(FIXTURES, 'released/0.1.0/logs');

async function markersIn(input: string, options = {}): Promise<string[]> {
  const output = path.join(temporaryFolder(), 'report.html');
  await report([input], output, options);
  const { page, database, insights } = reportParts(output);
  const all = [/<title>.*<\/title>/.exec(page)![0], database.toString('latin1'), insights].join();
  return [...all.matchAll(MARKER)].map(({ index }) => all.slice(Math.max(index - 30, 0), index + 30));
}

const columnsIn = (db: Database.Database) =>
  Object.entries(COPIED_TABLES).flatMap(([table, { columns }]) =>
    (db.pragma(`table_info(${table})`) as { name: string; type: string }[])
      .filter(({ name }) => columns.includes(name))
      .map((column) => ({ table, ...column })),
  );

it('lists every column that holds text or bytes', () => {
  const db = createDatabase(':memory:');
  const texts = columnsIn(db).filter(({ type }) => type === 'TEXT' || type === 'BLOB');
  expect([...COLUMNS.keys()].sort()).toEqual(texts.map(({ table, name }) => `${table}.${name}`).sort());
  db.close();
});

it.each([LOGS, 'traces/pytorch/oom.pickle', 'traces/pytorch/leak.pickle', 'traces/sanitizer/racecheck.xml'])(
  'lists every text that a real trace gives: %#',
  async (input) => {
    const { driver } = await traceFromFiles(input);
    const stripper = new Stripper(driver, STRIP);
    writeCopy(driver, stripper);
    stripper.value(await precomputeInsights(createInsights(driver)));
    expect([...stripper.unlisted]).toEqual([]);
  },
);

it("keeps the shapes and names of XLA's buffers, without their folders", async () => {
  const { driver } = await traceFromFiles(fileOf(XLA_PLAN.replace('/job/', '/planted/')));
  const stripper = new Stripper(driver, STRIP);
  writeCopy(driver, stripper);
  const insights = JSON.stringify(stripper.value(await precomputeInsights(createInsights(driver))));
  expect([...stripper.unlisted]).toEqual([]);
  expect(insights).toContain('f32[1536,1024]');
  expect(insights).not.toMatch(MARKER);
});

it('removes text that is not listed', async () => {
  const stripper = new Stripper((await traceFromFiles('traces/sanitizer/racecheck.xml')).driver, STRIP);
  expect(['planted', Buffer.from('planted'), 7].map(stripper.column('_block', 'name'))).toEqual(['', '', 7]);
  expect(stripper.value({ added: ['planted'], '/planted/': 1, size: 7 })).toEqual({ added: [''], size: 7 });
});

it("leaves no folder or host of racecheck's output", async () => {
  const folder = path.join(temporaryFolder(), 'planted-project');
  mkdirSync(folder);
  const xml = readFileSync(path.join(FIXTURES, 'traces/sanitizer/racecheck.xml'), 'utf8')
    .replace(/<(path|module)>/g, '$&/planted dir')
    .replace(/<\/(func|text)>/g, ' [lambda@/planted/a.cu:3] on planted-node$&');
  writeFileSync(path.join(folder, 'racecheck-planted-node.example-0abd037d.xml'), xml);
  copyFileSync(path.join(LOGS, readdirSync(LOGS)[0]!), path.join(folder, 'planted_job.mlog.gz'));
  expect(await markersIn(folder)).not.toEqual([]);
  expect(await markersIn(folder, STRIP)).toEqual([]);
});

it('leaves no folder or host that is planted in every text of a database', async () => {
  const database = path.join(temporaryFolder(), 'planted.memlane');
  await importTraces([LOGS], database);
  const db = new Database(database);
  const plant = (text: string) => `/planted/a/${text} planted-host planted/b.py planted_other-12-ab.mlog`;
  const plantInJson = (json: string) =>
    JSON.stringify(JSON.parse(json, (_, value) => (typeof value === 'string' ? plant(value) : value)));
  db.function('plant', (kind: string, text: string) => (kind === 'json' ? plantInJson(text) : plant(text)));
  for (const { table, name, type } of columnsIn(db)) {
    const kind = COLUMNS.get(`${table}.${name}`) ?? '';
    // Memlane's own words have to stay as they are for the trace to open.
    if (type !== 'TEXT' || kind === 'word') continue;
    const value = kind === 'source-file' ? `'planted/a/' || ${name}` : `plant('${kind}', ${name})`;
    db.exec(`UPDATE ${table} SET ${name} = ${value} WHERE ${name} IS NOT NULL`);
  }
  db.exec(`UPDATE _process SET host = 'planted-host'`);
  addNotice(db, 'Skipped planted folder/planted notes: not a trace');
  sealDatabase(db);
  db.close();
  expect((await markersIn(database)).length).toBeGreaterThan(1000);
  expect(await markersIn(database, STRIP)).toEqual([]);
  expect(await markersIn(database, { stripPaths: true })).toEqual([]);
});

it("keeps one of Memlane's words only if it is a word", async () => {
  const stripper = new Stripper((await traceFromFiles('traces/sanitizer/racecheck.xml')).driver, STRIP);
  for (const [name, kind] of COLUMNS) {
    const [table, column] = name.split('.') as [string, string];
    if (kind === 'word') expect(['a-word', '/planted/a'].map(stripper.column(table, column))).toEqual(['a-word', '']);
  }
});
