import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, linkSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { importTraces } from '../../service/import/import-traces.ts';
import { openTrace, type OpenTrace } from '../../service/open-trace.ts';
import type { Progress } from '../../service/progress.ts';
import { fileOf } from '../formats/support.ts';
import { CLI, memlane } from '../support/cli.ts';
import { viewContents } from '../support/contents.ts';
import { FIXTURES, temporaryFolder, traceFromFiles, traceFromProcesses } from '../support/traces.ts';

const snapshot = (name: string) => path.join(FIXTURES, `traces/pytorch/${name}.pickle`);
const [PLAIN, OOM, PINNED] = [snapshot('plain'), snapshot('oom'), snapshot('pinned')];
const newOutput = () => path.join(temporaryFolder(), 'run.memlane');

async function imported(...args: Parameters<typeof importTraces>): Promise<OpenTrace> {
  await importTraces(...args);
  return traceFromFiles(args[1]);
}

describe('merging', () => {
  it('gives the same trace on one thread, on several, and by way of earlier databases', async () => {
    const inputs = [PLAIN, OOM, PINNED];
    const expected = viewContents(await imported(inputs, newOutput(), { threads: 1 }));
    expect(viewContents(await imported(inputs, newOutput(), { threads: 2 }))).toBe(expected);

    const earlier = newOutput();
    await importTraces([OOM, PINNED], earlier);
    const renamed = fileOf(gzipSync(readFileSync(earlier)), 'renamed.bin');
    expect(viewContents(await imported([PLAIN, renamed], newOutput()))).toBe(expected);
  });

  it('answers for a later process as it does for that process alone', async () => {
    const answers = async ({ source }: OpenTrace, process: number) => {
      const { devices, lanes, duration } = await source.overview();
      const { time } = devices.find((device) => device.process === process)!.peaks.allocated!;
      const lane = lanes.find((each) => each.process === process)!;
      const { blocks } = await source.laneWindow({ lane: lane.id, from: time, to: duration, pixels: 4000 });
      const usage = await source.usageByStack({ process, device: 0, time });
      const { allocated } = await source.levels({ process, device: 0, from: time, to: time + 1, pixels: 100 });
      return [
        blocks.map(({ offset, allocTime }) => [offset, allocTime - time]),
        usage.map(({ stack, bytes }) => [stack, bytes]),
        allocated[0],
        (await source.block(blocks[0]!.id))!.allocStack,
      ];
    };
    expect(await answers(await traceFromFiles(PLAIN, OOM), 1)).toEqual(await answers(await traceFromFiles(OOM), 0));
  });

  it('orders ranks, names them apart and aligns their clocks to the nanosecond', async () => {
    const origin = 1_790_000_000_000_000_001n;
    const events = [{ type: 'range', name: 'step', start: 0, time: 10, thread: null } as const];
    const { driver, source } = await traceFromProcesses([
      { events, info: { rank: 1, originUnixNs: origin + 3n } },
      { events, info: { rank: 0, pid: 7, originUnixNs: origin } },
      { events, info: { rank: 0, pid: 8 } },
      { events, info: { pid: 9, originUnixNs: origin * 2n } },
      { events, info: { pid: 10, originUnixNs: origin * 2n + 1n } },
    ]);
    const { processes, duration } = await source.overview();
    expect(processes.map(({ name }) => name)).toEqual([
      'rank 0 (pid 7)',
      'rank 0 (pid 8)',
      'rank 1',
      'pid 9',
      'pid 10',
    ]);
    expect(driver.all<{ start_ns: number }>('SELECT start_ns FROM ranges').map((row) => row.start_ns)).toEqual([
      3, 0, 0, 0, 1,
    ]);
    expect(duration).toBe(13);
  });

  it.each([1, 2])('skips a file without memory events only if another has some, on %i threads', async (threads) => {
    const event = { ph: 'X', cat: 'cpu_op', name: 'aten::mul', pid: 1, tid: 1, ts: 1, dur: 1 };
    const bare = fileOf(JSON.stringify({ schemaVersion: 1, traceEvents: [event] }), 'bare.json');
    const { processes } = await (await imported([bare, PLAIN], newOutput(), { threads })).source.overview();
    expect(processes).toHaveLength(1);
    expect(processes[0]!.notes.at(-1)!.text).toContain(`Skipped ${bare}`);
    await expect(importTraces([bare], newOutput(), { threads })).rejects.toThrow(bare);
  });
});

