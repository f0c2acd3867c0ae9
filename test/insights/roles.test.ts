import { describe, expect, it } from 'vitest';
import { explained, MiB, Program, TORCH } from './program.ts';

const rolesOf = ({ peak }) => Object.fromEntries(peak.roles.map(({ role, bytes }) => [role, bytes]));

describe('a recording and a snapshot of one program', () => {
  it.each(['compile', 'fsdp', 'graph', 'leak', 'pinned', 'prefetch'])('agree on train.py %s', async (mode) => {
    const recorded = rolesOf(await explained(`recordings/train.${mode}`));
    const snapshot = rolesOf(await explained(`traces/pytorch/${mode}.pickle`));
    expect(snapshot.backward).toBeGreaterThan(100 * MiB);
    for (const role of ['weights', 'optimizer', 'forward', 'backward', 'other']) {
      expect(Math.abs((recorded[role] ?? 0) - (snapshot[role] ?? 0)), role).toBeLessThan(MiB);
    }
  });

  it('agree on a Llama', async () => {
    const snapshot = rolesOf(await explained('traces/pytorch/transformers_train.pickle.gz'));
    expect(snapshot.backward).toBeGreaterThan(50 * MiB);
    expect(rolesOf(await explained('recordings/transformers.train'))).toEqual(snapshot);
  });
});

it("lists a line's backward pass apart from its forward pass", async () => {
  const { owners } = (await explained('recordings/train.prefetch')).peak!;
  const ofLoss = owners.filter(({ site }) => site?.line === 54);
  expect(ofLoss.map(({ name, role, bytes }) => [name, role, Math.round(bytes / MiB)])).toEqual([
    ['train.py:54', 'forward', 192],
    ['train.py:54 (backward pass)', 'backward', 128],
  ]);
});

it('counts what a hook brings back from the host as backward', async () => {
  const { owners } = (await explained('recordings/train.offload')).peak!;
  expect(owners.find(({ site }) => site?.function === 'unpack_from_cpu')).toMatchObject({ role: 'backward' });
});

it('takes a callback for backward only where the backward pass surrounds it', async () => {
  const program = new Program('pytorch');
  program.alloc(MiB, 'model.py:3:forward', 'server.py:1:on_request');
  program.alloc(2 * MiB, 'model.py:3:forward', 'a.py:1:<module>');
  program.alloc(4 * MiB, 'model.py:3:forward', `${TORCH}/utils/checkpoint.py:1:unpack_hook`);
  program.alloc(8 * MiB);
  program.alloc(16 * MiB, `${TORCH}/optim/adam.py:1:step`, 'a.py:2:hook');
  program.alloc(32 * MiB, 'a.py:3:load', '/lib/python3.12/threading.py:1:_bootstrap');
  const shares = { forward: 3 * MiB, backward: 12 * MiB, optimizer: 16 * MiB, other: 32 * MiB };
  expect(rolesOf(await program.explain())).toEqual(shares);
});

it("counts a wrapping optimizer's helpers as the optimizer", async () => {
  const program = new Program();
  program.alloc(MiB, 'hybrid_optimizer.py:9:copy_gradients', 'hybrid_optimizer.py:2:step', 'a.py:1:<module>');
  expect(rolesOf(await program.explain())).toEqual({ optimizer: MiB });
});
