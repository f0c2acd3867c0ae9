// Real recordings of the twins in test/gpu/waste/, with what the agent's searches found.
import { describe, expect, it } from 'vitest';
import { formatExplanation } from '../../cli/explain/format-explanation.ts';
import { Stripper } from '../../db/copy/stripper.ts';
import fixedPeaks from '../fixtures/holders/fixed-peaks.json' with { type: 'json' };
import { traceFromFiles } from '../support/traces.ts';
import { explained, insightsOf, MiB, Program, TORCH } from './program.ts';

it.each([
  ['cached_function', 'container', '`noise`'],
  ['checkpoint_left', 'container', "`trainer.checkpoint['weights']`"],
  ['class_keeps_table', 'attribute', '`Pretrained.table`'],
  ['closure_keeps_sample', 'closure', '`sample`, which the closure in `logger` captured'],
  ['dataclass_results', 'attribute', '`results[…].scores`'],
  ['dict_cache', 'container', '`MASKS`'],
  ['fails_for_previous_output', 'variable', '`scores`'],
  ['first_optimizer', 'container', expect.stringContaining('`warm_up.state')],
  ['first_token_view', 'view', 'a small view in `firsts`'],
  ['generator_keeps_source', 'generator', '`weights`, in the suspended generator `loader`'],
  ['global_teacher', 'container', '`teacher`'],
  ['hook_collects', 'closure', expect.stringMatching(/^`seen`.*_forward_hooks/)],
  ['kept_exception', 'traceback', '`scores`, in the traceback of `errors`'],
  ['loop_variable', 'variable', '`shard`'],
  ['module_attribute', 'attribute', '`model.last_probabilities`'],
  ['own_blocks_with_grad', 'autograd', 'the autograd graph of `code`'],
  ['reference_cycle', 'cycle', '`StepRecord.scores`, in a reference cycle'],
  ['retained_graph', 'autograd', 'the autograd graph of `hidden` and `loss`'],
  ['retry_in_handler', 'traceback', '`scores`, in the traceback of `RuntimeError`'],
  ['slice_keeps_base', 'view', 'a small view in `last_rows`'],
  ['stale_gradients', 'attribute', '`.grad` in `model`'],
  ['summed_losses', 'autograd', 'the autograd graph of `total`'],
  ['unused_buffer', 'attribute', '`decoder.beam_scratch`'],
  ['worker_thread', 'variable', '`answer`'],
])("%s saves most at the marked line, and predicts its fixed twin's peak", async (name, holderKind, holder) => {
  const { savings } = await explained(`holders/${name}.bad`);
  expect(savings[0]).toMatchObject({ holderKind, holder });
  // That one never calls its last layer either.
  expect(savings).toHaveLength(name === 'retained_graph' ? 2 : 1);
  expect(savings[0]!.site!.source).toContain('# WASTED');
  expect(Math.abs(savings[0]!.peakBytesAfter / fixedPeaks[name] - 1)).toBeLessThan(0.02);
});

it.each(['fails_for_checkpoint', 'global_teacher', 'stale_gradients'])('%s has none once it is fixed', async (name) => {
  expect((await explained(`holders/${name}.good`)).savings).toEqual([]);
});

it("keeps a holder's names out of a report without source text", async () => {
  const file = 'holders/dataclass_results.bad';
  const stripper = new Stripper((await traceFromFiles(file)).driver, { stripSource: true });
  expect(JSON.stringify(stripper.value(await (await insightsOf(file)).explain()))).not.toMatch(/\bscores\b/);
  expect([...stripper.unlisted]).toEqual([]);
});

it('lists idle memory by the class of its module', async () => {
  const program = new Program();
  const activation = program.alloc(40 * MiB, `${TORCH}/nn/modules/linear.py:5:forward`, 'model.py:7:forward', 'a.py:1');
  Object.assign(
    program.events.find((event) => event.type === 'frame' && event.file === 'model.py')!,
    { className: 'Mlp' },
  );
  program.use(activation, 'model.py:7:forward', 'a.py:1');
  const loss = program.alloc(30 * MiB, 'a.py:2');
  program.use(loss, 'a.py:2');
  program.free(loss);
  const backward = [`${TORCH}/autograd/__init__.py:9:backward`, 'a.py:3'];
  program.use(program.alloc(MiB, ...backward), ...backward);
  program.use(activation, ...backward);
  const { savingsSummary, peak } = await program.explain();
  expect(savingsSummary.idle).toMatchObject([{ module: 'Mlp', bytes: 40 * MiB }]);
  expect(peak!.scopes).toEqual([{ name: 'Mlp', bytes: 40 * MiB }]);
});

describe('after a real failure', () => {
  it('names the saving that makes room, and that the run could not prove it', async () => {
    const { savings, savingsSummary } = await explained('holders/fails_for_checkpoint.bad');
    expect(savings).toMatchObject([{ holder: '`checkpoint`', makesRoom: true, certain: false }]);
    expect(savingsSummary.verdict).toContain('makes room for the failed request of 128 MiB, if ');
  });

  it('promises no peak for the work that the failure cut off', async () => {
    const failed = await (await insightsOf('holders/fails_for_checkpoint.bad')).explain();
    const { savings, savingsSummary } = failed.devices[0]!;
    const fixed = await explained('holders/fails_for_checkpoint.good');
    expect(fixed.peak!.bytes).toBeGreaterThan(1.1 * savings[0]!.peakBytesAfter);
    expect([savingsSummary.lowerBounds, fixed.savingsSummary.lowerBounds]).toEqual([true, false]);
    expect(savingsSummary.verdict).toMatch(/The peak so far falls from 1.18 GiB to 821 MiB. .* may need more.$/);
    expect(formatExplanation(failed)).toContain('1.18 GiB -> at least 821 MiB');
  });

  it('gives the largest batch that fits, and takes no activation for a workspace', async () => {
    const [oom] = (await explained('holders/growing_batch')).ooms;
    expect(Math.floor(oom!.largestBatch!.share * 128)).toBe(38);
    expect(oom!.owners.find(({ name }) => name === 'cuBLAS workspaces')).toMatchObject({ bytes: 65 * MiB });
    expect((await explained('holders/fails_for_previous_output.bad')).ooms[0]!.largestBatch).toBeNull();
  });

  it.each(['holders/growing_batch', 'holders/fails_for_checkpoint.bad', 'traces/pytorch/oom.pickle'])(
    'the answer for %s takes one screen',
    async (file) => {
      const lines = formatExplanation(await (await insightsOf(file)).explain()).split('\n');
      expect(lines.length).toBeLessThanOrEqual(20);
      expect(lines).not.toContain('Peak');
    },
  );
});
