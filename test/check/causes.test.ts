import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { check } from '../../service/check/check.ts';
import { importTraces } from '../../service/import/import-traces.ts';
import { BASE, LEGACY, read, Scenario, SIDE, write } from '../analysis/scenario.ts';
import { temporaryFolder, traceFromEvents } from '../support/traces.ts';

const folder = temporaryFolder();

function file(text: string): string {
  writeFileSync(path.join(folder, 'accepted'), text);
  return path.join(folder, 'accepted');
}

describe('the offloaded cache', () => {
  const trace = path.join(folder, 'cache.memlane');
  const errors = ({ findings }) => findings.filter(({ severity }) => severity === 'error');
  beforeAll(() => importTraces([path.resolve('examples/transformers-offloaded-cache')], trace), 60_000);

  it('has one cause, for a reuse and a race', async () => {
    const [finding, ...others] = errors(await check([trace]));
    expect(others).toEqual([]);
    expect(finding).toMatchObject({ kind: 'unsafe-reuse', edit: { line: 85 }, cause: { replayed: true } });
    expect(finding.cause.covers.map(({ kind }) => kind)).toContain('stream-race');
    expect(finding.stake).toMatch(/^At stake is `self.keys` \(4 MiB.*first read at cache_utils.py:146.*`self.values`/);
  });

  it('is accepted by the baseline that release 0.1.0 wrote for it', async () => {
    const fingerprints = ['fd66c8bcb002872b723229b1d626d899', '92129ae109d952f9380c4c1dfb2750de'];
    const findings = fingerprints.map((fingerprint) => ({ fingerprint, severity: 'error' }));
    const verdict = await check([trace], { baseline: file(JSON.stringify({ findings })) });
    expect(errors(verdict)).toMatchObject([{ inBaseline: true }]);
  });

  it('is accepted by a suppression of any pair of lines that its edit cures', async () => {
    const verdict = await check([trace], { suppressions: file('stream-race cache_utils.py:79') });
    expect(verdict).toMatchObject({ suppressed: [{ kind: 'unsafe-reuse' }], unusedSuppressions: [] });
  });
});

async function race(writer: string, reader: string, name = 'main') {
  const s = new Scenario({ source: `${writer}\n${reader}` });
  s.alloc(BASE);
  s.at(1).work(LEGACY, [write(BASE)]);
  s.at(2).work(SIDE, [read(BASE)]);
  const events = s.events.map((event) => (event.type === 'frame' ? { ...event, function: name } : event));
  return (await check([(await traceFromEvents(events)).databasePath])).findings[0].fingerprint;
}

it('a fingerprint follows the line of the edit, whatever its quotes and its function', async () => {
  const known = await race('loss(x)', 'load("x")');
  expect(await race('loss(x, smoothing=0.1)', "load('x')", 'renamed')).toBe(known);
  expect(await race('loss(x)', 'save("x")')).not.toBe(known);
});

it('without a replay, a suppression of one conflict does not hide another that has the same edit', async () => {
  const s = new Scenario();
  for (const line of [1, 2]) {
    const block = BASE + BigInt(1024 * line);
    s.alloc(block);
    s.at(line).work(LEGACY, [write(block)]);
    s.at(9).work(SIDE, [read(block)]);
  }
  const trace = [(await traceFromEvents(s.events)).databasePath];
  expect((await check(trace, { suppressions: file('* main:1') })).findings).toHaveLength(1);
  expect((await check(trace, { suppressions: file('* main:1\n* main:2') })).findings).toEqual([]);
});
