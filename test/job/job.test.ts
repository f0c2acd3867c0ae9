import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import type { TraceEvent } from '../../analysis/events.ts';
import { formatDiff } from '../../cli/commands/diff.ts';
import { formatSummary } from '../../cli/commands/summary.ts';
import { formatWhatIf } from '../../cli/commands/whatif.ts';
import { check } from '../../service/check/check.ts';
import { diff } from '../../service/diff.ts';
import { importTraces } from '../../service/import/import-traces.ts';
import { summarise } from '../../service/summary.ts';
import { whatIf } from '../../service/whatif.ts';
import { memlane } from '../support/cli.ts';
import { copyAsRanks } from '../support/ranks.ts';
import { temporaryFolder, traceFromProcesses } from '../support/traces.ts';
import { fixture, folderOf, MiB, printed, snapshot, withRanks } from './support.ts';

const [FITS, DIES] = [fixture('jobs/fits'), fixture('jobs/dies')];
const [PLAIN, LEAK, SMALL] = ['plain', 'leak', 'side_reader_good'].map(snapshot);
const LOG_1 = fixture('waste/slice_keeps_base.good');
const logOfRank0 = (folder: string) => path.join(folder, readdirSync(folder).sort()[0]);

async function imported(paths: string[], options = {}): Promise<string> {
  const output = path.join(temporaryFolder(), 'job.memlane');
  await importTraces(paths, output, options);
  return output;
}

describe('two ranks on one card', () => {
  it('lead with the fullest, and what it alone holds', async () => {
    expect(formatSummary(await summarise([FITS])).split('\n')[0]).toMatch(
      /^Rank 1 is the fullest of 2 ranks: .* 189 MiB allocated, against 125 MiB on rank 0\. It holds \+64 MiB at failing_rank\.py:23/,
    );
  });

  it('tell which died first, though the other was killed for it', async () => {
    const { job } = await summarise([DIES]);
    expect(job.diedFirst).toMatchObject({ process: 'rank 1', cause: 'out-of-memory', exitStatus: 1, failed: 2 });
  });

  it('share its budget', async () => {
    const own = (await summarise([FITS])).devices.map((gpu) => gpu.peakReservedBytes);
    const maxReserved = Math.max(...own);
    expect(await check([FITS], { maxReserved })).toMatchObject({
      exitCode: 1,
      overBudget: [{ peakBytes: own[0] + own[1], processes: ['rank 1', 'rank 0'], cardAssumed: false }],
    });
    expect((await check([FITS], { maxReserved }, withRanks([[1, 1]]))).exitCode).toBe(0);
  });

  it('are compared by the fullest GPU', async () => {
    const result = await diff(fixture('traces/pytorch/plain.pickle'), FITS);
    const peak = (await summarise([FITS])).devices[1];
    expect(result.after).toMatchObject({
      process: 'rank 1',
      devices: 2,
      bytes: peak.peakAllocatedBytes,
      peakReservedBytes: peak.peakReservedBytes,
    });
    expect(formatDiff(result)).toMatch(/Fullest GPU[^]*rank 1, GPU 0 \(of 2\) +189 MiB/);
  });

  it('are incomplete without one, unless the other is asked for', async () => {
    const verdict = await check([logOfRank0(FITS)]);
    expect([verdict.exitCode, printed(verdict)[0]]).toEqual([3, 'not checked[missing-rank]: Rank 1 of 2 is missing.']);
    const chosen = await check([logOfRank0(FITS)], {}, withRanks([[0, 0]]));
    expect([chosen.exitCode, chosen.scope]).toEqual([0, expect.stringContaining('not checked: all but rank 0;')]);
  });
});

it('takes nothing from the silence of a rank in a text log, nor from the order of its lines', async () => {
  const failure = (rank: number) =>
    `[rank${rank}]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU ${rank} has a total capacity of 79.18 GiB of which 1.56 GiB is free.\n`;
  const { job } = await summarise([folderOf({ 'out.log': failure(3) + failure(5) })]);
  expect(job).toMatchObject({
    missingRanks: [],
    diedFirst: null,
    outOfMemory: [{ survived: false }, { survived: false }],
  });
});

it('says that a lone process exited with an error, beside a verdict that finds nothing', () => {
  const { stdout } = memlane('check', fixture('jobs/lone-error'));
  expect(stdout).toMatch(/^The run exited with status 1\.\n/);
});

