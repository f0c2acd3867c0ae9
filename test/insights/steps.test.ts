import { describe, expect, it } from 'vitest';
import { explained, MiB, Program, TORCH } from './program.ts';

const times = (count: number, body: (index: number) => void) => Array.from({ length: count }, (_, k) => body(k));

class Training extends Program {
  private readonly states = new Set<string>();

  use(...frames: string[]): void {
    this.free(this.alloc(MiB, ...frames));
  }

  pass(): void {
    this.use('model.py:1:forward', 'a.py:1:<module>');
    this.backward();
  }

  backward(): void {
    this.use('model.py:9:backward');
  }

  /** A call at `line` of the optimizer named `owner`, whose first call makes its state. */
  update({ kind = 'AdamW', line = 2, owner = `${kind} ${line}`, inside = () => {} } = {}): void {
    this.range(`Optimizer.step#${kind}.step`, () => {
      inside();
      const frames = [`${TORCH}/optim/optimizer.py:1:wrapper`, `a.py:${line}:<module>`];
      if (!this.states.has(owner)) this.alloc(MiB, ...frames);
      this.states.add(owner);
      this.use(...frames);
    });
  }
}

const SHAPES: Record<string, (run: Training, step: number) => void> = {
  'an optimizer for each shard, with work between them'(run) {
    run.pass();
    times(4, () => {
      run.use('engine.py:1:prepare', 'a.py:2:<module>');
      run.update();
    });
  },
  'optimizers inside a wrapper'(run) {
    run.pass();
    run.update({ kind: 'Hybrid', inside: () => times(3, () => run.update()) });
  },
  'two classes, one after the other'(run) {
    run.pass();
    run.update({ kind: 'Muon' });
    run.update();
  },
  'gradient accumulation'(run) {
    times(3, () => run.pass());
    times(2, () => run.update());
  },
  'an optimizer in each gradient hook'(run) {
    run.pass();
    times(6, () => {
      run.update();
      run.backward();
    });
  },
  'a closure that runs the pass twice'(run) {
    run.update({ kind: 'LBFGS', inside: () => times(2, () => run.pass()) });
  },
  'rival models, each with its own pass'(run) {
    times(2, (model) => {
      run.pass();
      run.update({ line: 2 + model });
    });
  },
  'one optimizer, called from two lines'(run, step) {
    run.pass();
    run.update({ line: 2 + (step % 2), owner: 'the same' });
  },
  'a change of optimizer'(run, step) {
    run.pass();
    run.update({ kind: step < 3 ? 'AdamW' : 'SGD' });
  },
  'a call that only sets up state'(run, step) {
    if (step === 0) run.update();
    run.pass();
    run.update();
  },
  'passes that a graph replays after a warm-up'(run, step) {
    if (step < 2) run.pass();
    times(2, () => run.update());
  },
  'no backward pass'(run) {
    run.use('model.py:1:forward', 'a.py:1:<module>');
    run.update({ kind: 'Wrapper', inside: () => run.update() });
  },
  "a framework's own range around each shard"(run) {
    run.pass();
    times(4, () => run.range('ShardedOptimizer._optimizer_step', () => run.use('engine.py:1:apply')));
  },
  'nested ranges of one name'(run) {
    run.range('step', () => times(2, () => run.range('step', () => run.pass())));
  },
};

describe('a step is counted once', () => {
  it.each(Object.keys(SHAPES))('with %s', async (shape) => {
    const run = new Training();
    times(5, (step) => SHAPES[shape](run, step));
    expect((await run.explain()).growth.steps).toMatchObject({ count: 5, foundBy: 'annotation' });
  });

  it.each([
    ['pipeline_micro_batches', 4],
    ['ddp_hooks_and_fsdp', 12],
    ['lightning_fit', 8],
  ])('in the recording of %s', async (name, count) => {
    expect((await explained(`recordings/${name}`)).growth.steps).toMatchObject({ count, foundBy: 'annotation' });
  });
});

it('does not take the shards of two steps for enough steps', async () => {
  const run = new Training();
  times(2, (step) => SHAPES['an optimizer for each shard, with work between them'](run, step));
  expect((await run.explain()).growth.steps).toBeNull();
});

it('gives a leak for each step, not for each optimizer', async () => {
  const run = new Training();
  times(5, (step) => {
    run.alloc(8 * MiB, 'a.py:7:<module>');
    SHAPES['an optimizer for each shard, with work between them'](run, step);
  });
  expect((await run.explain()).growth.leaks).toMatchObject([{ name: 'a.py:7', bytesPerStep: 8 * MiB }]);
});
