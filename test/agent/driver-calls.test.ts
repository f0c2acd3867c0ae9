import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import type { TraceEvent } from '../../analysis/events.ts';
import { memlane } from '../support/cli.ts';
import { framesOf, only } from '../support/events.ts';
import { describeNeeding } from '../support/needs.ts';
import { buildAgentAndMock, extents, named, record, removeFolders, story, withPlugin } from './harness.ts';

const eventsOf = async (scenario: string) => (await record(scenario)).events;
const storyOf = async (scenario: string) => story(await eventsOf(scenario));
const remarks = (events: TraceEvent[]) =>
  only(events, 'work').map(({ accesses }) => accesses.map(({ address, remark }) => `${named(address)} ${remark}`));

afterAll(removeFolders);

describeNeeding(['cuda-headers', 'python'], 'the agent, on a mock driver', () => {
  beforeAll(buildAgentAndMock);

  it('finds accesses in parameters, structs and buffers, and forgets unloaded kernels', async () => {
    const work = only(await eventsOf('accesses'), 'work');
    const found = work.map(({ accesses }) => accesses.map((a) => `${named(a.address)} ${a.mode} ${a.evidence}`));
    expect(work.map(({ name }) => name)).toEqual([
      'void mix<int>(int*, int const*, unsigned long, Options)',
      'f',
      'recycled',
    ]);
    expect(found).toEqual([
      ['A unknown parameter', 'B+8 read parameter', 'C unknown struct-word', 'C+16 unknown struct-word'],
      ['A unknown parameter'],
      ['B unknown parameter'],
    ]);
  });

  it("searches only the slots that a launch of PyTorch's tensor lists uses", async () => {
    const [work] = only(await eventsOf('tensorLists'), 'work');
    expect(work!.accesses.map(({ address }) => named(address))).toEqual(['A', 'B', 'C+8']);
    expect(work!.unusedWords).toBe(2 * 63);
  });

  it('remarks on a dangling pointer where the driver has put something else', async () => {
    expect(remarks(await eventsOf('releasedAddresses'))).toEqual([['A undefined'], ['B remapped']]);
  });

  it('lets no remarked access hide a plain one', async () => {
    expect(remarks(await eventsOf('remarkedDuplicates'))).toEqual([['A undefined'], ['A undefined']]);
  });

  it('numbers launches, and tells those that may start early', async () => {
    const work = only(await eventsOf('dependentLaunches'), 'work');
    expect(work.map(({ launch, startsEarly }) => `${launch} ${startsEarly}`)).toEqual(['1 true', '2 undefined']);
  });

  it('notes a call that it cannot read once for each stack, up to a limit', async () => {
    const events = await eventsOf('unreadCalls');
    const notes = only(events, 'note').map(({ blindSpot, stack }) => [
      blindSpot,
      framesOf(events, stack!)[0]!.function,
    ]);
    const sites = ['void launchUnread<2>()', 'void launchUnread<1>()', 'unreadCalls()'];
    expect(notes).toEqual(sites.map((site) => ['unread-call', expect.stringContaining(site.slice(5))]));
    expect(only((await record('unreadCalls', { env: { MANY_SITES: '1' } })).events, 'note')).toHaveLength(64 + 1);
  });

  it('says what the host waited for, and leaves out pageable memory', async () => {
    const work = only(await eventsOf('hostWaits'), 'work');
    const [none, earlier, all] = ['nothing', 'earlier-work', 'completion'];
    // To the device from pageable and pinned memory, back to each, device to device, and host to host.
    const plain = [earlier, all, all, all, none, all];
    const async = [none, none, all, none, none, all];
    expect(work.map(({ hostWaits }) => hostWaits)).toEqual([...plain, ...async, none, all]);
    expect(work.slice(0, 3).map(extents)).toEqual([['write A 16'], ['write A 16', 'read PINNED 16'], ['read A 16']]);
  });

  it('gives the rows of a pitched copy, however many', async () => {
    const [copy, memset] = only(await eventsOf('stridedCopies'), 'work');
    expect(extents(copy!)).toEqual(['write B+36 40', 'read A 16']);
    expect(copy!.accesses.map(({ rows }) => rows)).toEqual([{ width: 8, pitch: 32 }, undefined]);
    expect(memset!.accesses).toMatchObject([{ size: 99 * 32 + 8, dense: true, rows: { width: 8, pitch: 32 } }]);
  });

  it('gives native frames their lines and source, on first sight and from the cache', async () => {
    const events = await eventsOf('nativeStacks');
    const sites = only(events, 'work').map(({ stack }) => {
      const [, site, caller] = framesOf(events, stack);
      expect([site!.function, caller!.function]).toEqual(['nativeStacks()', 'main']);
      const text = readFileSync(site!.file, 'utf8').split('\n')[site!.line! - 1]!;
      expect(only(events, 'source').flatMap(({ lines }) => lines)).toContain(text);
      return text.split('// ')[1];
    });
    expect(sites).toEqual(Array(6).fill(['first', 'second']).flat());
  });

  it('says where a stream was made', async () => {
    const events = await eventsOf('events');
    const callers = only(events, 'stream').map(({ stack }) =>
      framesOf(events, stack ?? 0).map((each) => each.function),
    );
    expect(callers).toContainEqual(expect.arrayContaining(['newStream(unsigned int)', 'events()']));
  });

  it.each([{}, { MOCK_CUDA_12: '1' }])('tells streams apart by context, thread and lifetime under %o', async (env) => {
    const { events } = await record('streamIdentity', { env: env as Record<string, string> });
    expect(only(events, 'work').map(({ stream }) => stream)).toEqual([1, 1, 2, 2, 3, 4, 5, 6, 7, 8]);
    expect(only(events, 'stream').map(({ flavor, device, context }) => `${flavor} ${device}/${context}`)).toEqual([
      'legacy 0/1',
      'per-thread 0/1',
      'per-thread 0/1',
      'non-blocking 0/1',
      'blocking 0/1',
      'non-blocking 0/1',
      'non-blocking 1/2',
      'legacy 1/3',
    ]);
  });

  it('logs only the event calls that order something', async () => {
    expect(await storyOf('events')).toEqual([
      'event-record #1 stream 2',
      'event-wait #1 stream 1',
      'host-sync event 1',
      'destroy event 1',
      'event-record #2 stream 2',
      'share-event #3',
      'event-wait #3 stream 1',
    ]);
  });

  it('logs the version of CUDA, and how long a wait took', async () => {
    const events = await eventsOf('queueingDuringSync');
    expect(only(events, 'version')).toEqual([{ type: 'version', of: 'CUDA driver API', version: '12.8' }]);
    const wait = only(events, 'host-sync').at(-1)!;
    expect(wait.waitedNs).toBeGreaterThan(0);
    expect(only(await eventsOf('events'), 'host-sync').map(({ waitedNs }) => waitedNs)).toEqual([undefined]);
  });

  it('keeps a synchronisation from covering what another thread queued during it', async () => {
    expect(await storyOf('queueingDuringSync')).toEqual([
      'host-sync stream 1',
      'event-record #1 stream 1',
      'work kernel',
      'host-sync event 1',
      'destroy event 1',
    ]);
  });

  it("orders the host once a host function is reached, before the program's function runs", async () => {
    expect(await storyOf('hostFunction')).toEqual([
      'event-record #1 stream 1',
      'work host-function',
      'acquire A',
      'host-sync event 1',
      'destroy event 1',
      'acquire B',
    ]);
  });

  it('matches waits for values to the writes that satisfy them', async () => {
    expect(only(await eventsOf('streamValues'), 'event-wait').map(({ event }) => event)).toEqual([1, null, 1, null]);
  });

  it('records failed allocations and releases', async () => {
    expect(only(await eventsOf('failures'), 'oom', 'acquire', 'release')).toMatchObject([
      { type: 'oom', size: Number.MAX_SAFE_INTEGER, deviceFreeBytes: 12345, pool: null },
      { type: 'acquire', address: 0xfffffffffffff000n },
      { type: 'release', method: 'free-host', call: 'cuMemFreeHost', error: 'CUDA_ERROR_INVALID_VALUE' },
    ]);
  });

  it("logs a release before another thread's reuse of the address", async () => {
    expect(await storyOf('reuseDuringRelease')).toEqual(['acquire A', 'acquire B', 'release A', 'acquire A+16']);
  });

  it('keeps IPC memory until its last close', async () => {
    expect(await storyOf('ipcOpenedTwice')).toEqual(['acquire A', 'share A', 'share A', 'work kernel', 'release A']);
  });

  it("releases a destroyed context's memory, but not a pool's, and starts a new context", async () => {
    const events = await eventsOf('contextReset');
    expect(story(events).slice(2)).toEqual(['host-sync context 1', 'release A', 'destroy context 1', 'work kernel']);
    expect(only(events, 'stream').map(({ context }) => context)).toEqual([1, 2]);
  });

  it('turns captured calls into nodes, which last as long as the executable', async () => {
    const events = await eventsOf('capture');
    expect(story(events).slice(1, 9)).toEqual([
      'graph-node alloc',
      'graph-node work',
      'work kernel',
      'graph-node free',
      'graph-node record',
      'graph-exec',
      'graph-launch',
      'destroy graph-exec 1',
    ]);
    expect(only(events, 'destroy')).toHaveLength(5);
    expect(only(events, 'graph-exec')[0]!.steps.map(({ node }) => node)).toEqual([1, 2, 3, 4]);
    expect(only(events, 'graph-exec')[0]!.steps.map(({ after }) => after)).toEqual([[], [0], [1], [2]]);
    expect(extents(only(events, 'graph-node')[1]!.action as Work)).toEqual(['unknown B null']);
  });

  it('flattens child graphs and follows changes to an executable', async () => {
    const events = await eventsOf('childGraphAndUpdates');
    const [first, updated] = only(events, 'graph-exec');
    expect(first!.steps).toEqual([
      { node: null, after: [] },
      { node: 1, after: [0] },
      { node: 2, after: [0] },
      { node: null, after: [1, 2] },
      { node: 3, after: [3] },
    ]);
    expect(updated!.steps.at(-1)!.node).toBeNull();
    expect(only(events, 'graph-step').map(({ step, node }) => `${step}:${node}`)).toEqual(['4:4', '4:null', '4:3']);
  });

  it('states what a graph hides, and makes up no wait for its host node', async () => {
    const events = await eventsOf('graphWithBlindSpots');
    const [exec] = only(events, 'graph-exec');
    expect([exec!.runsOnHost, exec!.rebindsAtLaunch, only(events, 'host-sync')]).toEqual([true, undefined, []]);
    expect(exec!.steps.filter(({ startsEarly }) => startsEarly)).toEqual([{ node: 2, after: [0], startsEarly: true }]);
    expect(
      only(events, 'note').map(({ blindSpot, stack }) => [blindSpot, framesOf(events, stack!)[0]!.function]),
    ).toEqual(['graph-contents', 'outside-signal', 'graph-contents'].map((spot) => [spot, 'graphWithBlindSpots()']));
  });

  it('records NVTX ranges by domain, one begun before CUDA too', async () => {
    const ranges = only(await eventsOf('beforeCudaRanges'), 'range');
    expect(ranges.map(({ name }) => name)).toEqual(['outer', 'loose', 'registered']);
    expect(ranges[0]!.start).toBe(0);
  });

  it('records NVTX heaps and regions', async () => {
    const events = await eventsOf('nvtxHeaps');
    expect(story(events).join(', ')).toBe(
      'acquire A, segment-add A, alloc A, free A, alloc A, free A, alloc A, free A, segment-remove A, ' +
        'acquire B, segment-add B, alloc B+64, free B+64, segment-remove B, release B',
    );
    expect(only(events, 'alloc').map(({ size }) => size)).toEqual([16, 32, 8, 64]);
    expect(only(events, 'pool').map(({ name }) => name)).toEqual(['arena', 'NVTX']);
  });

  it("takes XLA's graph nodes as current at each launch", async () => {
    const { events, folder } = await withPlugin('keepsNode');
    expect(only(events, 'graph-launch')).toHaveLength(2);
    expect(only(events, 'graph-exec', 'graph-node')).toMatchObject([{ type: 'graph-node' }, { rebindsAtLaunch: true }]);
    expect(JSON.parse(memlane('check', folder, '--json').stdout).findings).toEqual([]);
  });

  it('names the framework behind an opaque pool, unless its pool is switched off', async () => {
    const owners = async (env = {}) =>
      only((await withPlugin('reserves', env)).events, 'acquire').flatMap(({ opaqueOwner }) => opaqueOwner ?? []);
    expect(await owners()).toEqual(['XLA']);
    expect(await owners({ XLA_PYTHON_CLIENT_ALLOCATOR: 'platform' })).toEqual([]);
  });
});
