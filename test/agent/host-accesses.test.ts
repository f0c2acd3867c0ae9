// Under --deep, the agent sees the host's accesses to memory in flight, and the program behaves as it does bare.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Analyser } from '../../analysis/analyser.ts';
import { Catalog } from '../../analysis/catalog.ts';
import type { TraceEvent } from '../../analysis/events.ts';
import { describeNeeding } from '../support/needs.ts';
import {
  buildAgentAndMock,
  type Log,
  logsIn,
  MOCK,
  PINNED,
  PROGRAM,
  readLog,
  record,
  removeFolders,
  type RunOptions,
  runUnderAgent,
} from './harness.ts';

const X86 = { what: 'x86-64', met: () => process.arch === 'x64' };

const accessesIn = (events: TraceEvent[]): string[] =>
  events.flatMap((event) =>
    event.type === 'host-access' ? `${event.name ?? 'host'} ${event.mode} ${event.address - PINNED}` : [],
  );

const gapsIn = (events: TraceEvent[]): string[] =>
  events.flatMap((event) =>
    event.type === 'host-unwatched' ? `${event.gap} ${event.address - PINNED} ${event.size}` : [],
  );

function analyse({ info, events }: Log) {
  const catalog = new Catalog();
  const ignore = () => {};
  const declare = (event) => catalog.declare(event);
  const analyser = new Analyser(info, { declare, block: ignore, segment: ignore, operation: ignore, levels: ignore });
  for (const event of events) analyser.push(event);
  const races = analyser.finish().findings.filter(({ kind }) => kind === 'host-race');
  const textAt = (stack: number) => catalog.sourceLine(catalog.site(stack)!.file, catalog.site(stack)!.line!);
  return { races, textAt, catalog };
}

async function watch(scenario: string, { flags = [], ...options }: RunOptions = {}) {
  const bare = spawnSync(PROGRAM, [scenario], { encoding: 'utf8' });
  const run = await record(scenario, { flags: ['--deep', ...flags], ...options });
  const ending = ({ status, signal }) => (signal === 'SIGSEGV' ? 139 : status);
  expect([ending(run), run.stdout], run.stderr).toEqual([ending(bare), bare.stdout]);
  return { ...run, status: ending(run), accesses: accessesIn(run.events), gaps: gapsIn(run.events) };
}

const runScript = (python: string, script: string, flags: string[], ...rest: string[]) =>
  runUnderAgent([python, path.join(import.meta.dirname, 'mock', script), ...rest], {
    flags,
    env: { MOCK_DRIVER: path.join(MOCK, 'libcuda.so.1') },
  });

const HAS_TORCH = 'import importlib.util as u, sys; sys.exit(not (u.find_spec("torch") and u.find_spec("numpy")))';
const withTorch = (process.env.MEMLANE_TEST_PYTHONS?.split(path.delimiter) ?? ['python3']).find(
  (python) => spawnSync(python, ['-c', HAS_TORCH]).status === 0,
);

