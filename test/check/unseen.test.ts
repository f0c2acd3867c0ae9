import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import Database from 'better-sqlite3';
import * as fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { verdictJson } from '../../cli/check/json.ts';
import { printVerdict } from '../../cli/check/print-verdict.ts';
import { verdictSarif } from '../../cli/check/sarif.ts';
import { formatSummary } from '../../cli/commands/summary.ts';
import { summarise } from '../../service/summary.ts';
import { suppressionLines } from '../../db/queries/ledger/suppression-lines.ts';
import { check } from '../../service/check/check.ts';
import { readSuppressions } from '../../service/check/suppressions.ts';
import { BASE, MAIN, pointer, read, Scenario, SIDE, write } from '../analysis/scenario.ts';
import { PYTORCH_LOG } from '../formats/samples.ts';
import { FIXTURES, temporaryFolder, traceFromProcesses } from '../support/traces.ts';

const folder = temporaryFolder();

function file(name: string, content: string | Uint8Array): string {
  writeFileSync(path.join(folder, name), content);
  return path.join(folder, name);
}

/** One open question for each pair of lines, after `shift` blank lines. */
function doubtful({ questions = 1, shift = 0, cutShort = '', race = false } = {}) {
  const lines = Array.from({ length: questions }, (_, index) => `fill(a${index})\nuse(a${index})`);
  const s = new Scenario({ source: '\n'.repeat(shift) + lines.join('\n') });
  for (let index = 0; index < questions; index++) {
    const block = BASE + BigInt(1024 * index);
    s.alloc(block);
    s.at(shift + 2 * index + 1).work(MAIN, [write(block)]);
    s.at(shift + 2 * index + 2).work(SIDE, [pointer(block)]);
  }
  const other = BASE + 0x8000n;
  s.alloc(other);
  s.work(MAIN, [write(other)]);
  if (race) s.work(SIDE, [read(other)]);
  if (cutShort) s.emit({ type: 'note', kind: 'cut-short', text: cutShort });
  return s.events;
}

const traceOf = async (...ranks) => [
  (
    await traceFromProcesses(
      ranks.map((events, rank) => ({
        info: { rank },
        events: [{ type: 'job' as const, worldSize: ranks.length }, ...events],
      })),
    )
  ).databasePath,
];

function printed(verdict): string {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  printVerdict(verdict);
  const [text] = log.mock.lastCall;
  log.mockRestore();
  return text;
}

describe('the exit status', () => {
  it.each([
    [{ questions: 0 }, 0, 0],
    [{ questions: 1 }, 3, 0],
    [{ questions: 1, race: true }, 1, 1],
  ])('for %j is %i, or %i if partial checks are allowed', async (program, status, allowed) => {
    const trace = await traceOf(doubtful(program));
    const verdict = await check(trace);
    expect(verdict.unseen.some(({ open }) => !open)).toBe(true);
    expect([verdict.exitCode, (await check(trace, { allowPartial: true })).exitCode]).toEqual([status, allowed]);
  });

  it('is 3 where no process was recorded', async () => {
    expect(await check(await traceOf())).toMatchObject({ exitCode: 3, unseen: [{ kind: 'no-accesses' }] });
  });
});

it("does not say of memcheck's output that it shows who owned memory, or that none was in use", async () => {
  const output = path.join(FIXTURES, 'traces/sanitizer/memcheck-stream-order.xml');
  const verdict = await check([output]);
  expect(verdict.unseen).toMatchObject([{ kind: 'sanitizer-only', open: true }]);
  expect(verdict.scope).toBe(
    "Checked compute-sanitizer's reports; not checked: reuse inside pools, and races between streams.",
  );
  expect(formatSummary(await summarise([output]))).toContain('The trace gives no figures of memory.');
});

it("leaves the count of a job log's allocations unknown", async () => {
  expect(formatSummary(await summarise([file('job.log', PYTORCH_LOG)]))).toMatch(/GPU 1 +- +- +8.75 GiB/);
});

