import { describe, expect, it } from 'vitest';
import { BASE, LEGACY, MAIN, PINNED_BASE, read, Scenario, SIDE, write } from './scenario.ts';

const source = `def step(self):
    x = torch.ones(n)
    with torch.no_grad(), torch.cuda.stream(self.side):
        if ready:
            torch.mul(x[:8], 2, out=out)
        y.fill_(7)
        consume(batch)
    del x
    y = torch.full(n, 7)`;

const editOf = (s: Scenario) => s.analyse().findings.find(({ kind }) => kind === 'unsafe-reuse').edit;

function reuse(first: [number, number], second: [number, number], scenario = new Scenario({ source })) {
  scenario.at(2).alloc(BASE);
  scenario.at(first[1]).work(first[0], [read(BASE)]);
  scenario.at(8).free(BASE);
  scenario.alloc(BASE);
  scenario.at(second[1]).work(second[0], [write(BASE)]);
  return scenario;
}

describe('in PyTorch', () => {
  it('holds back a tensor that a side stream read, by its own name', () => {
    expect(editOf(reuse([SIDE, 5], [MAIN, 9]))).toMatchObject({
      code: 'x.record_stream(torch.cuda.current_stream())',
      line: 5,
    });
  });

  it('puts the line before a statement, never inside one', () => {
    const wrapped = source.replace('if ready:', 'y = torch.cat(').replace('torch.mul(x[:8], 2, out=out)', '[x, x])');
    expect(editOf(reuse([SIDE, 5], [MAIN, 9], new Scenario({ source: wrapped })))).toMatchObject({
      code: 'x.record_stream(torch.cuda.current_stream())',
      line: 4,
    });
  });

  it('offers no line to paste when it cannot tell the name', () => {
    const [finding] = reuse([SIDE, 7], [MAIN, 9]).analyse().findings;
    expect(finding).toMatchObject({ edit: null, fix: expect.stringContaining('the tensor allocated at main:2') });
  });

  it.each([
    ['cache = {"k": torch.ones(n)}', 'attend(q, cache["k"])', 'del cache["k"]', 'cache["k"]'],
    ['cache = {"k": torch.ones(n)}', 'attend(q, cache)', 'evict()', undefined],
    ['pair = load()', 'attend(pair.keys, pair.values)', 'del pair', undefined],
    ['batch = load()', 'model(batch["ids"].long(), batch["ids"].shape[0])', 'del batch', 'batch["ids"]'],
    ['x = torch.ones(n)', 'y = x.t() @ w', 'x = None', 'x'],
    ['out = f(a)', 'out = g(b, out=c)', 'pass', undefined],
    ['self.batch = load()', 'consume(self.batch)', 'self.batch = None', 'self.batch'],
  ])('after `%s`, `%s` and `%s`, names the tensor %s', (allocation, use, release, name) => {
    const lines = ['', allocation, '', '', use, '', '', release];
    const edit = editOf(reuse([SIDE, 5], [MAIN, 9], new Scenario({ source: lines.join('\n') })));
    expect(edit?.code.replace(/\.record_stream.*/, '')).toBe(name);
  });

  it("does not take a caller's variable for a local that died on its line", () => {
    const s = new Scenario({ source: 'a, b = make()\nkernel(a, b)\n\na = start()' });
    s.emit({ type: 'frame', id: 4, file: '/app/main', line: 4, function: 'caller', language: 'python' });
    s.emit({ type: 'stack', id: 4, frame: 4, parent: 0 });
    s.at(1).alloc(BASE);
    s.at(2).work(SIDE, [read(BASE)]);
    s.emit({ type: 'free', address: BASE, device: 0, reusable: true, stack: 4 });
    s.alloc(BASE);
    s.work(MAIN, [write(BASE)]);
    expect(editOf(s)).toBeNull();
  });

  it('makes a side stream wait before it uses a recycled block', () => {
    expect(editOf(reuse([LEGACY, 9], [SIDE, 6]))).toMatchObject({
      code: 'torch.cuda.current_stream().wait_stream(torch.cuda.default_stream())',
      line: 6,
    });
  });

  it('puts a wait before the call of a compiled function, not before its decorator', () => {
    const s = new Scenario({ source: '@torch.compile\ndef score(x): ...\nscore(batch)' });
    s.alloc(BASE);
    s.work(LEGACY, [write(BASE)]);
    const parent = s.at(3).stack();
    s.emit({ type: 'frame', id: 1, file: '/app/main', line: 1, function: 'score', language: 'python' });
    s.emit({ type: 'stack', id: 1, frame: 1, parent });
    s.work(SIDE, [read(BASE)]);
    s.events.at(-1).stack = 1;
    expect(s.analyse().findings[0].edit).toMatchObject({ line: 3 });
  });

  function refillPinned(s: Scenario) {
    s.at(2).alloc(PINNED_BASE);
    s.at(5).work(SIDE, [read(PINNED_BASE)]);
    s.at(8).free(PINNED_BASE);
    s.at(9).alloc(PINNED_BASE);
    return s;
  }

  it('makes the host wait for a pinned tensor, which has no record_stream', () => {
    expect(editOf(refillPinned(new Scenario({ source })))).toMatchObject({ code: 'self.side.synchronize()', line: 9 });
  });

  it("puts that wait in the user's code when a loader's thread receives the block", () => {
    const s = refillPinned(new Scenario({ source }));
    s.events.findLast(({ type }) => type === 'frame').file = '/lib/site-packages/torch/utils/data/_utils/pin_memory.py';
    expect(s.analyse().findings[0].fix).toContain('Add `self.side.synchronize()` after main:5');
  });

  it("offers no record_stream for another pool's block", () => {
    const s = new Scenario({ source });
    s.events.find(({ type }) => type === 'pool').allocator = 'nvtx';
    expect(editOf(reuse([SIDE, 5], [MAIN, 9], s)).code).toBe('torch.cuda.current_stream().wait_stream(self.side)');
  });

  it('prefers the wait when record_stream would leave another race behind', () => {
    const s = new Scenario({ source });
    s.alloc(PINNED_BASE);
    s.at(7).work(SIDE, [write(PINNED_BASE)]);
    reuse([SIDE, 5], [MAIN, 9], s)
      .at(9)
      .work(MAIN, [read(PINNED_BASE)]);
    expect(editOf(s)).toMatchObject({ code: 'torch.cuda.current_stream().wait_stream(self.side)', line: 9 });
  });
});

