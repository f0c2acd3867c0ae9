import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { formatWhatIf } from '../../cli/commands/whatif.ts';
import { whatIf } from '../../service/whatif.ts';
import expected from '../fixtures/traces/expected.json' with { type: 'json' };
import bySetting from '../fixtures/traces/reserved_by_setting.json' with { type: 'json' };
import { describeNeeding, ROOT, SHARED } from '../support/needs.ts';
import { FIXTURES } from '../support/traces.ts';
import { insightsOf, MiB, Program, TORCH } from './program.ts';

const predict = async (file: string, request = {}) => (await (await insightsOf(file)).whatIf(request)).devices[0]!;

describe("against PyTorch's own counters", () => {
  it.each(Object.entries(expected).filter(([file]) => file.endsWith('.pickle')))(
    'replays %s to the byte',
    async (file, counters) => {
      const conf = file.includes('expandable') ? 'expandable_segments:True' : '';
      const device = await predict(`traces/${file}`, { conf });
      expect(device).toMatchObject(counters);
      expect(device.replay!.fidelity).toMatchObject({ exact: true, samePlacement: 1 });
    },
  );

  it.each(Object.entries(bySetting))('predicts the reruns of %s', async (file, reruns) => {
    const insights = await insightsOf(`traces/${file}`);
    for (const [conf, reserved] of Object.entries(reruns)) {
      expect((await insights.whatIf({ conf })).devices[0]!.peakReservedBytes, conf).toBe(reserved);
    }
  });

  it('predicts each out-of-memory run from the other', async () => {
    const fromOrdinary = await predict('traces/pytorch/oom.pickle', { conf: 'expandable_segments:True' });
    expect(fromOrdinary).toMatchObject(expected['pytorch/expandable.pickle']);
    // Both ran under 3% of an 80 GB card, which this direction needs to know.
    const fromExpandable = await predict('traces/pytorch/expandable.pickle', { conf: '', limit: '2.55GB' });
    expect(fromExpandable.peakReservedBytes! / expected['pytorch/oom.pickle'].peakReservedBytes).toBeCloseTo(1, 2);
    expect(fromExpandable.replay!.caveats.join()).toContain('where the driver puts segments');
  });
});

it("replays one of the agent's recordings", async () => {
  const { replay } = await predict(path.join(ROOT, 'examples/transformers-offloaded-cache'));
  expect(replay!.fidelity).toMatchObject({ exact: true, samePlacement: 1 });
});

describe('limits', () => {
  it('lifts the recorded limit', async () => {
    const { replay } = await predict('traces/pytorch/oom.pickle', { conf: '', limit: 'none' });
    expect(replay!.choices[0]).toMatchObject({ oomsAvoided: 1, retries: 0, limit: null });
    expect(replay!.verdict).toMatch(/^With the default settings under no limit .* now fits/);
  });

  it('ranks the settings that fit above those that fail', async () => {
    const { replay } = await predict('traces/pytorch/llama.pickle', { limit: '3.8GiB' });
    expect(replay!.choices[0]).toMatchObject({ conf: 'expandable_segments:True', outOfMemory: null });
    expect(replay!.choices.at(-1)!.outOfMemory).not.toBeNull();
  });

  it('says that a threshold does nothing without a limit', async () => {
    const device = await predict('traces/pytorch/llama.pickle', { conf: 'garbage_collection_threshold:0.5' });
    expect(device.peakReservedBytes).toBe(expected['pytorch/llama.pickle'].peakReservedBytes);
    expect(device.replay!.caveats.join()).toContain('only under a per-process limit');
  });

  const regrow = (releaseStack: string[]) => {
    const program = new Program('pytorch');
    const first = program.alloc(100 * MiB, 'a.py:1');
    program.free(first);
    program.release(first, 100 * MiB, ...releaseStack);
    program.alloc(200 * MiB, 'a.py:2');
    return program.insights();
  };

  it('repeats a flush under any limit, but not a release that the old limit forced', async () => {
    const unlimited = { conf: '', limit: 'none' };
    const flushed = await regrow([`${TORCH}/cuda/memory.py:9:empty_cache`, 'a.py:2']);
    expect((await flushed.whatIf(unlimited)).devices[0]!.peakReservedBytes).toBe(200 * MiB);
    const forced = await regrow(['a.py:2']);
    expect((await forced.whatIf(unlimited)).devices[0]!.peakReservedBytes).toBe(300 * MiB);
    expect((await forced.whatIf({ conf: '' })).devices[0]!.peakReservedBytes).toBe(200 * MiB);
  });

  it('stays exact when the limit was lowered during the run', async () => {
    const program = new Program('pytorch');
    const early = program.alloc(500 * MiB, 'a.py:1');
    program.free(early);
    program.release(early, 500 * MiB, `${TORCH}/cuda/memory.py:9:empty_cache`);
    program.alloc(100 * MiB, 'a.py:2');
    program.oom(100 * MiB, 9000 * MiB, 'a.py:3');
    const { replay } = (await (await program.insights()).whatIf({})).devices[0]!;
    expect(replay!.fidelity.exact).toBe(true);
    expect(replay!.caveats.join()).toContain('changed during the run');
  });
});