describe('a run that is not whole', () => {
  const RACY = fixture('recordings/torch_missing_wait.bad');

  it('resolves no finding, and diff says how it ended', async () => {
    expect((await diff(RACY, FITS)).resolvedFindings).toHaveLength(1);
    expect(await diff(RACY, fixture('jobs/lone-error'))).toMatchObject({
      warnings: ['After: The run exited with status 1.'],
      resolvedFindings: [],
      notes: [expect.stringContaining('lacks 1 finding')],
    });
    for (const after of [DIES, logOfRank0(FITS)]) expect((await diff(RACY, after)).resolvedFindings).toEqual([]);
  });

  it('leads with its cut, before any figure', async () => {
    const log = gunzipSync(readFileSync(logOfRank0(LOG_1)));
    const cut = folderOf({ 'run.mlog': log.subarray(0, log.length / 2) });
    const sentence = 'The trace is cut short, so its figures may be too low.';
    expect((await diff(LOG_1, cut)).warnings).toEqual([`After: ${sentence}`]);
    expect(memlane('explain', cut).stdout.split('\n')[0]).toBe(sentence);
  });
});

it('tells of a failure on the host in explain, and sends nobody there for its cause', () => {
  const folder = folderOf({
    'out.log': 'OOM when allocating tensor with shape[1024,1024] and type float on /device:CPU:0 by allocator cpu\n',
  });
  expect(memlane('explain', folder).stdout).toMatch(/^The run ran out of host memory .* 4 MiB/);
  for (const command of ['check', 'summary']) expect(memlane(command, folder).stdout).not.toContain('memlane explain');
});

describe('logs of format 1', () => {
  function logs(...ranks: number[]): string {
    const folder = temporaryFolder();
    copyAsRanks(LOG_1, folder, ranks);
    return folder;
  }

  it('are taken to share a card', async () => {
    const { peakReservedBytes } = (await summarise([LOG_1])).devices[0];
    const budget = { maxReserved: peakReservedBytes };
    expect((await check([logs(0, 1)], budget)).overBudget).toMatchObject([
      { peakBytes: 2 * peakReservedBytes, cardAssumed: true },
    ]);
  });

  it.each([
    ['one after the other', { apart: 1000n, totalBytes: 1000 }],
    ['too large for one card', { apart: 0n, totalBytes: 150 }],
  ])('are not summed if they are %s', async (_, { apart, totalBytes }) => {
    const events: TraceEvent[] = [
      { type: 'device', device: 0, name: 'card', totalBytes },
      ...[1, 500].map((time) => ({
        type: 'acquire' as const,
        time,
        address: BigInt(time) << 12n,
        size: 50,
        device: 0,
        registration: 'device' as const,
        call: 'cuMemAlloc',
        stream: null,
        stack: 0,
      })),
    ];
    const { databasePath } = await traceFromProcesses(
      [0, 1].map((rank) => ({ info: { rank, host: 'node', originUnixNs: BigInt(rank) * apart }, events })),
    );
    expect((await check([databasePath], { maxReserved: 99 })).overBudget[0].peakBytes).toBe(100);
  });

  it('show a lower rank to be missing, and say that higher ones are unknown', async () => {
    expect(await check([logs(1)])).toMatchObject({ exitCode: 3, job: { missingRanks: [[0, 0]] } });
    expect(await check([logs(0)])).toMatchObject({
      exitCode: 0,
      scope: expect.stringContaining('whether higher ranks are missing'),
    });
    expect((await check([logs(0)], {}, withRanks([[0, 3]]))).job.missingRanks).toEqual([[1, 3]]);
  });

  it('miss a log of their run that lies beside them', async () => {
    const folder = temporaryFolder();
    copyAsRanks(LOG_1, folder, [0, 1]);
    expect((await check([logOfRank0(folder)])).job.missingRanks).toEqual([[1, 1]]);
  });
});

