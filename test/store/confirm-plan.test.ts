import path from 'node:path';
import { expect, it } from 'vitest';
import { makePlan } from '../../service/confirm/plan.ts';
import { withQuietTrace } from '../../service/open-trace.ts';
import { FIXTURES } from '../support/traces.ts';

const planOf = (name: string) => withQuietTrace(path.join(FIXTURES, 'recordings', name), (trace) => makePlan(trace));

it('plans each turn of a loop in which the two sides meet, by their Python lines', async () => {
  const { plan } = await planOf('torch_prefetch.bad');
  expect(plan.targets).toMatchObject([
    {
      earlier: { lines: 'torch_prefetch.py:15 twin.py:11 torch_prefetch.py:22 <' },
      later: { name: 'cuMemcpyHtoDAsync', lines: 'torch_prefetch.py:12 twin.py:11 torch_prefetch.py:22 <' },
      occurrences: [1, 2, 3],
    },
  ]);
});

it('skips the warm-up of a native program, and has no later site for the host', async () => {
  const { plan } = await planOf('pinned_pool_reuse.bad');
  expect(plan.targets).toMatchObject([{ earlier: { name: 'cuMemcpyHtoDAsync' }, later: null, occurrences: [2] }]);
});

it('leaves out a finding that is no matter of order', async () => {
  const { plan, leftOut } = await planOf('pool_graph_stale.bad');
  expect(plan.targets).toEqual([]);
  expect(leftOut.map(({ kind }) => kind)).toEqual(['stale-graph-pointer']);
});

it('says of a database without its logs that they are what it lacks', async () => {
  const { plan, leftOut } = await withQuietTrace(path.join(FIXTURES, 'released/0.1.0/run.memlane.gz'), makePlan);
  expect(plan.targets).toEqual([]);
  expect(leftOut.find(({ kind }) => kind === 'unsafe-reuse')!.reason).toContain("lacks the agent's log");
});
