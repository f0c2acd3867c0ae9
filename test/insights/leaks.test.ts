import { describe, expect, it } from 'vitest';
import { explained, MiB, Program, TORCH } from './program.ts';

const leaksOf = async (program: Program) =>
  (await program.explain()).growth.leaks.map(({ name, bytesPerStep }) => [name, bytesPerStep / MiB]);

/** A loop whose steps each use a temporary and then do `body`. */
function loop(count: number, annotation: string | null, body: (program: Program, step: number) => void): Program {
  const program = new Program();
  return program.steps(
    count,
    (step) => {
      const batch = program.alloc((8 + (step % 3)) * MiB, 'a.py:1');
      body(program, step);
      program.free(batch);
    },
    annotation,
  );
}

describe('recorded runs', () => {
  it('names the line that keeps the logits', async () => {
    const { leaks, steps } = (await explained('traces/pytorch/leak.pickle')).growth;
    expect(steps).toMatchObject({ count: 4, foundBy: 'annotation' });
    expect(leaks).toMatchObject([{ name: 'train.py:57', bytesPerStep: 64 * MiB, blocksPerStep: 1 }]);
  });

  it.each(['plain', 'compile', 'fsdp', 'llama', 'oom', 'pinned', 'prefetch'])('finds none in %s', async (name) => {
    const { growth } = await explained(`traces/pytorch/${name}.pickle`);
    expect(growth).toMatchObject({ leaks: [], growingBuffers: [], verdict: expect.stringMatching(/^No leak/) });
  });

  it.each(['cpp_stacks', 'graph'])('does not judge the two steps of %s', async (name) => {
    expect((await explained(`traces/pytorch/${name}.pickle`)).growth).toMatchObject({ steps: null, leaks: [] });
  });
});

describe.each([
  ['annotated', 'train_step'],
  ['unannotated', null],
])('%s steps', (_, annotation) => {
  it('finds a leak among blocks that come and go on the same line', async () => {
    const program = loop(6, annotation, (program) => {
      const temporary = program.alloc(4 * MiB, 'a.py:2');
      program.alloc(4 * MiB, 'a.py:2');
      program.free(temporary);
    });
    expect(await leaksOf(program)).toEqual([['a.py:2', 4]]);
  });

  it('averages a leak on every fourth step', async () => {
    const program = loop(40, annotation, (program, step) => step % 4 === 1 && program.alloc(8 * MiB, 'a.py:2'));
    expect(await leaksOf(program)).toEqual([['a.py:2', expect.closeTo(2, 0)]]);
  });

  it('finds a leak that starts late', async () => {
    const program = loop(100, annotation, (program, step) => step >= 70 && program.alloc(MiB, 'a.py:2'));
    expect(await leaksOf(program)).toEqual([['a.py:2', 1]]);
  });

  it('does not take warm-up for a leak', async () => {
    expect(await leaksOf(loop(8, annotation, (program, step) => step < 4 && program.alloc(MiB, 'a.py:2')))).toEqual([]);
  });

  it('does not take a list that is cleared now and then for a leak', async () => {
    const kept: bigint[] = [];
    const program = loop(29, annotation, (program, step) => {
      if (step % 10 === 0) program.free(...kept.splice(0));
      kept.push(program.alloc(MiB, 'a.py:2'));
    });
    expect(await leaksOf(program)).toEqual([]);
  });

  it("does not take an optimizer's lazily made state for a leak", async () => {
    const program = loop(6, annotation, (program) =>
      program.alloc(MiB, `${TORCH}/optim/adam.py:5:_init_group`, 'a.py:2'),
    );
    expect(await leaksOf(program)).toEqual([]);
  });

  it('finds a leak in a closure that the optimizer calls', async () => {
    const program = loop(6, annotation, (program) =>
      program.alloc(MiB, 'a.py:2:training_step', `${TORCH}/optim/adam.py:5:step`),
    );
    expect(await leaksOf(program)).toEqual([['a.py:2', 1]]);
  });

  it('finds a leak that is released only as the program exits', async () => {
    const kept: bigint[] = [];
    const program = loop(6, annotation, (program) => kept.push(program.alloc(MiB, 'a.py:2')));
    program.free(...kept);
    expect(await leaksOf(program)).toEqual([['a.py:2', 1]]);
  });
});

it('finds a leak in an evaluation loop after training', async () => {
  const program = loop(4, 'train_step', () => {});
  program.steps(
    8,
    () => {
      const batch = program.alloc(MiB, 'eval.py:1');
      program.alloc(2 * MiB, 'eval.py:2');
      program.free(batch);
    },
    null,
  );
  expect(await leaksOf(program)).toEqual([['eval.py:2', 2]]);
});

it('does not take the layers of a forward pass that runs out of memory for steps', async () => {
  const program = new Program();
  const call = `${TORCH}/nn/modules/module.py:1:_call_impl`;
  program.alloc(MiB, 'model.py:10:forward', call, 'a.py:1');
  for (let layer = 0; layer < 30; layer++) {
    const inLayer = (line: number) => [`model.py:${line}:forward`, call, 'model.py:12:forward', call, 'a.py:1'];
    const temporary = program.alloc(MiB, ...inLayer(3));
    program.alloc(64 * MiB, ...inLayer(4));
    program.free(temporary);
  }
  program.oom(64 * MiB, 0, 'a.py:1');
  expect((await program.explain()).growth).toMatchObject({ steps: null, leaks: [] });
});

it('blames an out-of-memory error on the leak before it', async () => {
  const program = loop(10, null, (program) => program.alloc(100 * MiB, 'a.py:2'));
  program.oom(100 * MiB, 0, 'a.py:2');
  expect((await program.explain()).ooms[0]!.advice[0]).toMatch(/^Stop the leak at a.py:2/);
});

it('does not count ranges that allocate nothing as steps', async () => {
  const program = new Program();
  program.alloc(MiB, 'a.py:1');
  program.steps(10, () => {}, 'XlaPass:#module=jit_step#');
  expect((await program.explain()).growth.steps).toBeNull();
});

it('does not raise an alarm over a list of losses', async () => {
  const { growth } = await loop(10, 'step 1', (program) => program.alloc(512, 'a.py:2')).explain();
  expect(growth).toMatchObject({ leaks: [], negligible: [{ name: 'a.py:2', bytesPerStep: 512 }] });
});

it('words a leak without a stack as a leak, and says how to find its line', async () => {
  const { verdict, advice } = (await loop(6, 'step', (program) => program.alloc(4 * MiB)).explain()).growth;
  expect(verdict).toMatch(/^An unknown line leaks 4 MiB a step/);
  expect(advice).toEqual([expect.stringContaining('memlane record')]);
});
