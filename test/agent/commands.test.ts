import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { builtFile } from '../../service/paths.ts';
import { startRecording } from '../../service/record/start-recording.ts';
import { writeAgent } from '../../service/record/write-agent.ts';
import { buildsRelease } from '../../collector/agent/build.ts';
import { CLI, memlane } from '../support/cli.ts';
import { only } from '../support/events.ts';
import { describeNeeding, findOnPath } from '../support/needs.ts';
import { buildAgentAndMock, logsIn, MOCK, MOCK_ENV, newFolder, PROGRAM, readLog } from './harness.ts';
import { removeFolders, RUNNER, runUnderAgent } from './harness.ts';

const LIBRARY = builtFile('agent/libmemlane.so');
const run = (program: string, args: string[], env = {}) =>
  spawnSync(program, args, { encoding: 'utf8', env: { ...MOCK_ENV, ...env } });
const recordCommand = (args: string[], env = {}) => run(process.execPath, [CLI, 'record', ...args], env);
const functionsIn = async (folder: string) =>
  only((await readLog(logsIn(folder)[0]!)).events, 'frame').map((frame) => frame.function);
const python = () => execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' }).trim();

/** A PATH that holds binutils alone. */
function binutilsFolder(): string {
  const folder = newFolder();
  for (const tool of ['addr2line', 'readelf', 'nm']) symlinkSync(findOnPath(tool)!, path.join(folder, tool));
  return folder;
}

async function startWaiting(program: string, args: string[]) {
  const child = spawn(program, [...args, '--', PROGRAM, 'untilInterrupted'], {
    cwd: newFolder(),
    env: MOCK_ENV,
    detached: true,
  });
  await once(child.stdout, 'data');
  return child;
}

afterAll(removeFolders);

describeNeeding(['cuda-headers', 'python'], 'the agent library', () => {
  beforeAll(buildAgentAndMock);

  it('exports only its hooks', () => {
    const names = run('nm', ['-DC', '--defined-only', '--format=just-symbols', LIBRARY]).stdout.trim().split('\n');
    expect(names).toContain('InitializeInjection');
    const ofLibc = run('nm', [
      '-D',
      '--defined-only',
      '--format=just-symbols',
      run('g++', ['-print-file-name=libc.so.6']).stdout.trim(),
    ]);
    const interposed = new Set(ofLibc.stdout.split('\n').map((name) => name.split('@')[0]));
    const isHook = (name) =>
      /^(InitializeInjection|TFE_Execute|memlane_|(c10|at|torch|rmm)::)/.test(name) || interposed.has(name);
    expect(names.filter((name) => !isHook(name))).toEqual([]);
  });

  it('needs nothing but glibc, and as a release no later one than 2.28', () => {
    const dynamic = run('readelf', ['--dynamic', '--version-info', LIBRARY]).stdout;
    for (const [, needed] of dynamic.matchAll(/NEEDED.*\[(.*)\]/g))
      expect(needed).toMatch(/^(lib(c|m|dl|pthread)\.|ld-)/);
    expect(dynamic).not.toMatch(/RPATH|RUNPATH/);
    const newest = Math.max(...[...dynamic.matchAll(/GLIBC_2\.(\d+)/g)].map(([, minor]) => Number(minor)));
    if (buildsRelease()) expect(newest).toBeLessThanOrEqual(28);
  });
});