describe.each([1, 2])('on %i threads', (threads) => {
  it('reports progress that rises to the total', async () => {
    const seen: Progress[] = [];
    await importTraces([PLAIN, OOM], newOutput(), { threads, onProgress: (progress) => seen.push(progress) });
    const total = readFileSync(PLAIN).length + readFileSync(OOM).length;
    expect(seen.at(-1)).toEqual({ done: total, total });
    expect(seen).toEqual(seen.toSorted((a, b) => a.done - b.done));
  });

  it('leaves an earlier database, and nothing else, after a failure or a cancel', async () => {
    const output = newOutput();
    await importTraces([PINNED], output);
    const before = readFileSync(output);

    const cut = fileOf(readFileSync(OOM).subarray(0, 9000), 'cut.pickle');
    await expect(importTraces([PLAIN, cut], output, { threads, whole: true })).rejects.toThrow(cut);
    const cancel = new AbortController();
    const options = { threads, signal: cancel.signal, onProgress: () => cancel.abort(new Error('cancelled')) };
    await expect(importTraces([PLAIN, OOM], output, options)).rejects.toThrow('cancelled');

    expect(readdirSync(path.dirname(output))).toEqual(['run.memlane']);
    expect(readFileSync(output).equals(before)).toBe(true);
  });
});

describe('the output', () => {
  it('replaces an earlier database', async () => {
    const output = newOutput();
    await importTraces([PLAIN], output);
    expect((await (await imported([OOM], output)).source.overview()).title).toBe('oom.pickle');
  });

  it('is never an input under any name, another kind of file, or a folder', async () => {
    const output = newOutput();
    await importTraces([PLAIN], output);
    linkSync(output, `${output}.link`);
    await expect(importTraces([OOM, `${output}.link`], output)).rejects.toThrow('is also an input');
    const notes = fileOf('keep me', 'notes.txt');
    await expect(importTraces([OOM], notes)).rejects.toThrow('is not a Memlane database');
    expect(readFileSync(notes, 'utf8')).toBe('keep me');
    await expect(importTraces([OOM], temporaryFolder())).rejects.toThrow('not a regular file');
  });

  it('is named when its folder is missing', () => {
    const output = path.join(temporaryFolder(), 'missing/run.memlane');
    const stderr = `memlane: ${output}: no such file or directory\n`;
    expect(memlane('import', PLAIN, '-o', output)).toMatchObject({ status: 2, stdout: '', stderr });
  });
});

it('removes a temporary database on close, and never the user’s own', async () => {
  const temporary = await openTrace([PLAIN]);
  const own = newOutput();
  copyFileSync(temporary.databasePath, own);
  temporary.close();
  (await openTrace([own])).close();
  expect([existsSync(path.dirname(temporary.databasePath)), existsSync(own)]).toEqual([false, true]);
});

it.skipIf(process.platform === 'win32')('leaves nothing behind on Ctrl-C', async () => {
  const [inputs, output] = [temporaryFolder(), newOutput()];
  for (let rank = 0; rank < 200; rank++) copyFileSync(PLAIN, path.join(inputs, `${rank}.pickle`));
  const child = spawn(process.execPath, [CLI, 'import', inputs, '-o', output], { stdio: 'ignore' });
  const exit = once(child, 'exit');
  while (readdirSync(path.dirname(output)).length === 0 && child.exitCode === null) await setTimeout(10);
  child.kill('SIGINT');
  expect(await exit).toEqual([130, null]);
  expect(readdirSync(path.dirname(output))).toEqual([]);
});
