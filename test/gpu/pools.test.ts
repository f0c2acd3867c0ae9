// Replays recordings of the programs in frameworks/, which ran on the real CubeCL, RMM and nvFuser.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { verdictJson } from '../../cli/check/json.ts';
import { nvfuserWords } from '../../collector/formats/sanitizer/nvfuser.ts';
import { check } from '../../service/check/check.ts';
import { summarise } from '../../service/summary.ts';
import { FIXTURES } from '../support/traces.ts';
import { faultsOfCorrectRun, markedLine, observed, stem } from './expectations.ts';

const kept = (name: string) => path.join(FIXTURES, 'pools', name);
const source = (file: string) => path.join(import.meta.dirname, 'frameworks', file);
const outputOf = (name: string) => readFileSync(path.join(kept(name), 'output.txt'), 'utf8');
const printed = (name: string, label: string) => Number(new RegExp(`${label}: (\\d+)`).exec(outputOf(name))![1]);
const gpuOf = async (name: string) => (await summarise([kept(name)])).devices[0];

async function replay(name: string) {
  const verdict = await check([kept(name)]);
  return { ...verdictJson(verdict), exitCode: verdict.exitCode };
}

describe.each([
  ['cubecl/src/bin/cubecl_slice_reused.rs', 'unsafe-reuse', /client\.sync\(\).*before the last handle is dropped/],
  ['cubecl/src/bin/cubecl_cleanup_in_flight.rs', 'free-in-flight', /client\.sync\(\).*before `memory_cleanup`/],
  ['rmm/rmm_pool_reuse.cu', 'unsafe-reuse', /cudaStreamSynchronize\(side\).*RMM's pool.*reuse\.cu:18, which frees/],
  ['rmm/rmm_cupy_reuse.py', 'unsafe-reuse', /owner\.wait_event\(side\.record\(\)\).*reuse\.py:26, which frees/],
])('%s', (file, kind, fix) => {
  it(`corrupts its result, and gives one ${kind} at the marked lines`, async () => {
    const at = (mark: 'EARLIER' | 'LATER') => ({
      site: { file: expect.stringContaining(path.basename(file)), line: markedLine(source(file), mark) },
    });
    expect(observed(outputOf(`${stem(file)}.bad`))).toBe('corrupted');
    expect((await replay(`${stem(file)}.bad`)).findings).toMatchObject([
      { kind, severity: 'error', earlier: at('EARLIER'), later: at('LATER'), fix: expect.stringMatching(fix) },
    ]);
  });

  it('has a good twin that passes', async () => {
    const name = `${stem(file)}.good`;
    expect([observed(outputOf(name)), (await replay(name)).exitCode]).toEqual(['intact', 0]);
  });
});

it("passes CubeCL's correct threads, with CubeCL's own peak", async () => {
  expect((await replay('cubecl_workers')).exitCode).toBe(0);
  expect((await gpuOf('cubecl_workers')).peakRequestedBytes).toBe(printed('cubecl_workers', 'in use'));
});

it("finds the clean-up in CubeCL's pages alone, and says that slices were not checked", async () => {
  expect((await replay('cubecl_pages_only.bad')).findings).toMatchObject([
    { kind: 'free-in-flight', fix: expect.stringContaining('After the launch of `copy`') },
  ]);
  const { findings, unseen, exitCode } = await replay('cubecl_pages_only.good');
  expect([findings, exitCode, unseen[0].kind]).toEqual([[], 3, 'opaque-pool']);
});

describe('nvFuser', () => {
  const line = markedLine(source('nvfuser/nvfuser_shared_bias.py'), 'LATER');

  it.each([
    ['bad', 'fusion 0'],
    ['hazards', `the fusion that nvfuser_shared_bias.py:${line} runs`],
  ])('ties the race of the %s run to %s', async (run, fusion) => {
    expect((await replay(`nvfuser_shared_bias.${run}`)).findings).toMatchObject([
      {
        kind: 'shared-memory-race',
        message: expect.stringContaining(`nvFuser made for ${fusion}, from its manual schedule`),
        fix: expect.stringContaining('LoadStoreOpType.set'),
      },
    ]);
  });

  it('has a good twin, with that fix, that passes', async () => {
    const name = 'nvfuser_shared_bias.good';
    expect([observed(outputOf(name)), (await replay(name)).exitCode]).toEqual(['intact', 0]);
  });

  it("names an automatic kernel's segment and scheduler", () => {
    const kernel = { function: 'nvf::nvfuser_inner_outer_persistent_f3_c1_r0_g2(int)', file: '', line: null };
    expect(nvfuserWords([{ ...kernel, language: 'device' }], [])?.message).toContain(
      'segment 2 of fusion 3, with its inner_outer_persistent scheduler',
    );
  });
});

describe('RMM', () => {
  it.each(['plain', 'pool', 'managed', 'nested', 'binning', 'arena', '26.8.0', '26.6.0-binning'])(
    "passes on %s, with RMM's own counts",
    async (resource) => {
      const name = `rmm_resources.${resource}`;
      const { allocations, peakAllocatedBytes } = await gpuOf(name);
      expect([(await replay(name)).exitCode, allocations]).toEqual([0, printed(name, 'allocations')]);
      // RMM counts requests, before it rounds them.
      expect(peakAllocatedBytes! / printed(name, 'peak')).toBeCloseTo(1, 3);
    },
  );

  it('raises no alarm over a pinned pool that streams take turns in', async () => {
    expect((await replay('rmm_resources.pinned')).exitCode).toBe(0);
  });

  it('says that the pool of an older release is opaque', async () => {
    const { findings, unseen } = await replay('rmm_resources.26.4.0');
    expect(faultsOfCorrectRun(findings)).toEqual([]);
    expect(unseen).toContainEqual(expect.objectContaining({ kind: 'opaque-pool' }));
  });

  it("reads the same counts from that run's CSV log", async () => {
    expect(await gpuOf('rmm.dev0.csv.gz')).toMatchObject({
      allocations: printed('rmm_resources.pool', 'allocations'),
      peakRequestedBytes: printed('rmm_resources.pool', 'peak'),
    });
  });
});