it('waits before a stream is destroyed, not after', () => {
  const s = new Scenario({ language: 'native', source: 'scale<<<1, 1, 0, job>>>(in);' });
  s.alloc(BASE);
  s.at(1).work(SIDE, [read(BASE)]);
  s.emit({ type: 'destroy', what: 'stream', id: SIDE });
  s.free(BASE);
  s.alloc(BASE);
  s.work(MAIN, [write(BASE)]);
  expect(editOf(s)).toMatchObject({ code: 'cudaStreamSynchronize(job);', place: 'after', line: 1 });
});

it.each([
  'scale<<<grid(n, 2), 256, 0, job->stream>>>(out, in);',
  'cudaLaunchCooperativeKernel(solve, 4, 256, args, 0, job->stream);',
  'CHECK(cub::DeviceReduce::Sum(scratch, bytes, in, out, n, job->stream));',
  'thrust::copy(thrust::cuda::par_nosync.on(job->stream), in, in + n, out);',
])('names the stream of `%s`', (launch) => {
  const s = reuse([SIDE, 5], [MAIN, 9], new Scenario({ language: 'native', source: `\n\n\n\n${launch}` }));
  expect(editOf(s)).toMatchObject({ code: 'cudaStreamSynchronize(job->stream);', line: 9 });
});

it('takes no last argument for the stream of a call that leaves its stream out', () => {
  const source = 'fill<<<1, 1, 0, job>>>(in);\ncudaMemcpyAsync(out, in, n, cudaMemcpyDeviceToDevice);';
  const s = new Scenario({ language: 'native', source });
  s.alloc(BASE);
  s.at(2).work(LEGACY, [write(BASE)]);
  s.at(1).work(SIDE, [read(BASE)]);
  expect(s.analyse().findings[0].edit.code).toBe('cudaStreamSynchronize(cudaStreamLegacy);');
});

it("blames a graph's launch, and says which node is meant", () => {
  const s = new Scenario();
  s.alloc(BASE);
  s.at(3).node(1, [read(BASE)]);
  s.chain(1, 1);
  s.at(7).launch(1, SIDE);
  s.work(MAIN, [write(BASE)]);
  expect(s.analyse().findings[0].earlier).toMatchObject({
    stack: 7,
    role: 'reads the block, in a graph (the node from main:3)',
  });
});
