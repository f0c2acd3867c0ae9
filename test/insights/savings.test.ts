import { describe, expect, it } from 'vitest';
import { formatExplanation } from '../../cli/explain/format-explanation.ts';
import { Stripper } from '../../db/copy/stripper.ts';
import { createTraceSource } from '../../db/queries/create-trace-source.ts';
import expected from '../fixtures/waste/expected.json' with { type: 'json' };
import { traceFromFiles } from '../support/traces.ts';
import { explained, insightsOf, MiB, Program } from './program.ts';

describe.each([
  ['checkpoint_left', 'variable'],
  ['eval_with_grad', 'autograd'],
  ['held_logits', 'variable'],
  ['previous_output', 'variable'],
  ['reference_cycle', 'cycle'],
  ['slice_keeps_base', 'view'],
])('%s', (name, holderKind) => {
  const { peakBytes, fixedPeakBytes, holder } = expected[`${name}.py`];

  it("has one saving, at the marked line, that predicts its fixed twin's peak", async () => {
    const { peak, savings } = await explained(`waste/${name}.bad`);
    expect(peak!.bytes).toBe(peakBytes);
    expect(savings).toMatchObject([{ kind: 'dead', holderKind, holder: expect.stringContaining(holder) }]);
    expect(savings[0]!.site!.source).toContain('# WASTED');
    expect(savings[0]!.peakBytesAfter / fixedPeakBytes).toBeCloseTo(1, 3);
  });

  it('has none once it is fixed', async () => {
    const { savings, savingsSummary } = await explained(`waste/${name}.good`);
    expect(savings).toEqual([]);
    expect(savingsSummary).toMatchObject({ checked: true, peakBytesAfterAll: fixedPeakBytes });
  });
});

it('leads the text with the edit to make', async () => {
  const text = formatExplanation(await (await insightsOf('waste/held_logits.bad')).explain());
  expect(text.split('\n').slice(1, 5).join('\n')).toMatch(/^Savings\n[^]*Add `del logits` after held_logits.py:12/);
});

it.each([
  'train.compile',
  'train.graph',
  'train.oom',
  'transformers.train',
  'lightning_fit',
  'side_stream_average',
  'graphed_ode_shared_pool',
  // Gradients that the optimizer's step has read, while that step goes on.
  'two_ranks',
  // What cublasCreate takes from the driver.
  'jax.async',
])('finds nothing to free in %s', async (name) => expect((await explained(`recordings/${name}`)).savings).toEqual([]));

it.each(['recordings/train.plain', 'recordings/train.fsdp', 'deep/train.ddp'])(
  "finds the logits that %s keeps, and none of the framework's buffers",
  async (name) => {
    expect((await explained(name)).savings).toMatchObject([{ name: 'train.py:53', holder: '`logits`' }]);
  },
);

it('has a variable deleted before the backward pass that reads it, and leaves an unnamed loss alone', async () => {
  const { savings } = await explained('jobs/fits');
  expect(savings.map(({ holder }) => holder).sort()).toEqual(['`batch`', '`output`']);
  for (const { remedy } of savings) expect(remedy).toContain('before the backward pass at failing_rank.py:30');
});

it('frees nothing in the middle of the statement that last uses it', async () => {
  const peakAt = async (line: string) => {
    const program = new Program();
    const input = program.alloc(40 * MiB, 'a.py:1');
    program.use(input, 'a.py:2');
    const result = program.alloc(30 * MiB, line);
    program.use(result, 'a.py:4');
    program.free(input, result);
    return (await program.explain()).savings.map(({ peakBytesAfter }) => peakBytesAfter / MiB);
  };
  expect([await peakAt('a.py:2'), await peakAt('a.py:3')]).toEqual([[], [40]]);
});

it("gives the timeline the time of a block's last access", async () => {
  const source = createTraceSource((await traceFromFiles('waste/held_logits.bad')).driver);
  const [id] = (await explained('waste/held_logits.bad')).savings[0]!.blockIds;
  const { operation } = (await source.block(id!))!.accesses.at(-1)!;
  expect(operation.site!.line).toBe(12);
  expect(await source.idleSince(id!)).toBe(operation.time);
});

it("keeps the user's names out of a report without source text", async () => {
  const stripper = new Stripper((await traceFromFiles('waste/slice_keeps_base.bad')).driver, { stripSource: true });
  const stripped = stripper.value(await explained('waste/slice_keeps_base.bad'));
  expect(stripped.savings).toMatchObject([{ holderKind: 'view', lastUse: 'slice_keeps_base.py:13' }]);
  expect(JSON.stringify(stripped)).not.toContain('last_rows');
  expect([...stripper.unlisted]).toEqual([]);
});

it('lists what waits for the backward pass apart', async () => {
  const { idle } = (await explained('waste/held_logits.good')).savingsSummary;
  expect(idle).toMatchObject([{ kind: 'idle', name: 'held_logits.py:11' }]);
});

it('tells the owner of a snapshot how to record accesses', async () => {
  const { savings, savingsSummary } = await explained('traces/pytorch/plain.pickle');
  expect(savings).toEqual([]);
  expect(savingsSummary).toMatchObject({
    checked: false,
    deadBytes: null,
    verdict: expect.stringContaining('memlane record'),
  });
});

