import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { PACKAGE_ROOT } from '../../service/paths.ts';
import { CUDA_HOME, describeNeeding } from '../support/needs.ts';
import { buildAgentAndMock, logsIn, readLog, removeFolders, runUnderAgent, story } from './harness.ts';

const BUILT = path.join(PACKAGE_ROOT, 'build/agent-interposed');

/** Without CUPTI, whatever is recorded came through the interposer. */
async function record(program: string, steps = '', env = {}) {
  const command = [path.join(BUILT, program), ...steps.split(' ').filter(Boolean)];
  const run = runUnderAgent(command, { env: { MEMLANE_CUPTI: '/nowhere', ...env } });
  expect(run.status).toBe(0);
  const logs = await Promise.all(logsIn(run.folder).map(readLog));
  const events = logs.flatMap((log) => log.events);
  const memory = story(events).filter((words) => /^(acquire|release|destroy)/.test(words));
  return { ...run, events, memory };
}

describeNeeding(['cuda-headers', 'python'], 'the interposer', () => {
  beforeAll(() => {
    buildAgentAndMock();
    execFileSync('make', [
      '-s',
      '-C',
      path.join(import.meta.dirname, 'interposed'),
      `OUT=${BUILT}`,
      `CUDA_HOME=${CUDA_HOME}`,
    ]);
  }, 600_000);
  afterAll(removeFolders);

  it.each([
    ['a linked program', 'linked', ''],
    ['dlsym', 'loader', 'init allocate'],
    ['cuGetProcAddress', 'loader', 'initByAddress allocateByAddress'],
    ['a library that is bound lazily', 'loader', 'loadLazy init runLibrary'],
    ['a library that was bound before', 'loader', 'loadEager init runLibrary'],
    ['a library that is loaded later', 'loader', 'init loadBound runLibrary'],
    ['a library that prefers its own symbols', 'loader', 'init loadDeep runLibrary'],
  ])('sees a call from %s', async (_, program, steps) => {
    expect((await record(program, steps)).memory).toEqual(['acquire A']);
  });

  it.each([
    ['a library initialised the driver behind its back', 'loadEager runLibrary', {}],
    ['a library may already hold addresses', 'loadBound init', {}],
    ['it is switched off', 'init', { MEMLANE_INTERPOSE: '0' }],
  ])('leaves the recording to CUPTI when %s', async (_, steps, env) => {
    expect((await record('loader', steps, env)).stderr).toContain('CUPTI was not found');
  });

  it("records beside another tool, which keeps the driver's and NVTX's injection", async () => {
    const env = { CUDA_INJECTION64_PATH: '/tool.so', NVTX_INJECTION64_PATH: '/tool.so' };
    const { memory, events } = await record('loader', 'init allocate', env);
    expect(memory).toEqual(['acquire A']);
    expect(events).toContainEqual(expect.objectContaining({ text: expect.stringContaining("receives NVTX's calls") }));
    expect(runUnderAgent(['printenv', ...Object.keys(env)], { env }).stdout).toBe('/tool.so\n/tool.so\n');
  });

  it('passes on every argument of a call that it does not know, and says that it was not read', async () => {
    const { stdout, events } = await record('loader', 'init allocate callUnknown');
    expect(stdout).toBe('1 2.5 3 4 5 6 7 8 handle\n');
    expect(events).toContainEqual(expect.objectContaining({ text: expect.stringContaining('cuFromTheFuture') }));
  });

  it('changes nothing that a program can learn from dlsym', async () => {
    expect((await record('loader', 'probe')).stdout).toBe('1 0 1 1 0\n');
  });

  it('ends a primary context at its last release', async () => {
    const { memory } = await record('loader', 'init retain retain allocate release allocate release');
    expect(memory).toEqual(['acquire A', 'acquire B', 'release A', 'release B', 'destroy context 1']);
  });

  it('notices a reset that no call showed', async () => {
    const { memory } = await record('loader', 'init allocate resetPrivately allocate');
    expect(memory).toEqual(['acquire A', 'release A', 'destroy context 1', 'acquire B']);
  });
});