describeNeeding(['cuda-headers', 'python', X86], "the host's accesses", () => {
  beforeAll(buildAgentAndMock, 600_000);
  afterAll(removeFolders);

  it('are reported at their lines', async () => {
    const { accesses, gaps, logs } = await watch('hostRaces');
    expect([accesses, gaps]).toEqual([['host read 100', 'host write 4096'], []]);
    const { races, textAt } = analyse(logs[0]!);
    expect(races.map(({ later }) => textAt(later.stack)?.split('// ')[1])).toEqual(['reads early', 'refills early']);
  });

  it('are not watched without --deep', async () => {
    const { status, events } = await record('hostRaces');
    expect([status, accessesIn(events), gapsIn(events)]).toEqual([0, [], []]);
  });

  it.each([
    ['hostWaits', []],
    ['hostWaitsTooLittle', ['host write 8']],
    ['hostUsesNeighbour', ['host read 600']],
    ['graphUploads', ['host write 2']],
    ['blockedSystemCall', ['host read 600']],
    ['forksInFlight', ['host write 40']],
  ])('are all seen in %s', async (scenario, expected) => {
    expect(await watch(scenario)).toMatchObject({ status: 0, accesses: expected, gaps: [] });
  });

  it.each([
    ['hostPollsNeighbour', ['host read 600'], ['lapse 0 4096']],
    ['driverReadsSource', ['host read 32'], ['lapse 0 4096']],
    ['registeredMemory', ['host read 4100'], ['memory 16 4080', 'memory 8192 16', 'memory 16384 4096']],
  ])('are seen in %s, with what may have been missed', async (scenario, accesses, gaps) => {
    expect(await watch(scenario)).toMatchObject({ status: 0, accesses, gaps });
  });

  it('include system calls, none of which fails', async () => {
    const fills = ['read', 'pread', 'readv', 'preadv', 'recv', 'recvmsg', 'fread', 'syscall', 'pread'];
    const sends = ['write', 'pwrite', 'writev', 'send', 'sendmsg', 'fwrite'];
    const { status, accesses } = await watch('systemCalls');
    const expected = [...fills.map((name) => `${name} write 0`), ...sends.map((name) => `${name} read 0`)];
    expect([status, accesses.sort()]).toEqual([0, expected.sort()]);
  });

  it.each([
    ['handlerBefore', 'write'],
    ['handlerAfter', 'write'],
    ['handlerJumps', 'write'],
    ['blockedSignals', 'read'],
  ])("leave the program's signals alone in %s", async (scenario, mode) => {
    expect(await watch(scenario)).toMatchObject({ status: 0, accesses: [`host ${mode} 40`] });
  });

  it.each([
    ['crashesInFlight', 139],
    ['crashesInHandler', 139],
    ['overflowsStack', 42],
  ])('let %s end as it does bare', async (scenario, status) => {
    expect(await watch(scenario)).toMatchObject({ status });
  });

  it('raise nothing for threads that share a page', async () => {
    expect(await watch('threadsSharePage')).toMatchObject({ status: 0, accesses: [] });
  });

  it('are no longer watched once recording has ended', async () => {
    expect(await watch('outlivesRecording', { flags: ['--duration', '200ms'] })).toMatchObject({ status: 0 });
  });

  it('are said to be unwatched when that is switched off', async () => {
    const { accesses, gaps } = await watch('hostWaitsTooLittle', { env: { MEMLANE_WATCH_HOST: '0' } });
    expect([accesses, gaps]).toEqual([[], ['process 0 65536']]);
  });

  const python = (action: string) => runScript('python3', 'in_flight.py', ['--deep'], action);

  it("have Python's stack", async () => {
    const { stdout, folder } = python('read');
    const { races, textAt, catalog } = analyse(await readLog(logsIn(folder)[0]!));
    const { stack, known } = races[0]!.later;
    expect([stdout, races.length, known]).toEqual(['0\n', 1, 'observed']);
    expect(textAt(stack)).toContain('# reads early');
    expect(catalog.frames(stack).map((frame) => frame.function)).toEqual(['total', '<module>']);
  });

  it('leave faulthandler to report a real crash', () => {
    const { status, signal, stderr } = python('crash');
    expect(signal ?? status).toBeOneOf(['SIGSEGV', 139]);
    expect(stderr).toMatch(/Fatal Python error: Segmentation fault[^]*in string_at/);
  });

  describeNeeding([{ what: 'PyTorch', met: () => withTorch !== undefined }], 'through PyTorch', () => {
    it.each([
      [[], ['refills declared', 'sums declared']],
      [['--deep'], ['refills declared', 'sums declared', 'lists observed']],
    ])('are reported once each under %j', { timeout: 300_000 }, async (flags, expected) => {
      const { stdout, stderr, folder } = runScript(withTorch!, 'torch_in_flight.py', flags);
      expect(stdout, stderr).toBe('1000 2\n');
      const { races, textAt } = analyse(await readLog(logsIn(folder)[0]!));
      expect(races.map(({ later }) => `${textAt(later.stack)?.split('# ')[1]} ${later.known}`)).toEqual(expected);
    });
  });
});
