// Real recordings of the twins in test/gpu/waste/, with what the agent's searches found.
import { describe, expect, it } from 'vitest';
import { formatExplanation } from '../../cli/explain/format-explanation.ts';
import { Stripper } from '../../db/copy/stripper.ts';
import fixedPeaks from '../fixtures/holders/fixed-peaks.json' with { type: 'json' };
import { traceFromFiles } from '../support/traces.ts';
import { explained, insightsOf, MiB } from './program.ts';

it.each([
  ['class_keeps_table', 'attribute', '`Pretrained.table`'],
  ['closure_keeps_sample', 'closure', '`sample`, which the closure in `logger` captured'],
  ['dataclass_results', 'attribute', '`results[…].scores`'],
  ['dict_cache', 'container', '`MASKS`'],
  ['fails_for_previous_output', 'variable', '`scores`'],
  ['first_token_view', 'view', 'a small view in `firsts`'],
  ['generator_keeps_source', 'generator', '`weights`, in the suspended generator `loader`'],
  ['global_teacher', 'container', '`teacher`'],
  ['kept_exception', 'traceback', '`scores`, in the traceback of the exception in `errors`'],
  ['loop_variable', 'variable', '`shard`'],
  ['module_attribute', 'attribute', '`model.last_probabilities`'],
  ['slice_keeps_base', 'view', 'a small view in `last_rows`'],
  ['stale_gradients', 'attribute', '`.grad` in `model`'],
  ['unused_buffer', 'attribute', '`decoder.beam_scratch`'],
])("%s has one saving, at the marked line, that predicts its fixed twin's peak", async (name, holderKind, holder) => {
  const { savings } = await explained(`holders/${name}.bad`);
  expect(savings).toMatchObject([{ holderKind, holder }]);
  expect(savings[0]!.site!.source).toContain('# WASTED');
  expect(savings[0]!.peakBytesAfter / fixedPeaks[name]).toBeCloseTo(1, 2);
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

describe('after a real failure', () => {
  it('names the saving that makes room, and that the run could not prove it', async () => {
    const { savings, savingsSummary } = await explained('holders/fails_for_checkpoint.bad');
    expect(savings).toMatchObject([{ holder: '`checkpoint`', makesRoom: true, certain: false }]);
    expect(savingsSummary.verdict).toContain('makes room for the failed request of 128 MiB, if ');
  });

  it('gives the largest batch that fits, and takes no activation for a workspace', async () => {
    const [oom] = (await explained('holders/growing_batch')).ooms;
    expect(Math.floor(oom!.largestBatch!.share * 128)).toBe(47);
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
