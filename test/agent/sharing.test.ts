import { readdirSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import type { ShareEvent } from '../../analysis/events.ts';
import { listTraceFiles } from '../../collector/list-traces.ts';
import { importTraces } from '../../service/import/import-traces.ts';
import { openTrace } from '../../service/open-trace.ts';
import { followLogs } from '../../service/record/follow-logs.ts';
import { analysedAgain } from '../support/analysed-again.ts';
import { only } from '../support/events.ts';
import { describeNeeding } from '../support/needs.ts';
import { buildAgentAndMock, logsIn, named, newFolder, record, removeFolders, story } from './harness.ts';

const described = ({ direction, address, size, offset }: ShareEvent) =>
  `${direction} ${named(address)} ${size} at ${offset}`;

afterAll(removeFolders);

describeNeeding(['cuda-headers', 'python'], 'memory that processes share', () => {
  beforeAll(buildAgentAndMock);

  async function parentAndChild() {
    const { logs, folder } = await record('beforeCudaShares');
    const [parent, child] = logs.toSorted((a, b) => b.events.length - a.events.length);
    return { parent: parent!, child: child!, folder };
  }

  it('has one key on both sides, and is told as a whole allocation', async () => {
    const { parent, child } = await parentAndChild();
    const [other, exported, imported] = only([...parent.events, ...child.events], 'share');
    expect([exported!, imported!].map(described)).toEqual(['export A 4096 at 0', 'import B 4096 at 0']);
    expect([imported!.key, other!.key === exported!.key]).toEqual([exported!.key, false]);
    expect(exported!.key).toMatch(/^[\da-f]+$/);
    expect(only(parent.events, 'note')[0]).toMatchObject({ blindSpot: 'shared-with-process', stack: other!.stack });
  });

  it('gives the calls of both one order, from when each first shares', async () => {
    const { parent, child, folder } = await parentAndChild();
    const numbered = Object.entries({ parent, child }).flatMap(([who, { events }]) =>
      events.flatMap((event) =>
        'sequence' in event && event.sequence ? [{ at: event.sequence, what: `${who} ${event.type}` }] : [],
      ),
    );
    const turn = (who: string) => ['work', 'event-record', 'event-wait', 'host-sync'].map((type) => `${who} ${type}`);
    expect(numbered.sort((a, b) => a.at - b.at).map(({ what }) => what)).toEqual(
      [
        'parent share',
        'parent share',
        turn('parent'),
        'child share',
        turn('child'),
        turn('parent'),
        turn('child'),
      ].flat(),
    );
    expect(readdirSync(folder)).toContain(`.sequence-${child.info.machine}`);
    expect(parent.info.machine).toBe(child.info.machine);
    expect((await listTraceFiles([folder])).sort()).toEqual(logsIn(folder).sort());
  });

  it.each([
    ['nothing', 1],
    ['sync', 0],
    ['close', 0],
    ['wait', 0],
    ['query', 0],
  ])('is compared across the logs, where a handover by %s leaves %i races', async (HANDOVER, races) => {
    const { folder } = await record('beforeCudaHandsOver', { env: { HANDOVER } });
    const file = path.join(newFolder(), 'run.memlane');
    await importTraces([folder], file, { threads: races + 1 });
    const trace = await openTrace([file]);
    const findings = await trace.source.findings();
    const { unseen } = await trace.source.ledger();
    trace.close();
    const sides = findings.map(({ earlier, later, size }) => [earlier.operation, later.operation, size]);
    expect(sides).toEqual(Array(races).fill(['cuMemcpyDtoDAsync', 'cuMemsetD8Async', 512]));
    expect(unseen.filter(({ kind, open }) => open || kind === 'shared-with-process')).toEqual([]);
  });

  it('is compared when logs are followed, and when they are analysed again', async () => {
    const { folder, logs } = await record('beforeCudaHandsOver', { env: { HANDOVER: 'nothing' } });
    const shared = logs.flatMap(({ events }) => only(events, 'share-event'));
    expect(shared.map(({ sequence }) => sequence! > 0)).toEqual([true, true, true, true]);
    const file = path.join(newFolder(), 'run.memlane');
    const followed = followLogs(folder, file);
    await followed.poll();
    await followed.finish();
    followed.close();
    const trace = await openTrace([file]);
    const again = await analysedAgain(trace);
    const [first, second] = await Promise.all([trace, again].map(({ source }) => source.findings()));
    trace.close();
    expect(first!.map(({ kind, processes }) => [kind, processes.length])).toEqual([['stream-race', 2]]);
    expect(second).toEqual(first);
  });

  it('is followed from a physical handle to each of its mappings', async () => {
    const shares = only((await record('sharedMappings')).events, 'share');
    expect(shares.map(described)).toEqual([
      'export A 4096 at 0',
      'export B 4096 at 4096',
      'import C 4096 at 0',
      'import B 4096 at 0',
    ]);
    expect(shares.map(({ key }) => key)).toEqual([expect.any(String), shares[0]!.key, shares[0]!.key, null]);
  });

  it('is stated when a pause ends', async () => {
    const { events } = await record('sharesDuringPause', { flags: ['--paused'] });
    expect(story(events)).toEqual(['acquire A preexisting', 'share A', 'host-sync context 1']);
  });
});
