// What `explain` prints first, and what it leaves out.
import { expect, it } from 'vitest';
import { isLibraryFrame } from '../../analysis/blame.ts';
import { type Detail, formatExplanation } from '../../cli/explain/format-explanation.ts';
import { explained, insightsOf, MiB } from './program.ts';

const textOf = async (file: string, detail?: Detail) =>
  formatExplanation(await (await insightsOf(file)).explain(), detail);
const headings = (text: string) => text.match(/^(?:== .* ==|[A-Z][\w ]+)$/gm);

it.each([
  'waste/held_logits.bad',
  'waste/slice_keeps_base.bad',
  'holders/reference_cycle.bad',
  'holders/fails_for_checkpoint.bad',
  'holders/growing_batch',
  'traces/pytorch/leak.pickle',
  'traces/pytorch/oom.pickle',
])('the answer for %s takes one screen of 100 columns', async (file) => {
  const rows = (await textOf(file)).split('\n').flatMap((line) => line.match(/.{1,100}/g) ?? '');
  expect(rows.length).toBeLessThanOrEqual(28);
});

it('gives no guess about a leak whose holder a saving names', async () => {
  const file = 'holders/reference_cycle.bad';
  expect(await textOf(file)).toMatch(/\nLeaks\n.*leaks 256 MiB a step.*\n\nPeak\n/);
  expect(await textOf(file, { long: true })).toContain('Find the list, dictionary or attribute');
});

it('leads with a request that no saving makes room for, and tells only the rank that failed', async () => {
  const text = await textOf('jobs/dies');
  expect(headings(text)!.slice(0, 4)).toEqual(['== rank 1, GPU 0 ==', 'Out of memory', 'Savings', 'Leaks']);
  expect(text).not.toMatch(/== rank 0|record_stream|smaller batch/);
  expect(await textOf('jobs/dies', { long: true })).toContain('Held back by record_stream');
});

it('does not blame live memory for a request of twice a limit that the recording does not state', async () => {
  const { devices } = await (await insightsOf('jobs/dies')).explain();
  expect(devices.flatMap(({ ooms }) => ooms)).toMatchObject([
    { requestBytes: 2048 * MiB, cause: 'request-size', verdict: expect.stringContaining('dwarfs the 145 MiB') },
  ]);
  expect((await explained('traces/pytorch/oom.pickle')).ooms[0]!.cause).toBe('live-memory');
});

it("takes Inductor's code for a library's, wherever its cache is", () => {
  const frame = (file: string) => ({ file, line: 1, function: 'call', language: 'python' }) as const;
  expect(isLibraryFrame(frame(`/scratch/hp/chp${'a2'.repeat(24)}z.py`))).toBe(true);
  expect(isLibraryFrame(frame('/scratch/hp/checkpoint.py'))).toBe(false);
});
