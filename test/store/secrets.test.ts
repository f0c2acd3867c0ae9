import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import Database from 'better-sqlite3';
import { expect, it } from 'vitest';
import { maskSecrets } from '../../analysis/secrets.ts';
import { HEADER_BYTES, parseHeader } from '../../collector/agent-log/header.ts';
import { overwriteCommand } from '../../collector/agent-log/overwrite-command.ts';
import { importTraces } from '../../service/import/import-traces.ts';
import { withoutSecrets } from '../../service/sessions/recorded-program.ts';
import { summarise } from '../../service/summary.ts';
import { analysedAgain } from '../support/analysed-again.ts';
import { HARMLESS, LINES, SECRET, WITH_SECRETS } from '../support/commands.ts';
import { storedBytes } from '../support/stored-bytes.ts';
import { FIXTURES, temporaryFolder, traceFromEvents, traceFromFiles } from '../support/traces.ts';

const RELEASED = path.join(FIXTURES, 'released/0.1.0');

it.each(WITH_SECRETS)('masks %j', (command, masked) => {
  expect(maskSecrets(command)).toBe(masked);
  expect(maskSecrets(masked)).toBe(masked);
});

it.each(LINES)('masks the line %s', (line, masked) => expect(maskSecrets(line)).toBe(masked));

it.each(HARMLESS)('leaves %s', (line) => {
  expect([maskSecrets(line), maskSecrets(line.split(' '))]).toEqual([line, line]);
});

it('masks all but the start of an overlong line', () => {
  expect(maskSecrets('-u='.repeat(1 << 20))).toBe(`${'-u='.repeat(1 << 20).slice(0, 16 << 10)}***`);
});

it('masks the command of any format, and the one that the app remembers', async () => {
  const command = `app --token ${SECRET}`;
  const { databasePath, source } = await traceFromEvents([], { format: 'nsight', command });
  expect((await source.overview()).processes[0]!.command).toBe('app --token ***');
  expect(storedBytes(databasePath)).not.toContain(SECRET);
  expect(withoutSecrets({ command, folder: '.', deep: false, racecheck: false }).command).toBe('app --token ***');
});

it('keeps a log 1 without its secrets, and analyses it again to the same', async () => {
  const folder = temporaryFolder();
  const name = readdirSync(path.join(RELEASED, 'logs')).find((each) => each.endsWith('.mlog.gz'))!;
  const bytes = gunzipSync(readFileSync(path.join(RELEASED, 'logs', name)));
  const plant = (command: Buffer) => void command.fill(' ').write(`a --key=${SECRET}`);
  const pieces = (async function* () {
    yield* [bytes.subarray(0, HEADER_BYTES + 3), bytes.subarray(HEADER_BYTES + 3, 99), bytes.subarray(99)];
  })();
  const log = Buffer.concat(await Array.fromAsync(overwriteCommand(pieces, parseHeader(name, bytes).version, plant)));
  expect([log.length, log.includes(SECRET)]).toEqual([bytes.length, true]);
  writeFileSync(path.join(folder, 'a.mlog'), log);

  const trace = await traceFromFiles(folder);
  expect(storedBytes(trace.databasePath)).not.toContain(SECRET);
  const again = await analysedAgain(trace);
  expect(await again.source.overview()).toEqual(await trace.source.overview());
  expect((await again.source.overview()).processes[0]!.command).toMatch(/^a --key=\*\*\* *$/);
});

it("masks a database 1's title and commands, and leaves the file as it is", async () => {
  const [old, imported] = ['old.memlane', 'new.memlane'].map((name) => path.join(temporaryFolder(), name));
  writeFileSync(old, gunzipSync(readFileSync(path.join(RELEASED, 'run.memlane.gz'))));
  const db = new Database(old);
  db.exec(`UPDATE _trace SET title = 'env HF_TOKEN=${SECRET} app'; UPDATE _process SET command = 'a --key ${SECRET}'`);
  db.close();
  const before = readFileSync(old);

  const summary = JSON.stringify(await summarise([old]));
  expect([summary.includes('a --key ***'), summary.includes(SECRET)]).toEqual([true, false]);
  expect((await (await traceFromFiles(old)).source.overview()).title).toBe('env HF_TOKEN=*** app');
  await importTraces([old], imported);
  expect(storedBytes(imported)).not.toContain(SECRET);
  expect(readFileSync(old).equals(before)).toBe(true);
});