describeNeeding(['cuda-headers', 'python'], 'memlane-run', () => {
  beforeAll(buildAgentAndMock);

  it("keeps the command's status, arguments and signal handling", () => {
    const { status, stdout } = runUnderAgent([
      'sh',
      '-c',
      'echo "$1"; grep SigBlk /proc/self/status; exit 9',
      '',
      '-o',
    ]);
    expect([status, stdout]).toEqual([9, `-o\nSigBlk:\t${'0'.repeat(16)}\n`]);
  });

  it.each([
    [['--', '/no/such/program'], 127, '/no/such/program: No such file'],
    [[], 2, 'no command'],
    [['--max-size', 'lots', '--', 'true'], 2, "'lots' is not a size"],
    [['--duration', '0', '--', 'true'], 2, 'more than 0'],
    [['--duration', '', '--', 'true'], 2, "'' is not a time"],
    [['-o', '', '--', 'true'], 2, 'the path is empty'],
    [['--confirm', '', '--', 'true'], 2, 'the path is empty'],
    [['--', ''], 2, 'name is empty'],
    [['--racecheck', '--duration', '1', '--', 'true'], 2, 'cannot be paused or limited'],
    [['--resolve'], 2, 'no agent logs'],
  ])('refuses %j in one line', (args, expected, message) => {
    const { status, stderr } = run(RUNNER, ['-o', newFolder(), ...args]);
    expect([status, stderr.split('\n')]).toEqual([expected, [expect.stringContaining(message), '']]);
  });

  it("keeps the command's status and completes its logs when it cannot print", async () => {
    const folder = newFolder();
    const unheard = (...command: string[]) =>
      run('/bin/sh', ['-c', '"$@" 2>/dev/full', '', python(), RUNNER, '-o', folder, '--', ...command], { PATH: '' });
    expect(unheard('/bin/sh', '-c', 'exit 5').status).toBe(5);
    // It has to say that there is no addr2line.
    expect(unheard(PROGRAM, 'race').status).toBe(7);
    expect(readdirSync(folder)).toContain(`${path.basename(logsIn(folder)[0]!)}.symbols`);
  });

  it('takes no limit from a recording around it', () => {
    const inner = newFolder();
    runUnderAgent([RUNNER, '-o', inner, '--', PROGRAM, 'race'], { flags: ['--paused', '--max-size', '1'] });
    expect(memlane('check', inner).status).toBe(1);
  });

  it("runs on the host's own Python, however old the docs allow", async () => {
    const folder = newFolder();
    const [oldest, command] = [process.env.MEMLANE_TEST_OLDEST_PYTHON ?? python(), path.join(folder, 'job.py')];
    const driver = `ctypes.CDLL(${JSON.stringify(path.join(MOCK, 'libcuda.so.1'))})`;
    const lines = ['import ctypes', 'def main():', `    gpu = ${driver}`, '    gpu.mockInitialise()'];
    writeFileSync(command, [...lines, '    gpu.mockAllocate(4096, 4096)', 'main()'].join('\n'));
    const { status } = run(oldest, [RUNNER, '-o', folder, '--keep-last', '1MB', '--', python(), command]);
    const sources = only((await readLog(logsIn(folder)[0]!)).events, 'source');
    expect([status, sources.map(({ file }) => file)]).toEqual([0, expect.arrayContaining([command])]);
  });

  it('forwards a signal, and still completes the log', async () => {
    const folder = newFolder();
    const runner = await startWaiting(RUNNER, ['-o', folder]);
    runner.kill('SIGTERM');
    expect(await once(runner, 'exit')).toEqual([143, null]);
    expect(await functionsIn(folder)).toContain('untilInterrupted()');
  });

  it('leaves a folder that opens if it is killed; other runners let that be, and --resolve completes it', async () => {
    const folder = newFolder();
    const runner = await startWaiting(RUNNER, ['-o', folder]);
    process.kill(-runner.pid!, 'SIGKILL');
    await once(runner, 'exit');
    runUnderAgent(['true'], { folder });
    expect(memlane('check', folder)).toMatchObject({ status: 3, stdout: expect.stringContaining('cut short') });
    expect(await functionsIn(folder)).not.toContain('untilInterrupted()');
    expect(run(RUNNER, ['-o', folder, '--resolve']).status).toBe(0);
    expect(await functionsIn(folder)).toContain('untilInterrupted()');
  });

  it("names no function for a stripped program's frames", async () => {
    const [tools, folder] = [binutilsFolder(), newFolder()];
    const stripped = path.join(tools, 'stripped');
    execFileSync('strip', [PROGRAM, '-o', stripped]);
    run(python(), [RUNNER, '-o', folder, '--', stripped, 'oneAllocation'], { PATH: tools });
    const frames = only((await readLog(logsIn(folder)[0]!)).events, 'frame').filter(({ file }) => file === stripped);
    expect(frames.length).toBeGreaterThan(2);
    for (const frame of frames) expect(frame.function).toMatch(/^0x/);
  });

  it("puts an inline function in its own file, where binutils' addr2line does not", async () => {
    const [tools, folder] = [binutilsFolder(), newFolder()];
    const [unit, plugin, header] = ['unit.cpp', 'plugin.so', 'include/buffer.h'].map((name) => path.join(tools, name));
    mkdirSync(path.dirname(header));
    writeFileSync(header, 'extern "C" int reserves();\ninline int reserve() { return reserves(); }\n');
    writeFileSync(unit, '#include "include/buffer.h"\nextern "C" int run() { return reserve(); }\n');
    execFileSync('g++', ['-gdwarf-5', '-shared', '-fPIC', unit, path.join(MOCK, 'xla_cuda_plugin.so'), '-o', plugin]);
    run(python(), [RUNNER, '-o', folder, '--', PROGRAM, 'plugins'], { PATH: tools, PLUGIN: plugin, ENTRY: 'run' });
    const frames = only((await readLog(logsIn(folder)[0]!)).events, 'frame');
    expect(frames.find((frame) => frame.function === 'reserve()')).toMatchObject({ file: header, line: 2 });
    expect(frames.find((frame) => frame.function === 'run')).toMatchObject({ file: unit, line: 2 });
  });

  it('runs compute-sanitizer in place of the agent, or says that it is missing', () => {
    const [toolkit, folder] = [newFolder(), newFolder()];
    const racecheck = () =>
      run(python(), [RUNNER, '-o', folder, '--racecheck', '--', 'app', 'x'], { PATH: toolkit, CUDA_HOME: toolkit });
    expect(racecheck()).toMatchObject({ status: 2, stderr: expect.stringContaining('compute-sanitizer') });
    mkdirSync(path.join(toolkit, 'bin'));
    writeFileSync(path.join(toolkit, 'bin/compute-sanitizer'), '#!/bin/sh\necho "$MEMLANE_AGENT$*"', { mode: 0o755 });
    expect(racecheck().stdout).toMatch(new RegExp(`^--tool racecheck .*--xml --save ${folder}/\\S+\\.xml app x\n$`));
  });
});

