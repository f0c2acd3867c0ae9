// No input that was left out, or never recorded, gives a clean verdict in silence.
import { cpSync } from 'node:fs';
import path from 'node:path';
import { zipSync } from 'fflate';
import { expect, it } from 'vitest';
import { verdictJson } from '../../cli/check/json.ts';
import { check } from '../../service/check/check.ts';
import { BASE, MAIN, Scenario, write } from '../analysis/scenario.ts';
import { fileOf, fixtureBytes, pickle } from '../formats/support.ts';
import { memlane } from '../support/cli.ts';
import { FIXTURES, temporaryFolder, traceFromEvents } from '../support/traces.ts';

const RACECHECK = fixtureBytes('sanitizer/racecheck-analysis.txt');

function cleanRunWith(files: Record<string, string | Uint8Array>): string[] {
  const folder = temporaryFolder();
  const filter = (file: string) => !file.endsWith('.txt');
  cpSync(path.join(FIXTURES, 'recordings/arena_trim_rounds_down.good'), folder, { recursive: true, filter });
  for (const [name, content] of Object.entries(files)) fileOf(content, name, folder);
  return [folder];
}

it("counts a sanitizer's text beside a recording", async () => {
  const clean = '========= COMPUTE-SANITIZER\n========= ERROR SUMMARY: 0 errors\n';
  expect((await check(cleanRunWith({ 'out.txt': RACECHECK }))).exitCode).toBe(1);
  expect((await check(cleanRunWith({ 'out.txt': clean }))).exitCode).toBe(0);
});

it('gives a race once when the sanitizer both printed and saved it', async () => {
  const { findings } = await check([path.join(FIXTURES, 'recordings/smem_async_race.bad')]);
  expect(findings).toMatchObject([{ count: 256, later: { site: { file: expect.stringContaining('/') } } }]);
});

it('lists every file of a folder that it did not read', async () => {
  const verdict = await check(
    cleanRunWith({
      '.done': '',
      'args.pkl': pickle({ segments: 4 }),
      'model.pkl': zipSync({ 'model/data.pkl': pickle({}) }),
      'notes.md': 'text',
      'plot.png': Buffer.alloc(9),
    }),
  );
  expect([verdict.exitCode, ...verdictJson(verdict).skipped]).toEqual([
    0,
    'Skipped .done: hidden',
    'Skipped args.pkl: not a PyTorch snapshot',
    expect.stringMatching(/^Skipped model\.pkl: a torch\.save archive/),
    'Skipped notes.md, plot.png: not a trace that Memlane reads',
  ]);
});

it('is incomplete without a rank whose log it cannot unpack', async () => {
  expect(await check(cleanRunWith({ 'rank1.mlog.bz2': 'BZh91AY&SY' }))).toMatchObject({
    exitCode: 3,
    job: { damaged: [{ rank: 1, cause: expect.stringContaining('bzip2') }] },
  });
});

it.each([
  [true, false, 3],
  [true, true, 0],
  [false, false, 0],
])('exits, for a log that starts paused (%s) and has work (%s), with %i', async (startsMidRun, hasWork, status) => {
  const s = new Scenario();
  s.alloc(BASE);
  if (hasWork) s.work(MAIN, [write(BASE)]);
  const { databasePath } = await traceFromEvents(s.events, { startsMidRun });
  const { exitCode, unseen } = await check([databasePath]);
  expect([exitCode, unseen.some(({ kind }) => kind === 'never-started')]).toEqual([status, status === 3]);
});

it('applies every suppression file', () => {
  const files = ['shared-memory-race smem_async_race.cu', 'stream-race other.py'].map((rule) => fileOf(rule));
  const { stdout } = memlane('check', fileOf(RACECHECK), ...files.flatMap((file) => ['--suppressions', file]));
  expect(stdout).toContain(`${files[1]}:1 matched nothing`);
  expect(stdout).toContain('0 errors, 0 warnings, 1 suppressed');
});
