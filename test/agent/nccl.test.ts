import { afterAll, beforeAll, expect, it } from 'vitest';
import { framesOf, only } from '../support/events.ts';
import { describeNeeding } from '../support/needs.ts';
import { buildAgentAndMock, extents, removeFolders, story, withPlugin } from './harness.ts';

const workOf = async (entry: string) => only((await withPlugin(entry)).events, 'work');
const unread = (text: string) => ({ blindSpot: 'unread-call', text: expect.stringContaining(text) });

afterAll(removeFolders);

describeNeeding(['cuda-headers', 'python'], 'the agent, on a mock NCCL', () => {
  beforeAll(buildAgentAndMock, 600_000);

  it("takes buffers from a locally loaded NCCL's API, in place of its kernels, and passes its errors on", async () => {
    const { events, status } = await withPlugin('collectives');
    expect(status).toBe(4);
    const perLaunch = ['work collective', 'event-record #1 stream 1'];
    expect(story(events).slice(3)).toEqual([...perLaunch, ...perLaunch]);
    expect(only(events, 'work').map(extents)).toEqual([
      ['read A 8', 'write B 32'],
      ['write A 4', 'read B 12'],
    ]);
  });

  it('sees a call that is made through dlsym', async () => {
    const { events } = await withPlugin('collectivesByName');
    expect(only(events, 'work', 'note')).toMatchObject([{ name: 'ncclSend', accesses: [{ size: 12 }] }]);
  });

  it('lets no probe find what the program would not find alone', async () => {
    expect((await withPlugin('probes')).status).toBe(0);
  });

  it("only reads a rank's own part where that is in place", async () => {
    const gathered = ['read A+8 8', 'write A 8', 'write A+16 16'];
    expect((await workOf('inPlace')).map(extents)).toEqual([gathered, gathered, ['read A 32'], ['read A 8']]);
  });

  it('records a group as one piece of work, between the waits that join its streams', async () => {
    const { events } = await withPlugin('groupOfFour');
    expect(story(events).slice(3)).toEqual([
      'event-record #1 stream 1',
      'event-wait #1 stream 2',
      'work collective',
      'event-record #1 stream 2',
      'event-wait #1 stream 1',
    ]);
    expect(only(events, 'work').map((work) => [work.stream, extents(work)])).toEqual([
      [2, ['read A 4', 'write A 16', 'write C 4']],
    ]);
  });

  it("keeps each of a single rank's collectives on its own stream", async () => {
    expect((await workOf('groupOfOne')).map((work) => [work.stream, extents(work)])).toEqual([
      [1, ['read A 4']],
      [2, ['read B 4', 'write C 4']],
    ]);
  });

  it.each(['launchedAtOnce', 'launchedLater'])('places a non-blocking call at its launch: %s', async (entry) => {
    const { events, status } = await withPlugin(entry);
    expect(status).toBe(0);
    expect(story(events).slice(3)).toEqual(['work collective', 'event-record #1 stream 1']);
    const [work] = only(events, 'work');
    expect(extents(work!)).toEqual(['write B 12']);
    expect(framesOf(events, work!.stack).map((frame) => frame.function)).toContain(entry);
  });

  it('makes a node of a non-blocking call in a capture', async () => {
    const { events } = await withPlugin('launchedLaterInCapture');
    expect(only(events, 'graph-node', 'note')).toMatchObject([
      { action: { name: 'ncclRecv', accesses: [{ size: 12 }] } },
    ]);
  });

  it("takes waits for peers' flags as part of the call, and says that their puts are unseen", async () => {
    const { events } = await withPlugin('flagsAndSignals');
    expect(only(events, 'work').map((work) => [work.name, ...extents(work)])).toEqual([
      ['ncclAllGather', 'read A 8', 'write B 32'],
      ['ncclPutSignal', 'read A 12'],
      ['ncclWaitSignal'],
    ]);
    expect(only(events, 'event-wait', 'note')).toMatchObject([unread('ncclPutSignal')]);
  });

  it('reports a call that it does not know, and passes its arguments on whatever their types', async () => {
    const { events, status } = await withPlugin('unknownCall');
    expect(status).toBe(1 + 2 + 4 + 8);
    expect(only(events, 'note')).toMatchObject([unread('ncclFromTheFuture')]);
  });

  it.each(['seenThenStatic', 'nonBlockingThenStatic'])(
    'says that a second, static NCCL is unseen: %s',
    async (entry) => {
      expect(only((await withPlugin(entry)).events, 'note')).toMatchObject([unread('linked statically')]);
    },
  );
});
