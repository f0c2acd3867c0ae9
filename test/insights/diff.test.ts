import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { diffProfiles } from '../../analysis/explain/diff.ts';
import { findingIdentity } from '../../analysis/explain/identity.ts';
import type { Profile, ProfiledFinding } from '../../analysis/explain/profile.ts';
import { formatDiff } from '../../cli/commands/diff.ts';
import { diff } from '../../service/diff.ts';
import { fileOf } from '../formats/support.ts';
import { FIXTURES, traceFromEvents } from '../support/traces.ts';
import { insightsOf, MiB, Program } from './program.ts';

const snapshot = (name: string) => path.join(FIXTURES, `traces/pytorch/${name}.pickle`);
const peakOf = async (name: string) => (await insightsOf(snapshot(name))).profile({ at: 'peak' });

/** The same run from another folder, with its lines moved. */
function edited(profile: Profile, move: (line: number) => number): Profile {
  const sites = profile.sites.map((one) => ({
    ...one,
    site: one.site && {
      ...one.site,
      file: one.site.file.replace('/home/dev', '/mnt/other'),
      line: move(one.site.line!),
    },
  }));
  return { ...profile, sites };
}

async function profileOf(...allocations: [mebibytes: number, frame: string][]): Promise<Profile> {
  const program = new Program();
  for (const [size, frame] of allocations) program.alloc(size * MiB, frame);
  return (await program.insights()).profile({ at: 'peak' });
}

describe('call sites', () => {
  it('puts the leaking line first', async () => {
    const result = await diff(snapshot('plain'), snapshot('leak'));
    expect(result.sites).toMatchObject([{ name: 'train.py:57', status: 'new', deltaBytes: 192 * MiB }]);
    expect(formatDiff(result)).toMatch(/\+192 MiB +- +192 MiB +train.py:57 in step +new/);
  });

  it.each([
    ['by one, onto each other', (line: number) => line + 1],
    ['unevenly', (line: number) => 3 * line + (line > 54 ? 20 : 0)],
  ])('sees through lines that moved %s', async (_, move) => {
    const { sites } = diffProfiles(edited(await peakOf('plain'), move), await peakOf('leak'));
    expect(sites).toMatchObject([{ name: 'train.py:57', status: 'new' }]);
    const llama = await peakOf('llama');
    expect(diffProfiles(llama, edited(llama, move)).sites).toEqual([]);
  });

  it('follows lines whose sizes changed as they moved', async () => {
    const before = await profileOf([2, '/a/t.py:10'], [4, '/a/t.py:11'], [6, '/a/t.py:15']);
    const after = await profileOf([20, '/b/t.py:14'], [40, '/b/t.py:15'], [60, '/b/t.py:19'], [1, '/b/t.py:3']);
    expect(diffProfiles(before, after).sites.map((site) => [site.before?.name, site.name])).toEqual([
      ['t.py:15', 't.py:19'],
      ['t.py:11', 't.py:15'],
      ['t.py:10', 't.py:14'],
      [undefined, 't.py:3'],
    ]);
  });

  it('keeps apart files of one name', async () => {
    const before = await profileOf([2, '/a/encoder/model.py:1'], [4, '/a/decoder/model.py:1']);
    const after = await profileOf([4, '/b/encoder/model.py:1'], [2, '/b/decoder/model.py:1']);
    expect(diffProfiles(before, after).sites.map((site) => site.deltaBytes / MiB)).toEqual([2, -2]);
  });

  it('compares two steps of one run', async () => {
    const { sites } = await diff(snapshot('leak'), undefined, { from: 'step:1', to: 'step:4' });
    expect(sites[0]).toMatchObject({ name: 'train.py:57', status: 'changed', deltaBytes: 192 * MiB });
  });

  it.each([
    ['step:9', /leak.pickle: there is no step 9/],
    ['999s', /it ends at/],
    ['soon', /not a moment/],
  ])('refuses the moment %s', async (to, problem) => {
    await expect(diff(snapshot('leak'), undefined, { to })).rejects.toThrow(problem);
  });
});

it('compares pinned host memory apart from the GPU', async () => {
  const recording = (name: string) => path.join(FIXTURES, 'recordings', name);
  const result = await diff(recording('train.plain'), recording('train.pinned'));
  expect(result.pinned).toMatchObject({ deltaBytes: 60 * MiB, sites: [{ name: 'train.py:85', status: 'new' }] });
  expect(result.sites.map(({ name }) => name)).not.toContain('train.py:85');
  expect(formatDiff(result)).toContain('60 MiB more is pinned');
  expect((await diff(snapshot('plain'), snapshot('leak'))).pinned).toBeNull();
});

