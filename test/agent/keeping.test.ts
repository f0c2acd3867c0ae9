// What a recording leaves behind: always a file, and never a secret.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { maskSecrets, SECRET_WORDS, TOKEN_SHAPES } from '../../analysis/secrets.ts';
import { overwriteCommand } from '../../collector/agent-log/overwrite-command.ts';
import { defaultDestination } from '../../service/record/destination.ts';
import { analysedAgain } from '../support/analysed-again.ts';
import { CLI, memlane } from '../support/cli.ts';
import { HARMLESS, SECRET, WITH_SECRETS } from '../support/commands.ts';
import { describeNeeding } from '../support/needs.ts';
import { storedBytes } from '../support/stored-bytes.ts';
import { traceFromFiles } from '../support/traces.ts';
import { buildAgentAndMock, logsIn, MOCK_ENV, newFolder, PROGRAM, readLog } from './harness.ts';
import { removeFolders, runUnderAgent } from './harness.ts';

const recordIn = (cwd: string, ...args: string[]) =>
  spawnSync(process.execPath, [CLI, 'record', ...args], { cwd, encoding: 'utf8', env: MOCK_ENV });

afterAll(removeFolders);

it('gives runs that start in one second a name each, and none that is taken', () => {
  const [folder, now] = [newFolder(), new Date(2030, 0, 2, 3, 4, 5)];
  writeFileSync(path.join(folder, 'run-20300102-030405.memlane'), 'earlier');
  const names = [1, 2].map(() => path.basename(defaultDestination(folder, now).output));
  expect(names).toEqual(['run-20300102-030405-2.memlane', 'run-20300102-030405-3.memlane']);
});

describeNeeding(['cuda-headers', 'python'], 'a recording', () => {
  beforeAll(buildAgentAndMock);

  it('is kept without -o, with no secret in it', () => {
    const folder = newFolder();
    const { status, stdout } = recordIn(folder, '--', 'env', `HF_TOKEN=${SECRET}`, PROGRAM, 'race', '--key', SECRET);
    expect(readdirSync(folder)).toEqual([expect.stringMatching(/^run-\d{8}-\d{6}\.memlane$/)]);
    const name = readdirSync(folder)[0]!;
    expect([status, stdout.trimEnd().split('\n').at(-1)]).toEqual([7, `Wrote ${name}`]);
    expect(storedBytes(path.join(folder, name))).not.toContain(SECRET);
    expect(storedBytes(path.join(folder, name))).toContain(`env HF_TOKEN=*** ${PROGRAM} race --key ***`);
  });

  it('replaces an earlier run under its name, but not one that ran beside it', async () => {
    const folder = newFolder();
    recordIn(folder, '-o', 'a.memlane', '--', PROGRAM, 'oneAllocation');
    // As an import that was killed leaves it.
    mkdirSync(path.join(folder, '.a.memlane.claim'));
    const ranks = ['0', '1', '2'].map((RANK) =>
      spawn(process.execPath, [CLI, 'record', '-o', 'a.memlane', '--', PROGRAM, 'longRun'], {
        cwd: folder,
        env: { ...MOCK_ENV, RANK },
      }),
    );
    await Promise.all(ranks.map(({ stdin, stdout }) => (stdin.write('race\n'), once(stdout, 'data'))));
    await Promise.all(ranks.map((rank) => (rank.stdin.end(), once(rank, 'close'))));
    const names = readdirSync(folder);
    expect(names).toEqual(['a-2.memlane', 'a-3.memlane', 'a.memlane']);
    const { source } = await traceFromFiles(...names.map((name) => path.join(folder, name)));
    expect((await source.overview()).processes.map(({ rank }) => rank)).toEqual([0, 1, 2]);
  });

  it('leaves its logs if the import fails', () => {
    const folder = newFolder();
    const { status, stderr } = recordIn(
      folder,
      '-o',
      'a.memlane',
      '--',
      'sh',
      '-c',
      `${PROGRAM} race; mkdir a.memlane`,
    );
    const logs = /the logs are kept in (.+)\n$/.exec(stderr)![1]!;
    expect([status, memlane('check', path.join(folder, logs)).status]).toEqual([2, 1]);
  });

  it('says where its logs are if the import is interrupted', async () => {
    const [folder, tools] = [newFolder(), newFolder()];
    // The import announces itself by taking over the signals, once the command has ended.
    const interrupt = `let count = 0;
      process.on('newListener', (name) => name === 'SIGINT' && ++count === 2 && setImmediate(() => process.emit(name, name)));`;
    writeFileSync(path.join(tools, 'interrupt.cjs'), interrupt);
    const args = ['--require', path.join(tools, 'interrupt.cjs'), CLI, 'record', '--', PROGRAM, 'race'];
    const child = spawn(process.execPath, args, { cwd: folder, env: MOCK_ENV });
    const [stderr, [status]] = await Promise.all([child.stderr.toArray(), once(child, 'exit')]);
    expect(readdirSync(folder)).toEqual([expect.stringMatching(/-logs$/)]);
    const logs = readdirSync(folder)[0]!;
    expect([status, stderr.join('')]).toEqual([130, `memlane: interrupted; the logs are kept in ${logs}\n`]);
    expect(memlane('check', path.join(folder, logs)).status).toBe(1);
  });

  const listedWords = Object.values(SECRET_WORDS)
    .flat()
    .flatMap((word) => [`${word}=1`, `a-${word}=1`, `${word}-key=1`, `secret-${word}=1`, `key: ${word} 1`]);
  const listedShapes = TOKEN_SHAPES.flatMap(({ run, prefixes }) =>
    prefixes.flatMap((prefix) => [prefix + '.'.padEnd(run, 'x'), prefix + '.'.padEnd(run + 1, 'x')]),
  );

  it.each([
    ['secrets', WITH_SECRETS.flatMap(([command]) => command)],
    ['harmless arguments', HARMLESS.flatMap((line) => line.split(' '))],
    ['the first listed words', listedWords.slice(0, 200)],
    ['the other listed words', listedWords.slice(200)],
    ['the shapes of tokens', listedShapes],
  ])('has a log whose command the agent masked as the importer would: %s', (_, args) => {
    const command = [PROGRAM, 'oneAllocation', ...args];
    const log = readFileSync(logsIn(runUnderAgent(command).folder)[0]!, 'latin1');
    const [start, masked] = [log.indexOf(`${PROGRAM} oneAllocation`), maskSecrets(command)];
    expect(log.slice(start, start + masked.length)).toBe(masked);
    expect(log).not.toContain(SECRET);
  });

  it('keeps a sound log 2, even of one that came with a secret', async () => {
    const bytes = readFileSync(logsIn(runUnderAgent([PROGRAM, 'race']).folder)[0]!);
    const plant = (command: Buffer) => void command.fill(' ').write(`KEY=${SECRET}`);
    const whole = (async function* () {
      yield bytes;
    })();
    const log = path.join(newFolder(), 'logs/a.mlog');
    mkdirSync(path.dirname(log));
    writeFileSync(log, Buffer.concat(await Array.fromAsync(overwriteCommand(whole, 2, plant))));
    expect((await readLog(log)).info.command).toContain(SECRET);
    const trace = await traceFromFiles(log);
    expect(storedBytes(trace.databasePath)).not.toContain(SECRET);
    const again = await analysedAgain(trace);
    expect(await again.source.findings()).toEqual(await trace.source.findings());
  });
});