describe('snapshots', () => {
  it('name the missing rank, and put alike ones on one line', async () => {
    const ranks = [0, 1, 2, 3, 4, 6, 7, 8, 9, 10];
    const text = formatSummary(
      await summarise([folderOf(Object.fromEntries(ranks.map((rank) => [`rank${rank}.pickle`, SMALL])))]),
    );
    expect(text).toMatch(/^Rank 5 is missing\.\nThe 10 ranks are alike.*\n\nProcess.*\nranks 0-4, 6-10 .*\n\n/);
  });

  it.each([1, 2])('keep the sound ranks beside a damaged one, on %i threads', async (threads) => {
    const folder = folderOf({
      'rank0.pickle': SMALL,
      'rank1.pickle': PLAIN.subarray(0, 100_000),
      'rank2.pickle': SMALL,
    });
    const database = await imported([folder], { threads });
    const verdict = await check([database]);
    expect(verdict.overview.processes.map(({ name }) => name)).toEqual(['rank 0', 'rank 2']);
    expect(verdict).toMatchObject({
      exitCode: 3,
      job: { missingRanks: [], damaged: [{ rank: 1, cause: expect.stringContaining('cut short') }] },
    });
    expect((await summarise([database], withRanks([[2, 2]]))).job.damaged).toEqual([]);
    for (const trace of [folder, database])
      await expect(summarise([trace], withRanks([[1, 1]]))).rejects.toThrow('cut short');
  });

  it('still refuse a file that is no trace', async () => {
    const folder = folderOf({ 'rank0.pickle': SMALL, 'train.py': 'print()' });
    await expect(summarise(readdirSync(folder).map((name) => path.join(folder, name)))).rejects.toThrow(
      'train.py: not a trace',
    );
  });

  it.each([
    ['processes', ['rank0_2026-01-01', 'rank0_2026-01-02']],
    ['processes', ['rank0', 'server']],
    ['ranks', ['rank0_2026-01-01', 'rank1_2026-01-02']],
  ])('are counted as %s when named %j', async (noun, [fuller, other]) => {
    const folder = folderOf({ [`${fuller}.pickle`]: LEAK, [`${other}.pickle`]: PLAIN });
    expect(formatSummary(await summarise([folder]))).toContain(`is the fullest of 2 ${noun}:`);
  });

  it('are the dumps of their ranks, in order', async () => {
    const folder = folderOf({
      ...{ 'iteration_9/rank0.pickle': PLAIN, 'iteration_9/rank1.pickle': PLAIN },
      ...{ 'iteration_10/rank0.pickle': PLAIN, 'iteration_10/rank1.pickle': LEAK },
    });
    const { job } = await summarise(['iteration_10', 'iteration_9'].map((name) => path.join(folder, name)));
    expect(job).toMatchObject({ processes: 2, dumps: 4, grewAt: [{ name: 'train.py:57', bytes: 256 * MiB }] });
    expect(job.series).toMatchObject([
      { process: 'rank 1', growthBytes: 256 * MiB, dumps: [{ name: 'iteration_9' }, { name: 'iteration_10' }] },
      { process: 'rank 0', growthBytes: 0 },
    ]);
    expect((await check([folder])).job.series).toMatchObject([{ growthBytes: 256 * MiB }, { growthBytes: 0 }]);
    expect((await diff(folder, undefined)).deltaBytes).toBe(256 * MiB);
    expect((await whatIf([folder], {})).together.gpus).toBe(2);
  });

  it("name the rank that lacks the last dump, but none for another's dump at a failure", async () => {
    const first = { 'step_10/rank0.pickle': SMALL, 'step_10/rank1.pickle': SMALL };
    const summary = await summarise([folderOf({ ...first, 'step_20/rank0.pickle': SMALL })]);
    expect(formatSummary(summary).split('\n')[0]).toBe('Rank 1 lacks the last dump, step_20.');
    const failed = await summarise([folderOf({ ...first, 'step_13_exit/rank0.pickle': SMALL })]);
    expect(failed.job.lackingDump).toBeNull();
  });

  it('get one setting, judged by the worst rank under each', async () => {
    const result = await whatIf([folderOf({ 'rank0.pickle': LEAK, 'rank1.pickle': snapshot('llama') })], {});
    for (const { conf, peakReservedBytes } of result.together.choices) {
      const own = result.devices.map(
        ({ replay }) => replay.choices.find((choice) => choice.conf === conf).peakReservedBytes,
      );
      expect(peakReservedBytes).toBe(Math.max(...own));
    }
    const peaks = result.together.choices.map((choice) => choice.peakReservedBytes);
    expect(peaks).toEqual(peaks.toSorted((a, b) => a - b));
    expect(formatWhatIf(result).match(/^==/gm)).toHaveLength(1);
  });
});

describe('--rank', () => {
  it('gives the same from logs and from their database, and is kept by an import', async () => {
    const rank1 = withRanks([[1, 1]]);
    const expected = (await summarise([FITS], rank1)).devices;
    expect(expected).toMatchObject([{ process: 'rank 1' }]);
    expect((await summarise([await imported([FITS])], rank1)).devices).toEqual(expected);
    expect((await check([await imported([FITS], { ranks: [[1, 1]] })])).exitCode).toBe(0);
  });

  it('reaches the commands', () => {
    expect(memlane('sql', FITS, 'SELECT rank FROM job', '--csv', '--rank', '1').stdout).toBe('rank\n1\n');
    expect(memlane('explain', FITS, '--rank', '4')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('there is no rank 4; it has 0-1'),
    });
  });
});
