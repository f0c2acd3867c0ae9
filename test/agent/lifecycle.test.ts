import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import type { TraceEvent } from '../../analysis/events.ts';
import { followLog } from '../../collector/agent-log/follow-log.ts';
import { memlane } from '../support/cli.ts';
import { notesOf, only } from '../support/events.ts';
import { describeNeeding } from '../support/needs.ts';
import { withSmallDisk } from '../support/small-disk.ts';
import { PINNED, buildAgentAndMock, logsIn, MOCK_ENV, newFolder, PROGRAM, readLog, record } from './harness.ts';
import { removeFolders, RUNNER, runUnderAgent, story } from './harness.ts';

afterAll(removeFolders);

describeNeeding(['cuda-headers', 'python'], 'the life of a log', () => {
  beforeAll(buildAgentAndMock);

  it.each(['beforeCudaOnly', 'onlyAsks'])('is none for a process that uses no GPU (%s)', async (scenario) => {
    const { folder, status, stderr } = await record(scenario);
    expect([status, readdirSync(folder)]).toEqual([0, []]);
    expect(stderr).toMatch(/^memlane: nothing was recorded: /);
  });

  it('passes over a killed process that used no GPU', () => {
    const { folder } = runUnderAgent(['sh', '-c', `${PROGRAM} onlyAsksAndIsKilled; ${PROGRAM} oneAllocation`]);
    expect(logsIn(folder)).toHaveLength(2);
    expect(JSON.parse(memlane('check', folder, '--json').stdout).notChecked.join()).not.toContain('cut short');
  });

  it('keeps what came before SIGKILL, and says that it is cut short', async () => {
    const { events, status } = await record('killed');
    expect([status, story(events)]).toEqual([137, ['acquire A', 'work kernel', 'note cut-short']]);
  });

  it('is untouched by children forked after CUDA began', async () => {
    const { logs } = await record('forks');
    expect(logs.map(({ events }) => story(events))).toEqual([['acquire A', 'acquire C']]);
  });

  it('is complete for a child forked before CUDA began that leaves by _exit', async () => {
    const { logs } = await record('beforeCudaForks');
    expect(logs.map(({ events }) => story(events)).sort()).toEqual([['acquire A'], ['acquire B']]);
  });

  it('starts afresh after exec', async () => {
    const { logs } = await record('execs');
    expect(logs.map(({ events }) => story(events)).sort()).toEqual([['acquire A'], ['acquire B', 'note cut-short']]);
  });

  it('grows on after the program closes every descriptor', async () => {
    const { events } = await record('closesDescriptors');
    expect([only(events, 'work').length, notesOf(events)]).toEqual([100_000, []]);
  });

  it('holds every call of several threads', async () => {
    const { events } = await record('manyThreads');
    expect([only(events, 'work').length, only(events, 'host-sync').length]).toEqual([20_000, 20_000]);
  });

  it('stops at a full disk, while the program goes on', async () => {
    const [small, folder] = [newFolder(), newFolder()];
    const run = `${RUNNER} -o ${small} -- ${PROGRAM} steps && cp ${small}/*.mlog ${folder}`;
    const env = { ...MOCK_ENV, STEPS: '50000' };
    const { status, stdout, stderr } = spawnSync(...withSmallDisk(small, run), { env, encoding: 'utf8' });
    expect([status, stdout.trim().split('\n').length]).toEqual([0, 2]);
    expect(stderr).toContain('the disk is full');
    const { events } = await readLog(logsIn(folder)[0]!);
    expect(only(events, 'work').length).toBeGreaterThan(1000);
    expect(notesOf(events)).toEqual(['cut-short: The log is cut short: the disk was full.']);
  });

  it('spares the program when not even a header fits', () => {
    const { status, stderr } = runUnderAgent(['bash', '-c', `ulimit -f 0; exec ${PROGRAM} oneAllocation`]);
    expect([status, stderr]).toEqual([0, expect.stringContaining('not recording: cannot write a log')]);
  });

  it('stops at --max-size', async () => {
    const { folder, events, status } = await record('steps', { flags: ['--max-size', '20K'], env: { STEPS: '9000' } });
    expect(status).toBe(0);
    expect(20 * 1024 - statSync(logsIn(folder)[0]!).size).toSatisfy((slack: number) => slack >= 0 && slack < 100);
    expect(notesOf(events)).toEqual(['cut-short: The log is cut short: it reached --max-size.']);
  });

  it('covers the window of --start-after and --duration, and restates what was live', async () => {
    const { logs, events } = await record('slowly', { flags: ['--start-after', '1s', '--duration', '1s'] });
    expect(logs[0]!.info.startsMidRun).toBe(true);
    expect(story(events)).toEqual([
      'acquire A preexisting',
      'acquire B preexisting',
      'host-sync context 1',
      'acquire C',
      'note cut-short',
    ]);
  });

  it('bridges a pause without a false alarm', async () => {
    const { events, folder } = await record('pauses');
    expect(story(events).slice(4)).toEqual([
      'host-sync context 1',
      'free A',
      'note not-checked',
      'acquire B preexisting',
      'segment-add B preexisting',
      expect.stringMatching(/alloc [AB] preexisting/),
      expect.stringMatching(/alloc [AB] preexisting/),
      'host-sync context 1',
      'work kernel',
    ]);
    const { findings, notChecked } = JSON.parse(memlane('check', folder, '--json').stdout);
    expect([findings, notChecked]).toEqual([[], [expect.stringContaining('paused')]]);
  });

  it.each([
    ['beforeCudaStops', '1ms'],
    ['stopsAtOnce', '600ms'],
  ])('stays stopped past --start-after if the program said so first (%s)', async (scenario, delay) => {
    const { events } = await record(scenario, { flags: ['--start-after', delay] });
    expect(story(events)).toEqual(['note not-checked']);
    expect(only(events, 'note')).toMatchObject([{ blindSpot: 'paused', stack: expect.any(Number) }]);
  });

  it('loses no block among thousands that come and go', async () => {
    const { events, stdout } = await record('churn');
    const logged = only(events, 'alloc', 'free').map(({ type, address }) => `${type} ${address - PINNED}\n`);
    expect(logged.join('')).toBe(stdout);
  });

  it('holds numbers of every length', async () => {
    const sizes = only((await record('numbersOfEveryLength')).events, 'oom').map(({ size }) => size);
    const written = Array.from({ length: 64 }, (_, bit) => [2 ** bit - 1, 2 ** bit]).flat();
    expect(sizes).toEqual(written.map((size) => Math.min(size, Number.MAX_SAFE_INTEGER)));
  });

  it('takes no more memory as the run grows', () => {
    const { stdout, folder } = runUnderAgent([PROGRAM, 'steps'], { env: { STEPS: '400000' } });
    const [halfway, atEnd] = stdout.trim().split('\n').map(Number);
    expect(statSync(logsIn(folder)[0]!).size).toBeGreaterThan(10 << 20);
    expect(atEnd! - halfway!).toBeLessThan(1024);
  });

  it.each([
    [{ MEMLANE_CUPTI: '/nowhere/libcupti.so' }, 'CUPTI was not found'],
    [{ MOCK_CUPTI_TAKEN: '1' }, 'CUPTI is already taken'],
    [{ MOCK_OLD_CUPTI: '1', MEMLANE_CUPTI: `${MOCK_ENV.CUDA_HOME}/lib64/libcupti.so.13` }, 'CUDA 12.4 or later'],
  ])('says why it is empty under %o', async (env, reason) => {
    const { status, stderr, logs, events } = await record('oneAllocation', { env });
    expect([status, logs[0]!.info.sees.accesses]).toEqual([0, false]);
    expect(stderr).toContain(reason);
    expect(notesOf(events)).toEqual([expect.stringContaining(reason)]);
  });

  it.each([
    [{ SLURM_PROCID: '0', RANK: '5' }, 5],
    [{ SLURM_PROCID: '3' }, 3],
    [{ OMPI_COMM_WORLD_RANK: '2' }, 2],
    [{ RANK: 'first' }, null],
  ])('takes its rank from %o', async (env, rank) => {
    expect((await record('oneAllocation', { env })).logs[0]!.info.rank).toBe(rank);
  });

  it.each([
    [{ RANK: '1', WORLD_SIZE: '4', SLURM_PROCID: '0', SLURM_STEP_NUM_TASKS: '2' }, [4]],
    [{ SLURM_PROCID: '1', SLURM_STEP_NUM_TASKS: '2' }, [2]],
    [{ SLURM_PROCID: '0', SLURM_NTASKS: '8' }, []],
    [{ WORLD_SIZE: '4' }, []],
  ])('takes the world size from the launcher that gave the rank, in %o', async (env, sizes) => {
    const { events } = (await record('oneAllocation', { env })).logs[0]!;
    expect(events.flatMap((event) => (event.type === 'job' ? event.worldSize : []))).toEqual(sizes);
    expect(events.find(({ type }) => type === 'device')).toMatchObject({
      uuid: 'a0a0a0a0-a0a0-a0a0-a0a0-a0a0a0a0a0a0',
    });
    expect(events.find(({ type }) => type === 'exit')).toMatchObject({ status: 0 });
  });

  it('can be followed while it grows', async () => {
    const folder = newFolder();
    const child = spawn(RUNNER, ['-o', folder, '--', PROGRAM, 'waitsForInput'], { env: MOCK_ENV });
    await once(child.stdout, 'data');
    const events: TraceEvent[] = [];
    const follower = followLog(logsIn(folder)[0]!, () => (event) => events.push(event));
    await follower.poll();
    expect([story(events), follower.ended]).toEqual([['acquire A'], false]);
    child.stdin.end();
    await once(child, 'exit');
    await follower.poll();
    expect([story(events), follower.ended]).toEqual([['acquire A', 'acquire B'], true]);
  });
});
