import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { storeOutcomes } from '../../service/confirm/outcomes.ts';
import { makePlan } from '../../service/confirm/plan.ts';
import { importTraces } from '../../service/import/import-traces.ts';
import { withQuietTrace } from '../../service/open-trace.ts';
import { PACKAGE_ROOT } from '../../service/paths.ts';
import { buildAgentAndMock, MOCK_ENV, newFolder, PROGRAM, removeFolders, runUnderAgent } from './harness.ts';

/** Where the later side can run, the limit is never waited for. */
const [AMPLE_MS, SHORT_MS] = [20_000, 300];

async function recorded(scenario: string) {
  const { folder, stdout } = runUnderAgent([PROGRAM, scenario]);
  const database = path.join(newFolder(), 'run.memlane');
  await importTraces([folder], database, {});
  return { database, stdout };
}

const confirmations = (database: string) =>
  withQuietTrace(database, async ({ source }) => (await source.findings()).map(({ confirmation }) => confirmation));

async function rerun(database: string, scenario: string, limitMs: number, env = {}) {
  const { plan } = await withQuietTrace(database, (trace) => makePlan(trace, limitMs));
  const file = path.join(newFolder(), 'plan.json');
  writeFileSync(file, JSON.stringify(plan));
  const run = runUnderAgent([PROGRAM, scenario], { flags: ['--confirm', file], env });
  return { ...run, plan, outcomes: await storeOutcomes(database, run.folder) };
}

const memlane = (...words: string[]) =>
  spawnSync(process.execPath, [path.join(PACKAGE_ROOT, 'cli/main.ts'), ...words], { encoding: 'utf8', env: MOCK_ENV });

describe.runIf(process.platform === 'linux')('confirm', { timeout: 60_000 }, () => {
  beforeAll(buildAgentAndMock, 600_000);
  afterAll(removeFolders);

  it.each([
    ['overwrittenBeforeRead', AMPLE_MS, 'saw 1\n', 'saw 7\n', 'The earlier side read other bytes'],
    ['readBeforeWritten', AMPLE_MS, 'saw 7\n', 'saw 0\n', 'The later side read or left other bytes'],
    ['freedBeforeRead', 2000, 'saw 1\n', 'saw 7\n', 'The earlier side read other bytes'],
  ])('makes %s happen, but not once it is ordered', async (scenario, limitMs, right, wrong, detail) => {
    const { database, stdout } = await recorded(scenario);
    expect(stdout).toBe(right);
    const good = await rerun(database, scenario, SHORT_MS, { GOOD: '1' });
    expect(good).toMatchObject({ status: 0, stdout: right, outcomes: [{ outcome: 'not-reached' }] });
    const bad = await rerun(database, scenario, limitMs);
    expect(bad.stdout).toBe(wrong);
    expect(bad.stderr).toContain('confirmed: ');
    expect(await confirmations(database)).toEqual([{ outcome: 'confirmed', detail: expect.stringContaining(detail) }]);
  });

  it('delays the recorded occurrence, and calls a race harmless if the bytes stay the same', async () => {
    const { database } = await recorded('overwrittenBeforeRead');
    const { plan, outcomes } = await rerun(database, 'overwrittenAlike', AMPLE_MS);
    expect(plan.targets.map(({ occurrences }) => occurrences)).toEqual([[3]]);
    expect(outcomes).toMatchObject([{ outcome: 'harmless' }]);
  });

  it('lets the stream go when the later side never comes, and keeps an earlier confirmation', async () => {
    const { database } = await recorded('overwrittenBeforeRead');
    await rerun(database, 'overwrittenBeforeRead', AMPLE_MS);
    const run = await rerun(database, 'overwrittenBeforeRead', SHORT_MS, { NO_LATER: '1' });
    expect(run.stdout).toBe('saw 1\n');
    expect(run.stderr).toContain('did not come to the later side');
    expect(await confirmations(database)).toMatchObject([{ outcome: 'confirmed' }]);
  });

  it("refuses another recording's outcomes, and a file that is no plan", async () => {
    const [one, other] = [await recorded('overwrittenBeforeRead'), await recorded('readBeforeWritten')];
    const { folder, plan } = await rerun(one.database, 'overwrittenBeforeRead', AMPLE_MS);
    await expect(storeOutcomes(other.database, folder)).rejects.toThrow("another recording's");
    const file = path.join(newFolder(), 'plan.json');
    for (const text of [
      '',
      '[]',
      JSON.stringify({ ...plan, limitMs: -1 }),
      JSON.stringify({ ...plan, targets: [1] }),
    ]) {
      writeFileSync(file, text);
      const run = runUnderAgent([PROGRAM, 'readBeforeWritten'], { flags: ['--confirm', file] });
      expect(run).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(`${file}: not a plan`) });
    }
  });

  it("passes the program's output through, and check then shows the outcome", async () => {
    const { database } = await recorded('readBeforeWritten');
    const run = memlane('confirm', database, '--limit', '20', '--', PROGRAM, 'readBeforeWritten');
    expect(run).toMatchObject({ status: 0, stdout: 'saw 0\n' });
    expect(memlane('check', database).stdout).toMatch(/Confirmed\. The later side/);
    expect(JSON.parse(memlane('check', database, '--json').stdout).findings[0].confirmation.outcome).toBe('confirmed');
  });

  it('writes a plan, but not over another file', async () => {
    const { database } = await recorded('readBeforeWritten');
    const file = path.join(newFolder(), 'plan.json');
    expect(memlane('confirm', database, '--plan', file).status).toBe(0);
    expect(JSON.parse(readFileSync(file, 'utf8')).targets).toHaveLength(1);
    expect(memlane('confirm', database, '--plan', database).status).toBe(2);
    expect(await confirmations(database)).toEqual([null]);
  });
});