it('joins the entries of ranks, and keeps apart their reasons for ending early', async () => {
  const trace = await traceOf(
    doubtful({ cutShort: 'The disk was full.' }),
    doubtful({ questions: 2, cutShort: 'It was killed.' }),
  );
  const { unseen, evidence, scope } = verdictJson(await check(trace));
  const [first, second] = ['rank 0', 'rank 1'];
  expect(unseen).toMatchObject([
    { kind: 'cut-short', open: true, message: 'The disk was full.', processes: [first], sites: [], suppression: null },
    { kind: 'cut-short', open: true, message: 'It was killed.', processes: [second] },
    {
      ...{ kind: 'unknown-extents', open: true, count: 2, processes: [first, second] },
      sites: [
        { file: '/app/main', line: 1, function: 'main', library: false, source: 'fill(a0)' },
        { line: 2, source: 'use(a0)' },
      ],
    },
    { kind: 'unknown-extents', count: 1, processes: [second], sites: [{ line: 3 }, { line: 4 }] },
    { kind: 'kernel-footprints', open: false, count: 8, processes: [first, second], suppression: null },
  ]);
  expect(evidence).toEqual({ observed: 5, declared: 0, guessed: 3, setAside: [] });
  expect(scope).toMatch(
    /^Checked 8 accesses \(5 observed, 3 guessed\) on 4 streams in 2 processes; not checked: .*;.*;/,
  );
});

describe('a suppression', () => {
  it.each([
    ['unknown-extents main:1', 1],
    ['unknown-extents main:4', 1],
    ['unknown-extents app/main:main', 2],
    ['* /app/**', 2],
    ['stream-race main', 0],
    ['kernel-footprints main', 0],
  ])('%j accepts %i of two open questions', async (rule, accepted) => {
    const verdict = await check(await traceOf(doubtful({ questions: 2 })), { suppressions: file('rules', rule) });
    expect(verdictJson(verdict).suppressedUnseen).toHaveLength(accepted);
    expect(verdict.unusedSuppressions).toHaveLength(accepted ? 0 : 1);
    expect(verdict.exitCode).toBe(accepted === 2 ? 0 : 3);
    expect(verdict.unseen.map(({ kind }) => kind)).toContain('kernel-footprints');
  });

  it('never accepts a log that is cut short', async () => {
    const suppressions = file('rules', '* **\ncut-short **');
    expect((await check(await traceOf(doubtful({ cutShort: 'Cut.' })), { suppressions })).exitCode).toBe(3);
  });

  it('is printed so that it matches its site, whatever the file is called', async () => {
    const name = fc
      .string({ unit: fc.constantFrom(...'ab1é #,;:*?!+@()[]{}|^$"\'<>-_.'), minLength: 1 })
      .map((n) => `${n}.py`);
    const folders = fc.constantFrom('', '/a b/', '/env/site-packages/lib/', '/tmp/ipykernel_12/', 'C:\\work\\');
    await fc.assert(
      fc.asyncProperty(folders, name, fc.constantFrom(7, null), async (start, end, line) => {
        const frame = { file: start + end, line, function: 'f', library: false };
        const [rule] = await readSuppressions(
          file('rules', `${suppressionLines('unknown-extents', [{ frame }])[0]}  # why`),
        );
        expect(rule.matches('unknown-extents', [frame])).toBe(true);
      }),
      { seed: 1, numRuns: 200 },
    );
  });
});

describe('a baseline', () => {
  const baselineOf = async (program) => verdictJson(await check(await traceOf(doubtful(program))));
  const statusAgainst = async (json, program) =>
    (await check(await traceOf(doubtful(program)), { baseline: file('known.json', JSON.stringify(json)) })).exitCode;

  it('accepts the open questions that it lists, wherever their lines have moved', async () => {
    const known = await baselineOf({});
    expect([await statusAgainst(known, { shift: 9 }), await statusAgainst(known, { questions: 2 })]).toEqual([0, 3]);
  });

  it('never accepts a log that is cut short', async () => {
    expect(await statusAgainst(await baselineOf({ cutShort: 'Cut.' }), { cutShort: 'Cut.' })).toBe(3);
  });

  it('that lists only findings accepts those, and no open question', async () => {
    const { findings } = await baselineOf({ questions: 0, race: true });
    expect(await statusAgainst({ findings }, { questions: 0, race: true })).toBe(0);
    expect(await statusAgainst({ findings }, { questions: 1, race: true })).toBe(3);
  });
});

