import { readFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { verdictJson } from '../../cli/check/json.ts';
import { verdictMarkdown } from '../../cli/check/markdown.ts';
import { verdictSarif } from '../../cli/check/sarif.ts';
import { formatDiff } from '../../cli/commands/diff.ts';
import { diffMarkdown } from '../../cli/diff/markdown.ts';
import { jobLead } from '../../cli/insights/print.ts';
import { readBaseline } from '../../service/check/baseline.ts';
import { check } from '../../service/check/check.ts';
import { parseFailOn } from '../../service/check/fail-on.ts';
import { parseGrowthLimit } from '../../service/check/growth.ts';
import { unmatchedEntries } from '../../service/check/hazards.ts';
import { diff } from '../../service/diff.ts';
import { explain } from '../../service/explain.ts';
import { summarise } from '../../service/summary.ts';
import { PYTORCH_LOG } from '../formats/samples.ts';
import { fileOf, fixture, folderOf, MiB, printed } from './support.ts';

const [FITS, SURVIVES, DIES] = ['fits', 'survives', 'dies'].map((mode) => fixture(`jobs/${mode}`));
const [GOOD, BAD] = ['good', 'bad'].map((twin) => fixture(`waste/held_logits.${twin}`));

const baselineOf = async (trace: string) =>
  fileOf(JSON.stringify(verdictJson(await check([trace], { withPeaks: true }))));

describe('an OOM', () => {
  it('that a rank did not survive comes first everywhere, and fails', async () => {
    const verdict = await check([DIES], { allowPartial: true });
    const words = 'Rank 1 ran out of memory on GPU 0 and exited with status 1';
    expect([verdict.exitCode, printed(verdict)[0]]).toEqual([
      1,
      expect.stringContaining(`error[out-of-memory]: ${words}`),
    ]);
    expect(verdictMarkdown(verdict).split('\n')[0]).toContain(words);
    expect(verdictSarif(verdict, DIES, false).runs[0].results[0]).toMatchObject({
      ruleId: 'out-of-memory',
      locations: [{ physicalLocation: { region: { startLine: 26 } } }],
    });
    expect(formatDiff(await diff(FITS, DIES)).split('\n')[0]).toContain(`After: ${words}`);
  });

  it('that was survived is told, and fails only on request', async () => {
    const verdict = await check([SURVIVES]);
    expect([verdict.exitCode, printed(verdict)[0]]).toEqual([
      0,
      expect.stringMatching(/^warning\[out-of-memory\].* and went on/),
    ]);
    expect((await check([SURVIVES], { failOn: ['oom'] })).exitCode).toBe(1);
  });

  it('at which a snapshot ends fails, unless a suppression accepts it', async () => {
    const trace = [fixture('traces/pytorch/oom.pickle')];
    expect((await check(trace, { allowPartial: true })).exitCode).toBe(1);
    const suppressions = fileOf('out-of-memory train.py:101');
    expect(await check(trace, { allowPartial: true, suppressions })).toMatchObject({
      exitCode: 0,
      unusedSuppressions: [],
    });
  });

  it.each([
    ['out-of-memory **', 0, '0 errors, 0 warnings, 1 suppressed.'],
    ['out-of-memory **:7', 1, '1 error, 0 warnings.'],
    ['* **', 1, '1 error, 0 warnings.'],
  ])('without a stack, under the rule "%s", exits %i and is counted', async (rule, exitCode, counts) => {
    const log = fileOf(PYTORCH_LOG.slice(PYTORCH_LOG.indexOf('torch.OutOfMemoryError')));
    const verdict = await check([log], { allowPartial: true, suppressions: fileOf(rule) });
    expect([verdict.exitCode, printed(verdict).at(-1)]).toEqual([exitCode, expect.stringContaining(counts)]);
  });
});

describe('an OOM that only memory_summary() counts', () => {
  const table = (device: number, failures: number) => `| PyTorch CUDA memory summary, device ID ${device} |
| CUDA OOMs: ${failures} | cudaMalloc retries: 1 |
| Allocated memory | 1024 MiB | 3072 MiB | 9000 GiB | 8999 GiB |
`;
  const labelled = (label: string, text: string) => text.replace(/^(?=.)/gm, label);
  const failures = async (log: string) =>
    (await check([fileOf(log)])).outOfMemory.map(({ process, device, count, requestBytes }) => [
      process,
      device,
      count,
      requestBytes,
    ]);

  it('is told by check and explain, and fails on request', async () => {
    const log = [fileOf(table(2, 0) + table(2, 1200))];
    const words = 'The run ran out of memory on GPU 2 and went on: it counted 1,200 failed requests';
    const verdict = await check(log, { allowPartial: true });
    expect([verdict.exitCode, printed(verdict)[0]]).toEqual([0, expect.stringContaining(words)]);
    expect(jobLead((await explain(log)).job)).toContain(words);
    expect((await check(log, { allowPartial: true, failOn: ['oom'] })).exitCode).toBe(1);
  });

  it.each([
    ['a count of 0', table(0, 0), []],
    ['the GPU of a message', table(1, 1) + PYTORCH_LOG, [['file', 1, 1, 1024 * MiB]]],
    [
      "the rank's own message",
      labelled('3: ', table(1, 1) + labelled('[rank3]: ', PYTORCH_LOG)),
      [[expect.stringContaining('rank 3'), 1, 1, 1024 * MiB]],
    ],
    [
      "another rank's message",
      labelled('2: ', table(1, 4)) + labelled('3: ', PYTORCH_LOG),
      [
        ['rank 3', 1, 1, 1024 * MiB],
        ['rank 2', 1, 4, null],
      ],
    ],
  ])('is counted once, given %s', async (_, log, expected) => {
    expect(await failures(log)).toEqual(expected);
  });
});

describe('--fail-on', () => {
  it('fails on a leak, and names its line and rank', async () => {
    const verdict = await check([FITS], { failOn: ['leak'] });
    expect(verdict).toMatchObject({
      exitCode: 1,
      leaks: [{ name: 'failing_rank.py:23', bytesPerStep: 8 * MiB, processes: ['rank 1'] }],
    });
    expect((await check([GOOD], { failOn: ['leak'] })).exitCode).toBe(0);
  });

  it('fails on a leak of pinned host memory', async () => {
    const verdict = await check([fixture('recordings/train.pinned')], { failOn: ['leak'] });
    expect(verdict).toMatchObject({ exitCode: 1, leaks: [{ name: 'train.py:85', pinned: true }] });
    expect(printed(verdict)[0]).toContain('more pinned host memory after every step');
  });

  it('is incomplete where no leak could show', async () => {
    const trace = [fixture('recordings/torch_side_reader.good')];
    expect(await check(trace, { failOn: ['leak'] })).toMatchObject({ exitCode: 3, leaksUnchecked: true });
  });

  it('takes kinds and severities, and refuses anything else', async () => {
    const trace = [fixture('recordings/torch_pinned_rounding.bad')];
    const statuses = ['warning', 'advice', 'stream-race,pinned-rounding'].map(
      async (text) => (await check(trace, { failOn: parseFailOn(text) })).exitCode,
    );
    expect(await Promise.all(statuses)).toEqual([0, 1, 1]);
    expect(() => parseFailOn('oom,leek')).toThrow('cannot take "leek"');
  });
});

it('holds the pinned memory of a host against a budget', async () => {
  const most = Math.max(...(await summarise([FITS])).hostMemory.map((host) => host.peakReservedBytes));
  const [overrun] = (await check([FITS], { maxPinned: most })).overBudget;
  expect(overrun).toMatchObject({ level: 'pinned', processes: [expect.any(String), expect.any(String)] });
  expect((await check([FITS], { maxPinned: overrun.peakBytes })).exitCode).toBe(0);
  await expect(check([fixture('traces/pytorch/plain.pickle')], { maxPinned: 1 })).rejects.toThrow('no pinned peak');
});

describe('a baseline', () => {
  let baseline: string;
  beforeAll(async () => void (baseline = await baselineOf(GOOD)));
  const grown = (trace: string, limit: string, file = baseline) =>
    check([trace], { baseline: file, maxGrowth: parseGrowthLimit(limit) });

  it('fails a higher peak, and names the line', async () => {
    const verdict = await grown(BAD, '5%');
    expect(verdict.exitCode).toBe(1);
    expect(verdict.regressions[0]).toMatchObject({
      level: 'allocated',
      lines: [{ name: 'held_logits.py:11', deltaBytes: 512 * MiB }],
    });
  });

  it.each([
    [GOOD, '0%', 0],
    [BAD, '21%', 0],
    [BAD, '512MiB', 0],
    [BAD, '511MiB', 1],
  ])('%s within %s exits %i', async (trace, limit, status) => {
    expect((await grown(trace, limit)).exitCode).toBe(status);
  });

  it('without peaks cannot measure growth, and a bare number is no limit', async () => {
    await expect(grown(BAD, '5%', fixture('released/0.1.0/logs.check.json'))).rejects.toThrow('holds no peaks');
    await expect(check([BAD], { maxGrowth: { share: 0 } })).rejects.toThrow('needs a --baseline');
    expect(() => parseGrowthLimit('5')).toThrow('like 5% or 200MiB');
  });

  it('reports an entry that no longer occurs, where the run could have shown it', async () => {
    const [racy, fixed] = ['bad', 'good'].map((twin) => fixture(`recordings/torch_missing_wait.${twin}`));
    const known = { baseline: await baselineOf(racy) };
    const verdict = await check([fixed], known);
    expect(verdict).toMatchObject({ exitCode: 0, staleInBaseline: [{ kind: 'stream-race' }] });
    expect(printed(verdict).join('\n')).toMatch(
      /1 entry of the baseline no longer occurs.*\n {2}stream-race at torch_missing_wait\.py:\d+/,
    );
    expect((await check([fixed], { ...known, failOn: ['stale-baseline'] })).exitCode).toBe(1);
    for (const trace of [racy, DIES, fixture('jobs/lone-error'), fixture('traces/pytorch/plain.pickle')])
      expect((await check([trace], known)).staleInBaseline).toEqual([]);
  });

  it('from --deep has no stale entry in a plain run, which could not have shown it', async () => {
    const twin = 'kv_page_reused_during_offload';
    const known = { baseline: await baselineOf(fixture(`deep/${twin}.bad`)), allowPartial: true };
    expect((await check([fixture(`recordings/${twin}.bad`)], known)).staleInBaseline).toEqual([]);
    expect((await check([fixture(`deep/${twin}.good`)], known)).staleInBaseline).not.toEqual([]);
  });

  it('has no stale entry for a warning that has become an error, which still fails', async () => {
    const racy = fixture('recordings/torch_missing_wait.bad');
    const { findings } = verdictJson(await check([racy]));
    const milder = fileOf(JSON.stringify({ findings: findings.map((each) => ({ ...each, severity: 'warning' })) }));
    expect(await check([racy], { baseline: milder })).toMatchObject({ exitCode: 1, staleInBaseline: [] });
  });

  it('of release 0.1.0 may hold two pairs of lines with one text, which are now one finding', async () => {
    const verdict = await check([fixture('released/0.1.0/logs')]);
    const known = await readBaseline(fixture('released/0.1.0/logs.check.json'));
    const twice = { ...known, findings: [...known.findings, ...known.findings] };
    const findings = verdict.findings.map(({ cause, ...finding }) => ({
      ...finding,
      cause: cause && { ...cause, formerly: [...cause.formerly, ...cause.formerly] },
    }));
    expect(unmatchedEntries(twice, verdict)).toHaveLength(known.findings.length);
    expect(unmatchedEntries(twice, { ...verdict, findings })).toHaveLength(
      findings.filter(({ cause }) => !cause).length,
    );
  });

  it('of release 0.1.0 has no stale entry against its own logs', async () => {
    const suppressions = fixture('released/0.1.0/suppressions.txt');
    const verdict = await check([fixture('released/0.1.0/logs')], { suppressions });
    expect(unmatchedEntries(await readBaseline(fixture('released/0.1.0/logs.check.json')), verdict)).toEqual([]);
  });
});

it('exports a comparison as Markdown, in which a trace’s text stays text', async () => {
  const result = await diff(GOOD, BAD);
  result.after.title = '@team | <b>';
  result.sites[0].site = { ...result.sites[0].site, source: 'a | `b`' };
  const markdown = diffMarkdown(result);
  expect(markdown).toContain('512 MiB more is live');
  expect(markdown).toContain('`@team`  \\| \\<b\\>');
  expect(markdown).toMatch(/^\| \+512 MiB \|.*`` held_logits\.py:11 in program: a \\\| `b` `` \|/m);
});

describe('racecheck', () => {
  const SCOPE = 'Checked races in shared memory; not checked: races between streams.';
  const CLEAN =
    '========= COMPUTE-SANITIZER\n========= RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)\n';

  it.each([
    ['racecheck-clean.xml', 0],
    ['racecheck.xml', 1],
    ['racecheck-analysis.txt', 1],
  ])('says what %s checked, and exits %i', async (name, exitCode) => {
    expect(await check([fixture(`traces/sanitizer/${name}`)])).toMatchObject({ exitCode, scope: SCOPE });
  });

  it('is clean only where it is known to have watched a whole run', async () => {
    const failed = CLEAN.replace('\n', '\n========= Target application returned an error\n');
    const folder = folderOf({ 'out.xml': readFileSync(fixture('traces/sanitizer/racecheck-clean.xml')) });
    const verdicts = [fileOf(CLEAN), fileOf(failed), path.join(folder, 'out.xml')].map((file) => check([file]));
    expect((await Promise.all(verdicts)).map(({ exitCode }) => exitCode)).toEqual([0, 3, 3]);
  });
});

it.each(['kineto/prefetch.pt.trace.json.gz', 'tensorflow/tensorflow_cpu.xplane.pb.gz', 'mxnet/cpu-1.9.1.json.gz'])(
  "does not take the CPU allocator's memory in %s for pinned",
  async (name) => {
    const trace = fixture(`traces/${name}`);
    expect((await explain([trace])).pinned).toEqual([]);
    expect((await diff(trace, trace, { from: 'end' })).pinned).toBeNull();
    await expect(check([trace], { maxPinned: 1 })).rejects.toThrow('no pinned peak');
  },
);
