import path from 'node:path';
import { expect, it } from 'vitest';
import { createDatabase } from '../../db/database.ts';
import { ingest } from '../../db/ingest.ts';
import { createNodeDriver } from '../../db/node-driver.ts';
import { createTraceSource } from '../../db/queries/create-trace-source.ts';
import { BASE, MAIN, pointer, Scenario, SIDE, write } from '../analysis/scenario.ts';
import { processInfo, temporaryFolder, traceFromEvents, traceFromFiles } from '../support/traces.ts';

function withQuestion() {
  const s = new Scenario();
  s.alloc(BASE);
  s.at(1).work(MAIN, [write(BASE)]);
  s.at(2).work(SIDE, [pointer(BASE)]);
  return s.events;
}

it('grades each access alike in SQL and in the panels', async () => {
  const s = new Scenario();
  s.alloc(BASE);
  for (const kind of ['copy', 'collective'])
    for (const evidence of ['exact', 'operator', 'parameter', 'struct-word'])
      for (const mode of ['read', 'write', 'read-write', 'unknown'])
        s.work(MAIN, [{ ...write(BASE), evidence, mode }], { kind });
  const { source, driver } = await traceFromEvents(s.events);
  const rows = driver.all('SELECT operation_id, known FROM accesses');
  expect([rows.length, new Set(rows.map(({ known }) => known)).size]).toEqual([32, 3]);
  for (const { operation_id: id, known } of rows)
    expect((await source.operation(id)).accesses).toMatchObject([{ known }]);
});

it('keeps each entry with its sites when databases merge', async () => {
  const parts = [await traceFromEvents(withQuestion()), await traceFromEvents(withQuestion())];
  const { driver } = await traceFromFiles(...parts.map(({ databasePath }) => databasePath));
  const rows = driver.all(`
    SELECT process_id, s.line FROM unseen u JOIN unseen_sites s ON s.unseen_id = u.id
    JOIN stack_frames f ON f.stack_id = s.stack_id AND f.line = s.line WHERE open ORDER BY 1, 2`);
  expect(rows.map(Object.values).join(' ')).toBe('0,1 0,2 1,1 1,2');
});

it('is incomplete while a recording runs, and counts nothing twice when it ends', async () => {
  const db = createDatabase(path.join(temporaryFolder(), 'live.memlane'));
  const { open, preview, finish } = ingest(db);
  const source = createTraceSource(createNodeDriver(db));
  const emit = open(processInfo());
  for (const event of withQuestion()) emit(event);
  preview();
  preview();
  const { unseen } = await source.ledger();
  expect(unseen.filter((entry) => entry.open)).toMatchObject([
    { kind: 'cut-short', count: 1 },
    { kind: 'unknown-extents', count: 1 },
  ]);
  finish();
  expect(await source.ledger()).toEqual(await (await traceFromEvents(withQuestion())).source.ledger());
  db.close();
});