/** Two blocks are dead at a peak of 100 MiB, and a later peak of 50 MiB owes nothing to them. */
function twoPeaks(): Program {
  const program = new Program();
  const dead = [program.alloc(40 * MiB, 'a.py:1'), program.alloc(30 * MiB, 'a.py:2')];
  program.use(dead[0]!, 'a.py:3');
  const needed = program.alloc(30 * MiB, 'a.py:4');
  program.use(needed, 'a.py:5');
  program.free(...dead, needed);
  program.use(program.alloc(50 * MiB, 'a.py:6'), 'a.py:7');
  return program;
}

it('stops at the next peak, and names no holder that it cannot see', async () => {
  const { savings, savingsSummary } = await twoPeaks().explain();
  expect(savings).toMatchObject([
    { name: 'a.py:1', kind: 'dead', peakBytesAfter: 70 * MiB, holder: null, lastUse: 'a.py:3' },
    { name: 'a.py:2', kind: 'never-used', peakBytesAfter: 70 * MiB, holder: null },
  ]);
  expect(savingsSummary).toMatchObject({ deadBytes: 70 * MiB, peakBytesAfterAll: 50 * MiB });
});

it('gives none where unseen work could have used the blocks', async () => {
  const program = twoPeaks();
  program.events.push({ type: 'note', kind: 'opaque-pool', text: 'A pool is opaque.' });
  expect(await program.explain()).toMatchObject({ savings: [], savingsSummary: { checked: false } });
});

describe('after a failed request', () => {
  function failing(request: number): Program {
    const program = new Program();
    program.use(program.alloc(40 * MiB, 'a.py:1'), 'a.py:2');
    program.steps(4, () => {
      const temporary = program.alloc(MiB, 'a.py:3');
      program.use(temporary, 'a.py:4');
      program.free(temporary);
    });
    // The program may well have meant to read this one again.
    program.use(program.alloc(60 * MiB, 'a.py:5'), 'a.py:6');
    program.use(program.alloc(MiB, 'a.py:7'), 'a.py:7');
    program.oom(request, 0, 'a.py:8');
    return program;
  }

  it('asks the allocator model whether the freed bytes are of use', async () => {
    const withDead = (pinned: boolean) => {
      const program = new Program('pytorch');
      const segment = program.segment(60 * MiB);
      program.free(program.allocAt(segment, 60 * MiB, 'a.py:1'));
      program.use(program.allocAt(segment, 40 * MiB, 'a.py:2'), 'a.py:2');
      const beside = segment + BigInt(40 * MiB);
      program.steps(4, () => program.free(program.allocAt(beside, 20 * MiB, 'a.py:3')));
      if (pinned) program.allocAt(beside, 20 * MiB, 'a.py:4');
      program.oom(50 * MiB, 0, 'a.py:5');
      program.free(segment);
      return program.explain();
    };
    // The 40 MiB make room for 50 only together with the cached bytes beside them.
    expect((await withDead(false)).savings).toMatchObject([{ name: 'a.py:2', makesRoom: true }]);
    expect((await withDead(true)).savings).toEqual([]);
  });

  it('counts only what sat out a step, and says whether that is enough', async () => {
    const enough = await failing(32 * MiB).explain();
    expect(enough.savings).toMatchObject([{ name: 'a.py:1', makesRoom: true }]);
    expect(enough.savingsSummary.verdict).toContain('that makes room for the failed request of 32 MiB');
    expect((await failing(48 * MiB).explain()).savings).toMatchObject([{ name: 'a.py:1', makesRoom: false }]);
  });
});

describe('the blamed line', () => {
  it("is not charged with cuBLAS's workspaces", async () => {
    const { owners } = (await explained('waste/held_logits.good')).peak!;
    expect(owners.filter(({ name }) => name.startsWith('cuBLAS'))).toMatchObject([
      { name: 'cuBLAS workspaces', bytes: 65 * MiB, blocks: 3, site: null },
    ]);
  });

  it('lies outside installed packages, unless they are named or are all there is', async () => {
    const program = new Program();
    program.alloc(2 * MiB, '/env/site-packages/einops/einops.py:5:forward', 'a.py:1');
    program.alloc(MiB, '/env/site-packages/server/run.py:9', '/env/bin/server:3');
    const insights = await program.insights();
    const peakWith = async (own?: string[]) => (await insights.explain({ own })).devices[0]!.peak!;
    expect(await peakWith()).toMatchObject({
      owners: [{ name: 'a.py:1' }, { name: 'run.py:9' }],
      scopes: [{ name: 'einops.py', bytes: 2 * MiB }],
    });
    expect((await peakWith(['einops'])).owners[0]!.name).toBe('einops.py:5');
  });

  it('is shared out by scope, and gets no advice, where every line is small', async () => {
    const program = new Program();
    for (let layer = 0; layer < 12; layer++) {
      for (const part of ['attention/Softmax', 'dense/MatMul', 'norm/Mul']) {
        program.alloc(MiB);
        Object.assign(program.events.at(-1)!, { label: `model/layer_${layer}/${part}` });
      }
    }
    const { scopes, advice } = (await program.explain()).peak!;
    expect(scopes.map(({ name }) => name)).toEqual(['layer_*/attention', 'layer_*/dense', 'layer_*/norm']);
    expect(advice).toEqual([]);
  });

  it('gets no advice for a kibibyte', async () => {
    const program = new Program('pytorch');
    program.alloc(1024, 'a.py:1:forward');
    expect((await program.explain()).peak!.advice).toEqual([]);
  });
});
