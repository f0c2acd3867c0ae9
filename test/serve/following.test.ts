// A served trace that changes.
import { copyFileSync, mkdirSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { importTraces } from '../../service/import/import-traces.ts';
import { databaseMadeOf } from '../../service/sessions/log-survey.ts';
import { copySidecars, readLog } from '../bench/long-log.ts';
import { shareOfLog } from '../support/growing-log.ts';
import { FIXTURES, temporaryFolder, traceFromFiles } from '../support/traces.ts';
import { openTab, startServer, type Tab } from './server.ts';

const RECORDING = path.join(FIXTURES, 'recordings/torch_prefetch.bad');

const soon = (read: () => unknown) => expect.poll(read, { timeout: 60_000 });
const kinds = async ({ source }: Pick<Tab, 'source'>) => (await source.findings()).map(({ kind }) => kind);

/** Writes the recording's log again as the agent would: a share of it, and open until the last. */
function newRun() {
  const logs = path.join(temporaryFolder(), 'logs');
  const { file, bytes } = readLog(RECORDING);
  const log = path.join(logs, path.basename(file, '.gz'));
  mkdirSync(logs);
  function write(share: number) {
    writeFileSync(`${logs}.part`, shareOfLog(bytes, share));
    renameSync(`${logs}.part`, log);
  }
  return { logs, log, write };
}

it('grows from an empty folder, and ends by itself as a plain import does', async () => {
  const { logs, write } = newRun();
  const tab = await openTab(await startServer([logs]));
  expect(tab.state()).toMatchObject({ trace: null, following: logs });
  write(0.4);
  await soon(() => tab.state().trace).not.toBeNull();
  const early = await tab.source.overview();
  expect(early.growing).toBe(true);
  write(0.7);
  await soon(async () => (await tab.source.overview()).duration).toBeGreaterThan(early.duration);
  expect((await tab.ask('exportReport', { stripPaths: false, stripSource: false })).html).toMatch(/^<!doctype html/i);

  write(1);
  copySidecars(RECORDING, logs);
  const whole = await traceFromFiles(RECORDING);
  await soon(() => tab.source.findings()).toEqual(JSON.parse(JSON.stringify(await whole.source.findings())));
  expect(tab.state()).toMatchObject({ following: null, problem: null });
});

it('reads a log that stopped long ago as cut short, and follows it when it goes on', async () => {
  const { log, write } = newRun();
  write(0.4);
  utimesSync(log, 0, 0);
  const tab = await openTab(await startServer([log]));
  const isCutShort = async () =>
    !(await tab.source.overview()).growing &&
    (await tab.source.ledger()).unseen.some(({ kind }) => kind === 'cut-short');
  expect(await isCutShort()).toBe(true);
  write(0.7);
  await soon(async () => (await tab.source.overview()).growing).toBe(true);
  await tab.ask('stopFollowing');
  await soon(isCutShort).toBe(true);
});

it('starts again when a log is rewritten', async () => {
  const { logs, write } = newRun();
  write(0.9);
  const tab = await openTab(await startServer([logs]));
  await soon(() => tab.state().trace).not.toBeNull();
  const { duration } = await tab.source.overview();
  write(0.4);
  await soon(async () => (await tab.source.overview()).duration).toBeLessThan(duration);
  expect(tab.state()).toMatchObject({ following: logs, problem: null });
});

it('goes on to the database that record makes of its logs', async () => {
  const { logs, write } = newRun();
  write(0.4);
  const tab = await openTab(await startServer([logs]));
  await soon(() => tab.state().trace).not.toBeNull();
  write(1);
  await importTraces([logs], path.join(path.dirname(logs), 'run.memlane'));
  rmSync(logs, { recursive: true });
  await soon(() => tab.state().following).toBeNull();
  await soon(() => kinds(tab)).toContain('unsafe-reuse');
});

it('finds that database under any name, with only a later rank, and beside earlier stretches', async () => {
  const { logs, log, write } = newRun();
  const [database, stretch] = ['run.db', 'run.db.oom-first.memlane'].map((name) => path.join(logs, '..', name));
  write(1);
  await importTraces([logs], stretch!);
  await importTraces([logs], database!);
  expect(await databaseMadeOf([path.join(logs, 'rank-0.mlog'), log])).toBe(database);
});

it('still follows a log that was given symbols while it runs', async () => {
  const { logs, log, write } = newRun();
  write(0.4);
  copySidecars(RECORDING, logs);
  writeFileSync(`${log}.lookups`, '');
  const aMinuteAgo = new Date(Date.now() - 60_000);
  utimesSync(log, aMinuteAgo, aMinuteAgo);
  expect((await startServer([logs])).printed).toMatch(/^Following /);
});

it('shows a database that was written anew to the next tab', async () => {
  const database = path.join(temporaryFolder(), 'run.memlane');
  copyFileSync((await traceFromFiles(path.join(FIXTURES, 'traces/pytorch/plain.pickle'))).databasePath, database);
  const server = await startServer([database]);
  expect(await kinds(await openTab(server))).not.toContain('unsafe-reuse');
  await importTraces([RECORDING], database);
  expect(await kinds(await openTab(server))).toContain('unsafe-reuse');
});
