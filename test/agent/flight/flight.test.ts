// The flight recorder, on the mock driver and on real recordings.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { globSync, readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, expect, it } from 'vitest';
import type { TraceEvent } from '../../../analysis/events.ts';
import { followLog } from '../../../collector/agent-log/follow-log.ts';
import { InputFile } from '../../../collector/input-file.ts';
import { check } from '../../../service/check/check.ts';
import { CLI } from '../../support/cli.ts';
import { notesOf } from '../../support/events.ts';
import { describeNeeding } from '../../support/needs.ts';
import { FIXTURES } from '../../support/traces.ts';
import { buildAgentAndMock, logsIn, MOCK_ENV, newFolder, PROGRAM, readLog } from '../harness.ts';
import { removeFolders, RUNNER, runUnderAgent } from '../harness.ts';
import { buildRestate, forget } from './forget.ts';

const KEEP = ['--keep-last', '1M'];
const MIB = 1 << 20;

/** Runs the scenario `longRun`, which takes its steps as lines on stdin. */
function start(program: string, args: string[]) {
  const child = spawn(program, [...args, ...KEEP, '--', PROGRAM, 'longRun'], { env: MOCK_ENV });
  const [answers, warnings] = [child.stdout, child.stderr].map((each) => createInterface(each)[Symbol.asyncIterator]());
  return {
    child,
    nextWarning: async () => (await warnings!.next()).value as string,
    async take(...steps: string[]) {
      for (const step of steps) {
        child.stdin.write(`${step}\n`);
        await answers!.next();
      }
    },
    async end(step = 'exit') {
      child.stdin.end(`${step}\n`);
      return (await once(child, 'close'))[0] as number;
    },
  };
}

const eventsIn = async (folder: string) => (await readLog(logsIn(folder)[0]!)).events;

afterAll(removeFolders);

describeNeeding(['cuda-headers', 'python'], 'a flight recorder', () => {
  beforeAll(buildAgentAndMock);

  it('keeps what is live and the last stretch, even of a killed process, and says what it dropped', async () => {
    const folder = newFolder();
    const run = start(RUNNER, ['-o', folder]);
    await run.take('spike', 'race', 'work', 'race');
    expect(await run.end('kill')).toBe(137);
    expect(readdirSync(folder).filter((name) => /next|lookups/.test(name))).toEqual([]);
    expect(statSync(logsIn(folder)[0]!).size).toBeLessThan(1.1 * MIB);

    const { findings, unseen, overview } = await check([folder]);
    const errors = findings.filter(({ severity }) => severity !== 'advice');
    expect(errors.map(({ kind, count }) => [kind, count])).toEqual([['stream-race', 1]]);
    expect(errors[0]!.earlier.block!.site!.function).toContain('allocate');
    expect(overview.devices[0]!.peaks.allocated!.bytes).toBe(MIB + 4096);
    expect(unseen.filter(({ open }) => open).map(({ kind }) => kind)).toEqual(['cut-short', 'forgotten']);
  });

  it('is an ordinary log until it is full', async () => {
    const { folder } = runUnderAgent([PROGRAM, 'oneAllocation'], { flags: KEEP });
    expect((await check([folder])).exitCode).toBe(0);
  });

  it('saves the first and the last failure that the program survived', async () => {
    const output = path.join(newFolder(), 'run.memlane');
    const run = start(process.execPath, [CLI, 'record', '-o', output]);
    await run.take('fail', 'work', 'fail', 'work', 'fail', 'work');
    expect(await run.end()).toBe(0);
    const names = ['run.memlane', 'run.oom-first.memlane', 'run.oom-last.memlane'];
    expect(readdirSync(path.dirname(output)).sort()).toEqual(names);
    const sizesIn = (name: string) =>
      runUnderAgent([process.execPath, CLI, 'sql', path.join(path.dirname(output), name), 'SELECT size FROM ooms'])
        .stdout.match(/\d+/g)
        ?.map(Number);
    expect(names.slice(1).map(sizesIn)).toEqual([[1001], [1003]]);
  });

  it('saves the last stretch on SIGUSR2, which does not reach a program that would die of it', async () => {
    const folder = newFolder();
    const run = start(RUNNER, ['-o', folder]);
    const followed: TraceEvent[] = [];
    await run.take('work', 'race');
    const follower = followLog(logsIn(folder)[0]!, () => (event) => followed.push(event));
    await follower.poll();
    run.child.kill('SIGUSR2');
    const saved = (await run.nextWarning()).replace('memlane: saved the last stretch in ', '');
    await run.take('work');
    await follower.poll();
    expect([follower.ended, notesOf(followed).at(-1)]).toEqual([true, expect.stringContaining('has moved on')]);
    expect(await run.end()).toBe(0);

    const { findings } = await check([saved]);
    expect(findings[0]).toMatchObject({ kind: 'stream-race', later: { site: { source: expect.any(String) } } });
    expect(notesOf(await eventsIn(saved)).at(-1)).toContain('saved while the program ran on');
    const whole = await check([folder]);
    expect([whole.overview.processes.length, whole.exitCode]).toEqual([1, 3]);
  });

  it('refuses limits that cannot hold', () => {
    for (const flags of [['--keep-last=10k'], [...KEEP, '--max-size=1G']]) {
      expect(runUnderAgent(['true'], { flags })).toMatchObject({ status: 2, stderr: /--keep-last/ });
    }
  });
});

describeNeeding('cuda-headers', 'a real recording without its start', () => {
  beforeAll(buildRestate);

  async function cut(name: string, share: number) {
    const file = globSync(path.join(FIXTURES, 'deep', name, '*.mlog{,.gz,.xz,.zst}'))[0]!;
    const bytes = Buffer.concat(await Array.fromAsync((await InputFile.open(file)).input().chunks()));
    return forget(bytes, await readLog(file), share);
  }

  it.each([
    'graphed_callables',
    'graph_memory_changes_hands',
    'forked_graph_updates',
    'train.expandable',
    'cupy_threads',
  ])('gives the same memory and no new alarm: %s', async (name) => {
    for (const share of [0.6, 0.8, 0.9]) expect(await cut(name, share)).toMatchObject({ faults: [], newQuestions: [] });
  });

  it('still checks a graph that was captured in the dropped part', async () => {
    expect(await cut('graphs_share_cublas_workspace.bad', 0.88)).toMatchObject({ faults: [], alarms: [/^error/] });
  });
});
