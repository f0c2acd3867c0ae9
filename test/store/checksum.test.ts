import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import Database from 'better-sqlite3';
import { randomLcg } from 'd3';
import { beforeAll, expect, it } from 'vitest';
import { check } from '../../service/check/check.ts';
import { importTraces } from '../../service/import/import-traces.ts';
import { FIXTURES, temporaryFolder } from '../support/traces.ts';

const folder = temporaryFolder();
const [original, damaged] = [path.join(folder, 'run.memlane'), path.join(folder, 'damaged.memlane')];

beforeAll(() => importTraces([path.join(FIXTURES, 'recordings/arena_trim_rounds_down.bad')], original));

async function verdictOf(file: string) {
  const { findings, unseen, overview, exitCode, evidence } = await check([file]);
  const sites = findings.map(({ kind, severity, earlier, later }) => [kind, severity, earlier.site, later.site]);
  return { sites, unseen, devices: overview.devices, exitCode, evidence };
}

it.each([
  "UPDATE _finding SET severity = 'warning'",
  'DELETE FROM _finding',
  'DELETE FROM _unseen',
  'DELETE FROM _trace',
  "UPDATE _device SET peaks = json_set(peaks, '$.allocated.bytes', 1)",
  'UPDATE _frame SET line = line + 1',
])('names a database as damaged after %s', async (change) => {
  writeFileSync(damaged, readFileSync(original));
  new Database(damaged).exec(change).close();
  await expect(check([damaged])).rejects.toThrow(`${damaged}: this Memlane database is damaged`);
  await expect(importTraces([damaged], `${damaged}.copy`)).rejects.toThrow('damaged');
});

it('gives the same verdict and totals or refuses the file, whichever bit is flipped', async () => {
  const [bytes, expected] = [readFileSync(original), await verdictOf(original)];
  expect(expected.exitCode).toBe(1);
  // Most of a small database is empty space.
  const used = [...bytes.keys()].filter((at) => bytes[at] !== 0);
  const random = randomLcg(3);
  let refused = 0;
  for (let round = 0; round < Number(process.env.MEMLANE_FUZZ_RUNS ?? 100); round++) {
    const flipped = Buffer.from(bytes);
    flipped[used[Math.floor(random() * used.length)]!]! ^= 1 << Math.floor(random() * 8);
    writeFileSync(damaged, flipped);
    const result = await verdictOf(damaged).catch((error: Error) => error);
    if (!(result instanceof Error)) expect(result).toEqual(expected);
    else {
      expect(result.message).toContain(`${damaged}: `);
      refused++;
    }
  }
  expect(refused).toBeGreaterThan(0);
});
