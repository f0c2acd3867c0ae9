import { describe, expect, it } from 'vitest';
import type { CardEvent } from '../../analysis/events.ts';
import { sumOf } from '../../analysis/sum.ts';
import { explained, insightsOf, MiB, Program } from './program.ts';

const POOL = { name: 'torch/libc10_cuda.so', bytes: 100 * MiB };

function read(program: Program, occasion: CardEvent['occasion'], processMiB: number | null, libraries = [POOL]): void {
  const { time } = program.now();
  const card = { usedBytes: 990 * MiB, processBytes: processMiB && processMiB * MiB, otherProcesses: 1, libraries };
  program.events.push({ type: 'card', time, device: 0, occasion, ...card });
}

const mebibytes = (parts: { name: string; bytes: number }[]) =>
  Object.fromEntries(parts.map(({ name, bytes }) => [name, bytes / MiB]));

describe('the whole card', () => {
  it('is shared out, and names who left no room', async () => {
    const program = new Program('pytorch', 1000 * MiB);
    read(program, 'context', 50, []);
    program.alloc(100 * MiB, 'a.py:1');
    read(program, 'before-graph', 160);
    read(program, 'graph', 164);
    read(program, 'failure', 194, [POOL, { name: 'nvidia/libnccl.so.2', bytes: 30 * MiB }]);
    program.oom(50 * MiB, 10 * MiB, 'a.py:2');
    const { card, ooms } = await program.explain();
    expect(mebibytes(card!.parts)).toEqual({
      'another process': 796,
      "PyTorch's pool": 100,
      context: 50,
      NCCL: 30,
      'modules and local memory': 10,
      'executable graphs': 4,
    });
    expect(ooms[0]!.verdict).toContain('796 MiB of the card goes to another process');
  });

  it('blames no other process where the list does not show this one', async () => {
    const program = new Program('pytorch', 1000 * MiB);
    program.alloc(100 * MiB, 'a.py:1');
    read(program, 'growth', null);
    expect((await program.explain()).card!.parts).toMatchObject([{ kind: 'unknown' }, { kind: 'pool' }]);
  });

  it('adds up in a real recording', async () => {
    const { parts, usedBytes, processBytes } = (await explained('holders/whole_card')).card!;
    // As the program itself had nvidia-smi print it.
    expect(processBytes).toBe(1682 * MiB);
    expect(sumOf(parts, ({ bytes }) => bytes)).toBe(usedBytes);
    expect(mebibytes(parts)).toMatchObject({
      context: 518,
      NCCL: 388,
      'cuBLAS workspaces': 32,
      'executable graphs': 4,
    });
  });
});

it('explains pinned host memory, and its leak', async () => {
  const { pinned } = await (await insightsOf('recordings/train.pinned')).explain();
  expect(pinned).toMatchObject([{ leaks: [{ name: 'train.py:85' }], verdict: expect.stringContaining('60 MiB') }]);
});

describe("a snapshot's cuBLAS workspaces", () => {
  const workspaces = ({ peak }) => peak.owners.find(({ name }) => name === 'cuBLAS workspaces')?.bytes;

  it('are those of a recording of the same program', async () => {
    expect(workspaces(await explained('traces/pytorch/plain.pickle'))).toBe(65 * MiB);
    expect(workspaces(await explained('recordings/train.plain'))).toBe(65 * MiB);
  });

  it('are not outputs of their size that pile up', async () => {
    const program = new Program('pytorch');
    const layer = ['/env/site-packages/torch/nn/modules/linear.py:9:forward', 'a.py:1'];
    for (let step = 0; step < 3; step++) program.alloc(32 * MiB, ...layer);
    program.free(program.alloc(MiB, ...layer));
    const { devices } = await (await program.insights({ sees: { accesses: false } })).explain();
    expect(workspaces(devices[0])).toBeUndefined();
  });
});
