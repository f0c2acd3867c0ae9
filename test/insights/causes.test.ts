// Memory that grows or is wasted although no block of the pool piles up.
import { describe, expect, it } from 'vitest';
import { fileOf, pickle } from '../formats/support.ts';
import { explained, MiB, Program } from './program.ts';

describe('streams', () => {
  function leaksWith(steps: number, streamOf: (step: number) => number) {
    const program = new Program('pytorch');
    const made = new Set<number>();
    program.steps(steps, (step) => {
      const stream = 10 + streamOf(step);
      const block = { address: BigInt(stream * 64 * MiB), size: 64 * MiB, pool: 1, stream };
      if (!made.has(stream)) {
        program.events.push(
          { type: 'stream', id: stream, device: 0, context: 1, flavor: 'non-blocking', handle: null, thread: null },
          { type: 'segment-add', ...program.now('a.py:3'), ...block, registration: 'device' },
        );
      }
      made.add(stream);
      program.events.push({ type: 'alloc', ...program.now('a.py:3'), ...block, requestedSize: block.size });
      program.free(block.address);
    });
    return program.explain().then(({ growth }) => growth.leaks);
  }

  it.each([8, 100])('names the line that takes a new one in each of %i steps', async (steps) => {
    expect(await leaksWith(steps, (step) => step % 32)).toMatchObject([
      { kind: 'stream-caches', name: 'a.py:3', bytesPerStep: 64 * MiB, bytes: Math.min(steps, 32) * 64 * MiB },
    ]);
  });

  it('leaves a few that take turns alone', async () => {
    expect(await leaksWith(12, (step) => step % 4)).toEqual([]);
  });
});

describe('a leak outside the pool', () => {
  it('is named as such in a recording', async () => {
    const program = new Program('pytorch');
    program.steps(6, (step) => {
      program.free(program.alloc(MiB, 'a.py:1'));
      const memory = { address: BigInt((step + 1) * 64 * MiB), size: 64 * MiB, registration: 'device' } as const;
      program.events.push({ type: 'acquire', ...program.now('a.py:2'), ...memory, call: 'cuMemAlloc', stream: null });
    });
    const { leaks, verdict } = (await program.explain()).growth;
    expect(leaks).toMatchObject([{ kind: 'outside-pool', name: 'a.py:2', bytesPerStep: 64 * MiB }]);
    expect(verdict).toContain("outside PyTorch's allocator");
  });

  it('is not ruled out by a snapshot', async () => {
    const { verdict, advice } = (await explained('traces/pytorch/plain.pickle')).growth;
    expect(verdict).toMatch(/^No leak inside PyTorch's allocator.*does not show memory outside it/);
    expect(advice.at(-1)).toContain('memlane record');
  });
});

describe('a private pool', () => {
  async function holeWith(graphPrivate: boolean) {
    const program = new Program('pytorch');
    Object.assign(program.events[1]!, { graphPrivate });
    const start = program.segment(48 * MiB, 'a.py:1');
    program.allocAt(start, 32 * MiB, 'a.py:1');
    program.allocAt(start + BigInt(32 * MiB), 16 * MiB, 'a.py:2');
    program.free(start);
    program.alloc(50 * MiB, 'a.py:3');
    return (await program.explain()).hole;
  }

  it('shows its hole, and the request that did not fit it', async () => {
    expect(await holeWith(true)).toMatchObject({
      holeBytes: 32 * MiB,
      requestBytes: 50 * MiB,
      request: { name: 'a.py:3' },
    });
    expect(await holeWith(false)).toBeNull();
  });
});

it('follows a history that begins with a free', async () => {
  const segment = (address: number, size: number, state: string) => ({
    device: 0,
    address,
    total_size: size,
    stream: 0,
    blocks: [{ address, size, requested_size: size, state, frames: [] }],
  });
  const freed = { addr: 64 * MiB, size: 48 * MiB, stream: 0, time_us: 1.7e15, frames: [] };
  const snapshot = {
    segments: [segment(32 * MiB, 16 * MiB, 'active_allocated'), segment(freed.addr, freed.size, 'inactive')],
    device_traces: [['free_requested', 'free_completed'].map((action) => ({ action, ...freed }))],
  };
  const { peak } = await explained(fileOf(pickle(snapshot)));
  expect(peak).toMatchObject({ bytes: 64 * MiB, unattributedBytes: 0 });
  expect(peak!.verdict).toMatch(/began late.*falls to 16 MiB/);
});
