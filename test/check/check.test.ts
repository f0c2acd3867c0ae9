import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { verdictJson } from '../../cli/check/json.ts';
import { findingLines } from '../../cli/check/print-findings.ts';
import { printVerdict } from '../../cli/check/print-verdict.ts';
import { verdictSarif } from '../../cli/check/sarif.ts';
import { check } from '../../service/check/check.ts';
import { BASE, MAIN, read, Scenario, SIDE, write } from '../analysis/scenario.ts';
import { FIXTURES, temporaryFolder, traceFromEvents } from '../support/traces.ts';

const folder = temporaryFolder();
const SNAPSHOT = path.join(FIXTURES, 'traces/pytorch/plain.pickle');

function file(name: string, text: string): string {
  writeFileSync(path.join(folder, name), text);
  return path.join(folder, name);
}

/** A trace with one stream race for each pair of lines, after `shift` blank lines. */
async function racy({ shift = 0, races = 1, name = 'kernel', note = null } = {}): Promise<string[]> {
  const s = new Scenario({ source: `${'\n'.repeat(shift)}fill(a)\nuse(a)\nfill(b)\nuse(b)` });
  for (let race = 0; race < races; race++) {
    const block = BASE + BigInt(1024 * race);
    s.alloc(block);
    s.at(shift + 2 * race + 1).work(MAIN, [write(block)], { name });
    s.at(shift + 2 * race + 2).work(SIDE, [read(block)]);
  }
  if (note) s.emit({ type: 'note', kind: note, text: 'a reason' });
  return [(await traceFromEvents(s.events)).databasePath];
}

describe('the exit status', () => {
  it.each([
    [1, 'cut-short', 1],
    [0, 'cut-short', 3],
    [0, 'opaque-pool', 3],
    [0, 'not-checked', 0],
    [0, null, 0],
  ])('with %i races and a %s note is %i', async (races, note, status) => {
    const trace = await racy({ races, note });
    expect((await check(trace)).exitCode).toBe(status);
    expect((await check(trace, { allowPartial: true })).exitCode).toBe(races);
  });

  it('is 3 for a source without accesses, and 1 over a budget', async () => {
    expect((await check([SNAPSHOT], { maxAllocated: 850034176 })).exitCode).toBe(3);
    expect(await check([SNAPSHOT], { maxAllocated: 850034175 })).toMatchObject({
      exitCode: 1,
      overBudget: [{ level: 'allocated', peakBytes: 850034176 }],
    });
  });
});

describe('suppressions', () => {
  it.each([
    ['stream-race main:2', 1],
    ['\ufeff# accepted\r\n\r\nstream-race\tapp/main:main  # why\r\n', 2],
    ['* /app/**', 2],
    ['unsafe-reuse main', 0],
    ['stream-race ain', 0],
  ])('%j hides %i of two races', async (text, hidden) => {
    const verdict = await check(await racy({ races: 2 }), { suppressions: file('accepted', text) });
    expect(verdict.suppressed).toHaveLength(hidden);
    expect(verdict.unusedSuppressions).toHaveLength(hidden ? 0 : 1);
    expect(verdict.exitCode).toBe(hidden === 2 ? 0 : 1);
  });

  it('are refused by file and line', async () => {
    const suppressions = file('typo', '\nstream-rice a.py');
    await expect(check([SNAPSHOT], { suppressions })).rejects.toThrow(/typo: line 2: the kind must be/);
  });
});

it('fails only on findings that a baseline lacks, wherever their lines have moved', async () => {
  const baseline = file('baseline.json', JSON.stringify(verdictJson(await check(await racy()))));
  expect((await check(await racy({ shift: 7 }), { baseline })).exitCode).toBe(0);
  const grown = await check(await racy({ shift: 7, races: 2 }), { baseline });
  expect([grown.exitCode, ...grown.findings.map(({ inBaseline }) => inBaseline)]).toEqual([1, true, false]);
  await expect(check([SNAPSHOT], { baseline: file('other.json', '[]') })).rejects.toThrow('not a baseline');
});

it('writes both lines and what was not checked as SARIF', async () => {
  const [run] = verdictSarif(await check(await racy({ note: 'cut-short' })), 'run', false).runs;
  const at = (startLine) => [
    { physicalLocation: { artifactLocation: { uri: 'file:///app/main' }, region: { startLine } } },
  ];
  expect(run.results).toMatchObject([
    { ruleId: 'stream-race', level: 'error', locations: at(2), relatedLocations: at(1) },
  ]);
  expect(run.invocations[0].toolExecutionNotifications).toMatchObject([{ level: 'warning' }, { level: 'note' }]);
});

it('gives the bytes in conflict, and how each side is known, in every form', async () => {
  const verdict = await check(await racy());
  const known = { earlier: 'observed', later: 'observed' };
  expect(verdictJson(verdict).findings).toMatchObject([
    { earlier: { known: 'observed' }, later: { known: 'observed' } },
  ]);
  expect(verdictSarif(verdict, false).runs[0].results).toMatchObject([
    { properties: { address: '0x100000', size: 1024, known } },
  ]);
  expect(findingLines(verdict.findings[0], verdict.overview).join('\n')).toMatch(
    /1 KiB at 0x100000, the whole block[^]*writes.* \(observed\)[^]*reads.* \(observed\)/,
  );
});

it('prints both source lines, and no escape sequence from the trace', async () => {
  const verdict = await check(await racy({ name: 'evil\u001b[2J' }));
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  printVerdict(verdict);
  const [text] = log.mock.lastCall;
  log.mockRestore();
  expect(text).toMatch(/error\[stream-race\][^]*main:1[^]*fill\(a\)[^]*main:2[^]*use\(a\)[^]*wait_stream/);
  expect(text).not.toContain('\u001b[2J');
});
