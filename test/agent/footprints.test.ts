import { afterAll, beforeAll, expect, it } from 'vitest';
import { describeNeeding } from '../support/needs.ts';
import { A, buildAgentAndMock, record, removeFolders } from './harness.ts';

async function deep(scenario: string, env = {}) {
  const { events, ...run } = await record(scenario, { flags: ['--deep'], env });
  const launches = events.filter(({ type }) => type === 'work' || type === 'graph-launch');
  const footprintOf = ({ launch }) => events.find((event) => event.type === 'footprint' && event.launch === launch);
  return { ...run, launches, footprints: launches.map((launch) => footprintOf(launch)?.kernels) };
}

describeNeeding(['cuda-headers', 'python'], 'kernels under --deep', () => {
  beforeAll(buildAgentAndMock, 900_000);
  afterAll(removeFolders);

  it("are watched, but for PyTorch's own that follow no index", async () => {
    const { launches, footprints, logs } = await deep('watchedKernels');
    expect(logs[0].info.deep).toBe(true);
    expect(launches.map(({ watched }) => watched)).toEqual([true, undefined, true]);
    const runs = [
      { address: A + 512n, size: 8, mode: 'read', sparse: true },
      { address: A, size: 128, mode: 'write', sparse: false },
      { address: A, size: 4, mode: 'atomic', sparse: false },
    ];
    expect(footprints).toMatchObject([[{ step: 0, complete: true, runs }], undefined, [{ complete: false }]]);
  });

  it('take bounded room in the log, and keep far runs apart', async () => {
    const [[{ runs }]] = (await deep('scatteredFootprint')).footprints;
    expect(runs.length).toBeLessThanOrEqual(1024);
    expect([runs[0], runs.at(-1).sparse]).toEqual([{ address: A, size: 8, mode: 'write', sparse: false }, true]);
  });

  it("are told apart in a destroyed graph's replay if they form a chain, and otherwise left unwatched", async () => {
    const [chain] = (await deep('watchedChain')).footprints;
    const offsets = Object.fromEntries(chain.map(({ step, runs }) => [step, runs.map(({ address }) => address - A)]));
    expect(offsets).toEqual({ 0: [0n], 1: [100n], 2: [200n] });
    expect((await deep('watchedBranches')).footprints).toEqual([[]]);
  });

  it.each([
    [{ MEMLANE_SANITIZER: '/none' }, 'pip install nvidia-cuda-sanitizer-api'],
    [{ MOCK_UNPATCHABLE: '1' }, 'cannot patch them here'],
  ])('are recorded unwatched, with one line that says why: %o', async (env, why) => {
    const { status, stderr, launches } = await deep('watchedKernels', env);
    expect([status, launches.map(({ watched }) => watched)]).toEqual([0, [undefined, undefined, undefined]]);
    expect(stderr.split('\n').filter((line) => line.includes('kernels are not watched'))).toEqual([
      expect.stringContaining(why),
    ]);
  });
});
