// Against real runs of test/gpu/allocator/, made with PyTorch 2.11 on an H200.
import { describe, expect, it } from 'vitest';
import reruns from '../fixtures/allocator/reruns.json' with { type: 'json' };
import { explained, insightsOf, MiB } from './program.ts';

const fixture = (name: string) => `allocator/${name}.pickle.gz`;

describe('reruns under other settings, thresholds and limits', () => {
  it.each(['train', 'churn'])('are predicted from one unlimited run of %s', async (workload) => {
    const insights = await insightsOf(fixture(workload));
    for (const run of reruns.filter((run) => run.workload === workload)) {
      const { devices } = await insights.whatIf({ conf: run.conf, limit: `${run.limitBytes ?? 'none'}` });
      const [predicted] = devices[0]!.replay!.choices;
      const name = `${run.conf} under ${run.limitBytes}`;
      expect([predicted!.outOfMemory !== null, predicted!.allocations], name).toEqual([
        run.outOfMemory,
        run.allocations,
      ]);
      // Under these two, the result depends on segment addresses that the baseline does not show.
      const tolerance = run.conf.includes('large_segment') ? 0.03 : run.conf.includes('[') ? 0.01 : 0;
      expect(Math.abs(predicted!.peakReservedBytes / run.peakReservedBytes - 1), name).toBeLessThanOrEqual(tolerance);
      if (tolerance === 0) expect(predicted!.retries, name).toBe(run.retries);
    }
  });

  it.each(reruns.filter((run) => run.snapshot && run.limitBytes))('give away their limit: $snapshot', async (run) => {
    const insights = await insightsOf(fixture(run.snapshot!));
    const { fidelity, baseline } = (await insights.whatIf({ conf: run.conf })).devices[0]!.replay!;
    expect(fidelity).toMatchObject({ exact: true, samePlacement: 1 });
    expect(baseline).toMatchObject({ peakReservedBytes: run.peakReservedBytes, retries: run.retries });
    expect(baseline.limit!.inferred!.from).toBeLessThanOrEqual(run.limitBytes!);
    expect(baseline.limit!.inferred!.to).toBeGreaterThanOrEqual(run.limitBytes!);

    // Only the program's own flushes are replayed once the limit is lifted.
    const free = reruns.find(
      (other) => other.workload === run.workload && other.conf === run.conf && !other.limitBytes,
    )!;
    const lifted = (await insights.whatIf({ conf: run.conf, limit: 'none' })).devices[0]!;
    expect(Math.abs(lifted.peakReservedBytes! / free.peakReservedBytes - 1)).toBeLessThan(0.02);
  });
});

describe('programs with a known trouble', () => {
  it('fragmented: names the pins and a setting that cures it', async () => {
    const [oom] = (await explained(fixture('fragmented'))).ooms;
    expect(oom).toMatchObject({ cause: 'fragmentation', liveBytes: 16 * MiB, largestHoleBytes: 126 * MiB });
    expect(oom!.pinnedSegments.map(({ size, pins }) => [size, pins.map((pin) => pin.size)])).toEqual(
      new Array(8).fill([128 * MiB, [2 * MiB]]),
    );
    expect(oom!.advice[0]).toContain('expandable_segments:True');
  });

  it('graph_pool: blames the private pool', async () => {
    expect((await explained(fixture('graph_pool'))).ooms).toMatchObject([
      { cause: 'graph-pool', graphPoolBytes: 802 * MiB },
    ]);
  });

  it('held_back: prices the waits', async () => {
    const { heldBack } = await explained(fixture('held_back'));
    expect(heldBack).toMatchObject({ peakBytes: 256 * MiB, reservedCostBytes: 224 * MiB, sites: [{ blocks: 24 }] });
  });

  it('kept_graph: finds a leak of varying size', async () => {
    expect((await explained(fixture('kept_graph'))).growth.leaks).toMatchObject([{ name: 'troubles.py:80' }]);
  });

  it('growing_cache: finds unmarked steps, and a growing buffer that is no leak', async () => {
    expect((await explained(fixture('growing_cache'))).growth).toMatchObject({
      steps: { count: 20, foundBy: 'repetition' },
      leaks: [],
      growingBuffers: [{ name: 'troubles.py:103', bytesPerStep: MiB }],
    });
  });

  it.each(['bounded_history', 'one_forward', 'train', 'churn'])('%s: has no leak', async (name) => {
    expect((await explained(fixture(name))).growth).toMatchObject({ leaks: [], negligible: [], growingBuffers: [] });
  });
});
