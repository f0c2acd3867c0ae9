import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { verdictJson } from '../../cli/check/json.ts';
import { describeSide } from '../../cli/check/wording.ts';
import { check } from '../../service/check/check.ts';
import { importTraces } from '../../service/import/import-traces.ts';
import { type OpenTrace, openTrace } from '../../service/open-trace.ts';
import { RunScenario } from '../analysis/run-scenario.ts';
import { BASE, ELSEWHERE, MAIN, pointer, read, write } from '../analysis/scenario.ts';
import { temporaryFolder, traceFromProcesses } from '../support/traces.ts';

const NOTE = { type: 'note', kind: 'notice', text: 'Memory is shared.', blindSpot: 'shared-with-process' };

function handover({ key = 'segment' as string | null, guestAccess = read(ELSEWHERE) } = {}) {
  const run = new RunScenario();
  const [owner, guest] = run.processes;
  owner.alloc(BASE);
  owner.emit(NOTE);
  owner.exports(key);
  guest.imports(key);
  const lines = [guest.work(MAIN, [guestAccess]), owner.work(MAIN, [write(BASE)])];
  return { logs: run.logs(), lines };
}

async function merged(...traces: OpenTrace[]): Promise<OpenTrace> {
  const file = path.join(temporaryFolder(), 'merged.memlane');
  await importTraces(
    traces.map(({ databasePath }) => databasePath),
    file,
  );
  return openTrace([file]);
}

const sharingEntries = async ({ source }: OpenTrace) =>
  (await source.ledger()).unseen.filter(({ kind }) => kind === 'shared-with-process').map(({ open }) => open);

const sidesOf = async ({ source }: OpenTrace) =>
  (await source.findings()).map(({ earlier, later }) =>
    [earlier, later].map(({ process, site, block }) => [process, site?.line, block?.registration]),
  );

describe('a race between processes', () => {
  const { logs, lines } = handover();
  const SIDES = [
    [
      ['pid 2', lines[0], 'ipc'],
      ['pid 1', lines[1], 'device'],
    ],
  ];

  it('is stored with a process for each side, in place of the entries that said it was not checked', async () => {
    const trace = await traceFromProcesses(logs);
    expect(await sidesOf(trace)).toEqual(SIDES);
    expect(await sharingEntries(trace)).toEqual([]);
    expect(trace.driver.all('SELECT * FROM _note')).toEqual([]);
    expect(trace.driver.all('SELECT * FROM _journal')).toEqual([]);
    expect(trace.driver.all('SELECT earlier_process_id, earlier_line, process_id, later_line FROM findings')).toEqual([
      { earlier_process_id: 1, earlier_line: lines[0], process_id: 0, later_line: lines[1] },
    ]);
  });

  it('names both in the words and the JSON of a verdict', async () => {
    const verdict = await check([(await traceFromProcesses(logs)).databasePath]);
    expect(describeSide(verdict.findings[0].earlier)).toBe(
      'kernel reads the shared memory, on stream 1 of pid 2 (observed)',
    );
    expect(verdictJson(verdict).findings).toMatchObject([
      { processes: ['pid 1', 'pid 2'], earlier: { process: 'pid 2' }, later: { process: 'pid 1' } },
    ]);
  });

  it('is found once logs that were imported apart are merged, and keeps its sides behind other processes', async () => {
    const [owner, guest] = await Promise.all(logs.map((log) => traceFromProcesses([log])));
    expect([await sharingEntries(owner), await sharingEntries(guest)]).toEqual([[false], [true]]);
    const both = await merged(guest, owner);
    expect([await sidesOf(both), await sharingEntries(both)]).toEqual([SIDES, []]);
    expect(await sidesOf(await merged(await traceFromProcesses([{ events: [] }]), both))).toEqual(SIDES);
  });

  it('is an open question with a line of each, where it is unproven', async () => {
    const { logs, lines } = handover({ guestAccess: pointer(ELSEWHERE) });
    const { unseen } = await (await traceFromProcesses(logs)).source.ledger();
    const open = unseen.filter((entry) => entry.open);
    expect(
      open.map(({ kind, processes, sites }) => [kind, processes.sort(), sites.map(({ frame }) => frame.line)]),
    ).toEqual([['unknown-extents', [0, 1], lines]]);
  });

  it.each([
    ['the handle has no key', handover({ key: null }).logs],
    ['the logs are of two machines', logs.map(({ events }, index) => ({ events, info: { machine: `${index}` } }))],
    ['two logs export one key', [...logs, logs[0]]],
  ])('stays unchecked where %s', async (_, logs) => {
    const trace = await traceFromProcesses(logs);
    expect([await sidesOf(trace), await sharingEntries(trace)]).toEqual([[], [true, false]]);
  });
});

it('keeps the rank that a chosen one races with', async () => {
  const [owner, guest] = handover().logs.map((log, index) => ({ ...log, info: { ...log.info, rank: 2 * index + 1 } }));
  const { databasePath } = await traceFromProcesses([
    { info: { rank: 0 }, events: [] },
    owner,
    { info: { rank: 2 }, events: [] },
    guest,
  ]);
  for (const rank of [1, 3]) {
    const trace = await openTrace([databasePath], { ranks: [[rank, rank]] });
    expect((await trace.source.overview()).processes.map(({ name }) => name)).toEqual(['rank 1', 'rank 3']);
    expect(await sidesOf(trace)).toMatchObject([
      [
        ['rank 3', expect.any(Number), 'ipc'],
        ['rank 1', expect.any(Number), 'device'],
      ],
    ]);
    trace.close();
  }
});