it('gives SARIF a result for each open question, and only a notification for a limit', async () => {
  const verdict = await check(await traceOf(doubtful()));
  const [{ results, tool, invocations, properties }] = verdictSarif(verdict, 'run', false).runs;
  const at = (startLine) => [{ physicalLocation: { region: { startLine } } }];
  expect(results).toMatchObject([
    { ruleId: 'unknown-extents', level: 'warning', locations: at(1), relatedLocations: at(2) },
  ]);
  expect(tool.driver.rules).toMatchObject([{ id: 'unknown-extents' }]);
  expect(invocations[0].toolExecutionNotifications).toMatchObject([
    { descriptor: { id: 'kernel-footprints' }, level: 'note' },
  ]);
  expect(properties.scope).toBe(verdict.scope);
});

it('prints a few open questions in full and counts the rest, saying nothing twice', async () => {
  const verdict = await check(await traceOf(doubtful({ questions: 8, cutShort: 'Cut\u001b[2J.' })));
  const text = printed(verdict);
  expect(text).toMatch(
    /^open question\[unknown-extents\][^]*fill\(a0\)[^]*use\(a0\)[^]*accept +unknown-extents main:1/,
  );
  expect([text.match(/^open question/gm).length, text.match(/Cut/g).length]).toEqual([5, 1]);
  expect(text).toContain('3 more unknown-extents');
  expect(text).not.toContain('\u001b[2J');
  expect(text.split('\n').slice(-2)).toEqual([
    verdict.scope,
    '0 errors, 0 warnings, 8 open questions in 17 recorded operations. The check is incomplete.',
  ]);
});

it('prints as one the questions that one line accepts', async () => {
  const s = new Scenario();
  for (const line of [2, 3, 4]) {
    const block = BASE + BigInt(1024 * line);
    s.alloc(block);
    s.at(line).work(MAIN, [write(block)]);
    s.at(1).work(SIDE, [pointer(block)]);
  }
  const text = printed(await check(await traceOf(s.events)));
  expect(text.match(/^open question/gm)).toHaveLength(1);
  expect(text).toMatch(/2 more questions like it, at main:3, main:4[^]*unknown-extents main:1[^]*3 open questions/);
});

it('has a summary that tells of its open questions', async () => {
  const trace = await traceOf(doubtful());
  const [{ message }] = (await check(trace)).unseen;
  expect(formatSummary(await summarise(trace))).toContain(`Not checked: ${message}`);
});

describe('a database of version 1', () => {
  const VERSION_1 = gunzipSync(readFileSync(path.join(FIXTURES, 'databases/v1.memlane.gz')));
  function withNotes(...notes: [kind: string, text: string][]) {
    const db = new Database(file('old.memlane', VERSION_1));
    db.exec(
      `DELETE FROM _finding; DELETE FROM _note; DELETE FROM _oom; UPDATE _process SET sees = json_set(sees, '$.accesses', json('true'))`,
    );
    for (const note of notes) db.prepare('INSERT INTO _note (kind, text) VALUES (?, ?)').run(...note);
    db.close();
    return check([db.name]);
  }

  it.each([
    ['cut-short', 'The log is cut short: the disk was full.', 'cut-short', 3],
    ['opaque-pool', 'XLA holds 3 MiB in an opaque pool: reuse inside it was not checked.', 'opaque-pool', 3],
    ['not-checked', "Reuse inside XLA's pinned pool was not checked.", 'opaque-pool', 0],
    ['not-checked', 'Work queued while recording was paused was not checked.', 'paused', 0],
    ['not-checked', 'A graph has a node that could not be read.', 'graph-contents', 0],
    ['not-checked', "The host waited for another process's event; what that ordered is unknown.", 'outside-signal', 0],
    ['not-checked', 'Two streams share a block in no fixed order, at graph.py:1 and a.py:2.', 'unknown-extents', 0],
    ['not-checked', 'The memory that cuMemcpyAtoA touches was not checked.', 'unread-call', 0],
  ])('keeps its verdict on the %s note "%s"', async (note, message, kind, exitCode) => {
    expect(await withNotes([note, message], ['notice', 'By the way.'])).toMatchObject({
      exitCode,
      unseen: [{ kind, message }],
    });
  });

  it('is incomplete for a source without accesses, and names the rules that judged it', async () => {
    const verdict = await check([file('whole.memlane', VERSION_1)]);
    expect(verdictJson(verdict)).toMatchObject({
      olderRules: 1,
      evidence: null,
      unseen: [
        { kind: 'no-accesses', open: true },
        { kind: 'cut-short', open: true },
      ],
    });
    expect(printed(verdict)).toMatch(/Version 1 of Memlane's rules.*cannot be analysed again/);
  });
});
