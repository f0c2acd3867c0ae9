// The hooks for XLA's and MXNet's pools, on stand-in classes. wheels/check.ts runs them on the real packages.
import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { AUTOTUNING } from '../../analysis/blame.ts';
import type { TraceEvent } from '../../analysis/events.ts';
import { summarise } from '../../service/summary.ts';
import { buildAgentAndMock, newFolder, record, removeFolders } from '../agent/harness.ts';
import { memlane } from '../support/cli.ts';
import { framesOf, only } from '../support/events.ts';
import { describeNeeding } from '../support/needs.ts';
import { buildOverMock } from './over-mock.ts';

const folder = newFolder();
const [XLA, STRIPPED, MXNET] = ['xla_cuda_plugin.so', 'stripped/xla_cuda_plugin.so', 'libmxnet.so'].map((name) =>
  path.join(folder, name),
);
const run = (PLUGIN: string, ENTRY: string, env = {}) => record('plugins', { env: { PLUGIN, ENTRY, ...env } });
const blocks = (events: TraceEvent[]) =>
  only(events, 'alloc', 'free').map((event) =>
    event.type === 'free' ? 'free' : `${event.requestedSize}/${event.size}`,
  );
/** Less the three allocations that the scenario begins with. */
const acquired = (events: TraceEvent[]) => only(events, 'acquire').slice(3);
const notes = (events: TraceEvent[]) => only(events, 'note').map(({ text }) => text);

afterAll(removeFolders);

describeNeeding(['cuda-headers', 'python'], "pools that are hooked through their allocator's class", () => {
  beforeAll(() => {
    buildAgentAndMock();
    buildOverMock('allocators/xla.cpp', XLA, '-fvisibility=hidden');
    buildOverMock('allocators/mxnet.cpp', MXNET, '-Wl,-Bsymbolic');
    mkdirSync(path.dirname(STRIPPED));
    execFileSync('strip', [XLA, '-o', STRIPPED]);
  });

  it("shows BFC's blocks, in order with the launches", async () => {
    const { events, folder } = await run(XLA, 'reusesAcrossStreams');
    expect(only(events, 'pool')).toMatchObject([{ allocator: 'bfc', name: 'GPU_0_bfc' }]);
    expect(blocks(events)).toEqual(['1000/1024', 'free', '900/1024']);
    const { status, stdout } = memlane('check', folder, '--json');
    expect(status).toBe(1);
    expect(JSON.parse(stdout).findings).toMatchObject([{ kind: 'unsafe-reuse' }]);
    expect(stdout).not.toContain('opaque-pool');
  });

  it('takes what XLA allocates beside its pool for a block', async () => {
    const { events } = await run(XLA, 'allocatesBesidePool');
    expect(acquired(events).map(({ opaqueOwner }) => opaqueOwner)).toEqual(['XLA', undefined]);
    expect(only(events, 'segment-add')).toHaveLength(1);
  });

  it('leaves a region from before the hook opaque', async () => {
    const { events, folder } = await run(XLA, 'allocatesBeforeAnyStream');
    expect(blocks(events)).toEqual(['900/1024']);
    expect(memlane('check', folder).stdout).toContain('XLA holds 1 MiB in an opaque pool');
  });

  it('records only a failure that the caller cannot do without', async () => {
    expect(only((await run(XLA, 'runsOut')).events, 'oom')).toMatchObject([{ device: 0, size: 3 << 20, pool: 1 }]);
  });

  it("leaves the preallocation of the driver's pool out of the peak, and states it", async () => {
    const { events, folder } = await run(XLA, 'preallocates', { XLA_PYTHON_CLIENT_ALLOCATOR: 'cuda_async' });
    expect((await summarise([folder])).devices).toMatchObject([{ allocations: 4, peakAllocatedBytes: 5 * 4096 }]);
    expect(notes(events)).toEqual([expect.stringContaining('XLA preallocated 1 MiB')]);
  });

  it("names what the autotuner does while JAX compiles, and no other thread's work", async () => {
    const { events } = await run(XLA, 'compiles');
    const innermost = only(events, 'alloc').map(({ stack }) => framesOf(events, stack)[0].function);
    expect(innermost.map((name) => name === AUTOTUNING)).toEqual([true, false]);
    expect(only(events, 'work')).toMatchObject([{ operator: AUTOTUNING }]);
  });

  it('says so when it cannot find the class, and leaves the pool opaque', async () => {
    const { events, folder } = await run(STRIPPED, 'reusesAcrossStreams');
    expect(blocks(events)).toEqual([]);
    expect(notes(events)).toEqual([expect.stringMatching(/JAX was not recognised/)]);
    expect(memlane('check', folder).status).toBe(3);
  });

  it("shows MXNet's blocks, and lets its exceptions through", async () => {
    const { events, status } = await run(MXNET, 'reuses', { RELEASE: '10901' });
    expect(status).toBe(0);
    expect(blocks(events)).toEqual(['1000/4096', 'free', '900/4096', 'free']);
    expect(only(events, 'segment-add')).toHaveLength(1);
    expect(acquired(events).map(({ opaqueOwner }) => opaqueOwner)).toEqual(['MXNet', undefined]);
  });

  it.each(['20000', '30000'])('leaves an MXNet alone whose classes are not those of release %s', async (RELEASE) => {
    const { events, status } = await run(MXNET, 'reuses', { RELEASE });
    expect([status, blocks(events)]).toEqual([0, []]);
    expect(notes(events)).toEqual([expect.stringMatching(/MXNet was not recognised/)]);
  });
});