describe('honesty', () => {
  it('says by how much the model misses a run that it cannot reproduce', async () => {
    const program = new Program('pytorch');
    program.allocAt(program.segment(64 * MiB, 'a.py:1'), 32 * MiB, 'a.py:1');
    const { fidelity } = (await (await program.insights()).whatIf({})).devices[0]!.replay!;
    expect(fidelity.exact).toBe(false);
    expect(fidelity.statement).toContain('reserved peak 32 MiB (50%) too low');
  });

  it.each([
    ['traces/xla/train_jax.xplane.pb', /train_jax.xplane.pb: cannot be replayed: .*only one that is modelled/],
    ['traces/kineto/prefetch.pt.trace.json.gz', /neither streams nor segments/],
  ])('refuses %s', async (file, reason) => {
    await expect(whatIf([path.join(FIXTURES, file)], {})).rejects.toThrow(reason);
  });

  it('refuses a bad question before it opens the trace', async () => {
    await expect(whatIf(['missing'], { conf: 'max_split_size:32' })).rejects.toThrow(/unknown option/);
    await expect(whatIf(['missing'], { limit: 'lots' })).rejects.toThrow(/not a size/);
    await expect(whatIf(['missing'], { conf: 'backend:cudaMallocAsync' })).rejects.toThrow(/not modelled/);
  });

  it('prints the ranking and the setting to use', async () => {
    const text = formatWhatIf(await whatIf([path.join(FIXTURES, 'traces/pytorch/llama.pickle')], {}));
    expect(text).toMatch(/expandable_segments:True +3.12 GiB +3.5 GiB +-40%/);
    expect(text).toContain('Set `PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True`');
  });
});

describeNeeding('shared', "other people's snapshots", () => {
  const snapshot = (name: string) => path.join(SHARED, 'traces/public/pytorch-snapshot', name);

  it('replays a whole history to its reserved figure', async () => {
    expect((await predict(snapshot('decomfl-memory.pickle'), { conf: '' })).peakReservedBytes).toBe(1_897_922_560);
  });

  it('restores the layout of a history that starts mid-run, and warns', async () => {
    const { replay } = await predict(snapshot('cs336-memory_snapshot.pickle'));
    expect(replay!.fidelity).toMatchObject({ replayedPeakReservedBytes: 14_180_941_824, samePlacement: 1 });
    expect(replay!.caveats[0]).toContain('starts mid-run');
  });

  it('predicts nothing without a history', async () => {
    expect(await predict(snapshot('verl-mem.pickle'))).toMatchObject({ peakReservedBytes: null, replay: null });
  });
});
