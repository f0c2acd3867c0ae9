import { afterAll, beforeAll, expect, it } from 'vitest';
import { describeNeeding } from '../support/needs.ts';
import { buildAgentAndMock, record, removeFolders } from './harness.ts';

describeNeeding(['cuda-headers', 'python'], 'the list of hooks', () => {
  beforeAll(buildAgentAndMock, 600_000);
  afterAll(removeFolders);

  it.each([[[]], [['--deep']]])('reports each call that is neither followed nor irrelevant, with %j', async (flags) => {
    const { events } = await record('unknownCalls', { flags });
    const unread = events.flatMap((event) => (event.type === 'note' && event.stack ? [event] : []));
    expect(unread.map(({ blindSpot, text }) => [blindSpot, text])).toEqual(
      ['cuGraphicsMapResources', 'cuMemTeleportAsync', 'cuMemFreeAsync'].map((name) => [
        'unread-call',
        `What ${name} accesses or orders was not checked.`,
      ]),
    );
  });
});