describeNeeding(['cuda-headers', 'python'], 'memlane agent and record', () => {
  beforeAll(buildAgentAndMock);

  it('writes an agent that works from anywhere, and never overwrites a loaded library in place', () => {
    const [target, folder] = [path.join(newFolder(), 'with space/agent'), newFolder()];
    expect(memlane('agent', target).status).toBe(0);
    const library = path.join(target, 'libmemlane.so');
    execFileSync('ln', [library, `${library}.loaded`]);
    memlane('agent', target);
    expect(statSync(library).nlink).toBe(1);
    expect(run(path.join(target, 'memlane-run'), ['-o', folder, '--', PROGRAM, 'oneAllocation']).stderr).toBe('');
    expect(logsIn(folder)).toHaveLength(1);
  });

  it('writes a copy that its owner can replace, even of a read-only install', () => {
    const [source, target] = [newFolder(), path.join(newFolder(), 'agent')];
    mkdirSync(path.join(source, 'python'), { mode: 0o555 });
    for (const name of ['memlane-run', 'libmemlane.so']) writeFileSync(path.join(source, name), '', { mode: 0o444 });
    writeAgent(target, source);
    const ownerWrites = (name: string) => Boolean(statSync(path.join(target, name)).mode & 0o200);
    expect(['python', 'libmemlane.so'].map(ownerWrites)).toEqual([true, true]);
  });

  it("prints findings, keeps only the database, and exits with the command's status", () => {
    const output = path.join(newFolder(), 'run.memlane');
    const { status, stdout } = recordCommand(['-o', output, '--', PROGRAM, 'race']);
    expect([status, stdout]).toEqual([7, expect.stringContaining('error[stream-race]')]);
    expect(readdirSync(path.dirname(output))).toEqual(['run.memlane']);
    expect(memlane('check', output).status).toBe(1);
  });

  it('says that there is no GPU', () => {
    const { status, stderr } = recordCommand(['--', 'true'], { LD_LIBRARY_PATH: MOCK, MOCK_NO_GPU: '1' });
    expect([status, stderr]).toEqual([2, expect.stringContaining('no usable GPU')]);
  });

  it('refuses a bad output before running anything', () => {
    const notes = path.join(newFolder(), 'notes.txt');
    copyFileSync(RUNNER, notes);
    for (const output of [notes, '/no/such/folder/run.memlane']) {
      expect(recordCommand(['-o', output, '--', 'echo', 'ran'])).toMatchObject({ status: 2, stdout: '' });
    }
    expect(readFileSync(notes)).toEqual(readFileSync(RUNNER));
  });

  it.each(['--output', '--rank', '--start-after', '--duration', '--max-size', '--keep-last'])(
    'refuses an empty %s in one line',
    (flag) => {
      const { status, stdout, stderr } = recordCommand([flag, '', '--', 'echo', 'ran']);
      expect([status, stdout, stderr]).toEqual([2, '', expect.stringMatching(/^memlane: .*(''|""|empty).*\n$/)]);
    },
  );

  it('still reports after a signal', async () => {
    const child = await startWaiting(process.execPath, [CLI, 'record']);
    child.kill('SIGTERM');
    const printed = (await child.stdout.toArray()).join('');
    expect(printed).toContain('cut short');
  });

  it.each([
    ['SIGINT', 'itself'],
    ['SIGINT', 'its group'],
    ['SIGTERM', 'its group'],
    ['SIGUSR1', 'its group'],
  ])('gives the command one %s for each that is sent to %s', async (signal, to) => {
    const counts = `import signal as s
s.pthread_sigmask(s.SIG_BLOCK, {s.${signal}, s.SIGUSR2})
print('ready', flush=True)
while s.sigwait({s.${signal}, s.SIGUSR2}) != s.SIGUSR2: print('got', flush=True)`;
    const command = [CLI, 'record', '-o', path.join(newFolder(), 'run.memlane'), '--', python(), '-c', counts];
    const child = spawn(process.execPath, command, { env: MOCK_ENV, detached: true });
    let printed = '';
    child.stdout.on('data', (text) => (printed += text));
    await expect.poll(() => printed, { timeout: 30_000 }).toContain('ready');
    process.kill(to === 'itself' ? child.pid : -child.pid, signal);
    await expect.poll(() => printed, { timeout: 30_000 }).toContain('got');
    // It takes the same way as an echo would, and ends the command.
    await setTimeout(300);
    child.kill('SIGUSR2');
    await once(child, 'close');
    expect(printed.match(/got/g)).toHaveLength(1);
  });

  it('hands on arguments and variables that are not UTF-8', () => {
    const prints = `import os, sys; print([os.fsencode(word) for word in (*sys.argv[1:], os.environ["NAME"])])`;
    const script = `NAME=$'caf\\xe9' exec "$@" $'\\xe9' $'\\xe8' é`;
    const command = [CLI, 'record', '-o', path.join(newFolder(), 'run.memlane'), '--', python(), '-c', prints];
    const { stdout } = run('bash', ['-c', script, 'bash', process.execPath, ...command]);
    expect(stdout).toContain(String.raw`[b'\xe9', b'\xe8', b'\xc3\xa9', b'caf\xe9']`);
  });

  it('can be stopped by the app', async () => {
    const env = { CUDA_HOME: MOCK_ENV.CUDA_HOME };
    const command = [PROGRAM, 'untilInterrupted'];
    const recording = startRecording({ command, env, logDir: newFolder(), onOutput: () => recording.stop() });
    expect(await recording.exited).toBe(130);
    expect(logsIn(recording.logDir)).toHaveLength(1);
  });
});