it('counts at every moment what a profiler gives only as a total', async () => {
  const event = (ts: number, Addr: number, Bytes: number, total: number) => {
    const args = { 'Device Type': 1, 'Device Id': 0, Addr, Bytes, 'Total Allocated': total, 'Total Reserved': 8192 };
    return { ph: 'i', name: '[memory]', pid: 1, tid: 1, ts, args };
  };
  const traceEvents = [event(10, 0x1000, 512, 4608), event(20, 0x2000, 1024, 5632), event(30, 0x1000, -512, 5120)];
  const trace = fileOf(JSON.stringify({ schemaVersion: 1, traceEvents }));
  expect(await diff(trace, undefined)).toMatchObject({
    before: { bytes: 4096, unattributedBytes: 4096 },
    after: { bytes: 5120, unattributedBytes: 4096 },
    sites: [{ deltaBytes: 1024 }],
  });
  expect((await diff(trace, undefined, { to: 'peak' })).deltaBytes).toBe(1536);
});

describe('findings', () => {
  const finding = (file: string, line: number, source: string) => {
    const side = { operation: `kernel_${line}`, site: { file, line, function: 'step', source } };
    const identity = findingIdentity({ kind: 'unsafe-reuse', earlier: side, later: side });
    return {
      id: line,
      identity,
      otherIdentities: [],
      foundBy: 'recording',
      kind: 'unsafe-reuse',
      severity: 'error',
      message: source,
      site: null,
    } satisfies ProfiledFinding;
  };
  const run = async (findings: Profile['findings'], hazardsChecked = true): Promise<Profile> => ({
    ...(await profileOf()),
    findings,
    hazardsChecked,
    checkedBy: hazardsChecked ? ['recording'] : [],
  });

  it('are new or resolved by their code, not their place', async () => {
    const before = await run([finding('/a/t.py', 1, 'x = y * 2'), finding('/a/t.py', 2, 'del x')]);
    const after = await run([finding('C:\\b\\t.py', 7, '  x = y*2  # doubled'), finding('/b/t.py', 9, 'x = y * 2')]);
    expect(diffProfiles(before, after)).toMatchObject({
      newFindings: [{ id: 9 }],
      resolvedFindings: [{ id: 2 }],
      keptFindings: 1,
    });
  });

  it('are not resolved by a run that could not show them', async () => {
    const result = diffProfiles(await run([finding('t.py', 1, 'del x')]), await run([], false));
    expect(result.resolvedFindings).toEqual([]);
    expect(result.notes.join()).toContain('not checked');
  });

  const OVERRUN = 'workspace_overrun_into_neighbour';
  const [RACECHECK, CLEAN] = ['racecheck', 'racecheck-clean'].map((name) => `traces/sanitizer/${name}.xml`);

  it.each([
    [`deep/${OVERRUN}.bad`, `deep/${OVERRUN}.good`, 1],
    [`deep/${OVERRUN}.bad`, `recordings/${OVERRUN}.bad`, 0],
    [RACECHECK, CLEAN, 1],
    [RACECHECK, 'recordings/torch_missing_wait.good', 0],
    ['recordings/torch_missing_wait.bad', CLEAN, 0],
    ['recordings/torch_missing_wait.bad', 'traces/sanitizer/memcheck-api-error.xml', 0],
  ])('of %s are resolved by %s only if it was checked in the same way', async (before, after, resolved) => {
    const { resolvedFindings, notes } = await diff(path.join(FIXTURES, before), path.join(FIXTURES, after));
    expect(resolvedFindings).toHaveLength(resolved);
    expect(notes.join().includes('not checked in the same way')).toBe(resolved === 0);
  });

  it('are not resolved by a recording that never started, or in which the pool is opaque', async () => {
    const racy = path.join(FIXTURES, 'pools/rmm_pool_reuse.bad');
    const paused = await traceFromEvents([], { startsMidRun: true });
    for (const after of [paused.databasePath, path.join(FIXTURES, 'pools/rmm_resources.26.4.0')]) {
      expect(await diff(racy, after)).toMatchObject({
        resolvedFindings: [],
        notes: [expect.stringContaining('does not show a whole run')],
      });
    }
    expect((await diff(racy, path.join(FIXTURES, 'pools/rmm_pool_reuse.good'))).resolvedFindings).toHaveLength(1);
  });

  it('are neither new nor resolved where one run joins what the other has apart', async () => {
    const apart = [finding('t.py', 1, 'a = x'), finding('t.py', 2, 'b = x'), finding('t.py', 3, 'c = y')];
    const joined = [{ ...apart[0], otherIdentities: [apart[1].identity] }];
    expect(diffProfiles(await run(apart), await run(joined)).resolvedFindings).toEqual([apart[2]]);
    expect(diffProfiles(await run(joined), await run(apart)).newFindings).toEqual([apart[2]]);
  });
});
