import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { formatExplanation } from '../../cli/explain/format-explanation.ts';
import { createInsights } from '../../db/queries/insights/create-insights.ts';
import { precomputeInsights, storedInsights } from '../../db/queries/insights/stored-insights.ts';
import expected from '../fixtures/traces/expected.json' with { type: 'json' };
import { describeNeeding, SHARED } from '../support/needs.ts';
import { traceFromProcesses } from '../support/traces.ts';
import { explained, insightsOf, MiB, Program } from './program.ts';

const GiB = 1024 * MiB;

describe('the peak', () => {
  it('is shared out in full among call sites and among roles', async () => {
    const peak = (await explained('traces/pytorch/llama.pickle')).peak!;
    const sum = (parts: { bytes: number }[]) => parts.reduce((total, { bytes }) => total + bytes, 0);
    expect(peak.bytes).toBe(expected['pytorch/llama.pickle'].peakAllocatedBytes);
    expect(sum(peak.owners) + peak.otherBytes).toBe(peak.bytes);
    expect(sum(peak.roles)).toBe(peak.bytes);
    expect(peak.advice[0]).toContain('memlane whatif');
  });

  it("counts Adam's state as twice the weights", async () => {
    const { roles } = (await explained('traces/pytorch/plain.pickle')).peak!;
    const bytes = (wanted: string) => roles.find(({ role }) => role === wanted)!.bytes;
    expect(bytes('optimizer')).toBe(2 * bytes('weights'));
  });

  it('names backward work by its autograd node where there are native stacks', async () => {
    const { owners } = (await explained('traces/pytorch/cpp_stacks.pickle')).peak!;
    expect(owners.find(({ role }) => role === 'backward')!.name).toMatch(/^backward pass \(\w+Backward0\)$/);
  });
});

describe('out of memory', () => {
  it.each(['oom', 'expandable'])('puts %s.pickle down to live memory under a per-process limit', async (name) => {
    const { ooms } = await explained(`traces/pytorch/${name}.pickle`);
    expect(ooms).toMatchObject([
      { cause: 'live-memory', limit: 'per-process-limit', requestBytes: 384 * MiB, liveBytes: 2257842176 },
    ]);
    expect(ooms[0]!.owners[0]).toMatchObject({ name: 'train.py:101', blocks: 5 });
  });

  const failure = async (build: (program: Program) => void, totalBytes: number | null = null) => {
    const program = new Program('pytorch', totalBytes);
    build(program);
    return (await program.explain()).ooms[0];
  };

  it('does not blame the small holes that every full card has', async () => {
    const oom = await failure((program) => {
      program.alloc(70 * GiB, 'a.py:1');
      for (let i = 0; i < 10; i++) program.allocAt(program.segment(20 * MiB), 8 * MiB, 'a.py:2');
      program.oom(32 * MiB, 4 * MiB, 'a.py:3');
    });
    expect(oom).toMatchObject({
      cause: 'live-memory',
      limit: 'card-full',
      cachedBytes: 120 * MiB,
      largestHoleBytes: 12 * MiB,
    });
  });

  it('blames what else is on the card', async () => {
    const oom = await failure((program) => {
      program.alloc(10 * GiB, 'a.py:1');
      program.oom(GiB, 100 * MiB, 'a.py:2');
    }, 80 * GiB);
    expect(oom).toMatchObject({ cause: 'out-of-pool', outOfPoolBytes: 70 * GiB - 100 * MiB });
  });

  it('blames a request that no card would hold', async () => {
    const oom = await failure((program) => {
      program.alloc(GiB, 'a.py:1');
      program.oom(900 * GiB, 78 * GiB, 'a.py:2');
    });
    expect(oom).toMatchObject({ cause: 'request-size', limit: 'card-full' });
  });

  it('blames frees that still wait, and names the record_stream call', async () => {
    const program = new Program('pytorch');
    for (let i = 0; i < 4; i++) program.holdBack(program.alloc(GiB, 'a.py:1'), 'a.py:2');
    program.oom(GiB, 0, 'a.py:1');
    const { ooms, heldBack } = await program.explain();
    expect(ooms[0]).toMatchObject({ cause: 'pending-free', pendingFreeBytes: 4 * GiB, liveBytes: 0 });
    expect(heldBack!.sites).toMatchObject([{ name: 'a.py:2', names: 'record_stream', peakBytes: 4 * GiB, blocks: 4 }]);
  });

  it('passes over a failed driver call that the pool survived', async () => {
    const oom = await failure((program) => {
      program.alloc(GiB, 'a.py:1');
      program.events.push({ type: 'oom', ...program.now(), size: GiB, deviceFreeBytes: 0, pool: null, stream: null });
      program.alloc(GiB, 'a.py:2');
    });
    expect(oom).toBeUndefined();
  });
});

describeNeeding('shared', 'a BFC dump', () => {
  it('has too little free memory, not too scattered', async () => {
    const { ooms } = await explained(path.join(SHARED, 'traces/public/bfc-oom-log/reactant-gpu0-oom.log'));
    expect(ooms).toMatchObject([
      {
        cause: 'live-memory',
        limit: 'pool-limit',
        requestBytes: 4e9,
        liveBytes: 16e9,
        largestHoleBytes: 2_995_773_440,
      },
    ]);
  });
});

describe('printing', () => {
  it("keeps a trace's text from moving the cursor", async () => {
    const program = new Program();
    program.alloc(MiB, 'a\u001b[2J.py:1:f\u001b[0m');
    const text = formatExplanation(await (await program.insights()).explain());
    expect(text).toContain('[2J.py:1');
    expect(text).not.toContain('\u001b');
  });

  it('tells the rank in trouble, and lists those that are alike', async () => {
    const processes = [0, 1, 2, 3].map((rank) => {
      const program = new Program();
      program.alloc(GiB, 'a.py:1');
      if (rank === 2) program.oom(GiB / 2, 0, 'a.py:2');
      return { info: { rank }, events: program.events };
    });
    const text = formatExplanation(await createInsights((await traceFromProcesses(processes)).driver).explain());
    expect(text.match(/== rank \d/g)).toEqual(['== rank 2']);
    expect(text).toMatch(/ranks 0-1, 3, GPU 0 +1 GiB/);
  });
});

it('gives a report the same answers from JSON, and refuses the questions that need the whole trace', async () => {
  const insights = await insightsOf('traces/pytorch/oom.pickle');
  const stored = storedInsights(JSON.parse(JSON.stringify(await precomputeInsights(insights))), null);
  expect(await stored.explain()).toEqual(await insights.explain());
  expect(await stored.whatIf({})).toEqual(await insights.whatIf({}));
  expect(await stored.profile({ at: 'peak' })).toEqual(await insights.profile({ at: 'peak' }));
  await expect(stored.whatIf({ limit: '1GiB' })).rejects.toThrow(/only part of the trace/);
});
