// Findings on the pools of JAX, TensorFlow and MXNet.
import { expect, it } from 'vitest';
import { AUTOTUNING } from '../../analysis/blame.ts';
import { BASE, MAIN, PINNED_BASE, PINNED_POOL, pointer, POOL, read, run, Scenario, SIDE, write } from './scenario.ts';

function withPool(name: string, { id = POOL, allocator = 'bfc', ...options } = {}) {
  const s = new Scenario({ pools: false, ...options });
  const [address, device, registration] = id === POOL ? [BASE, 0, 'device'] : [PINNED_BASE, -1, 'host-allocated'];
  s.emit({ type: 'pool', id, allocator, name, graphPrivate: false });
  s.acquire(address, { size: 0x10000, device, registration });
  s.call({ type: 'segment-add', address, size: 0x10000, device, pool: id, stream: null, registration: null });
  return s;
}

function reuse(s: Scenario, allocation = {}) {
  s.alloc(BASE, 1024, { stream: null });
  Object.assign(s.events.at(-1), allocation);
  s.at(2).work(SIDE, [read(BASE)]);
  s.free(BASE);
  s.alloc(BASE, 1024, { stream: null });
  s.at(3).work(MAIN, [write(BASE)]);
  return s.analyse().findings[0];
}

it("words a fix for a stream without a name in each framework's terms", () => {
  expect(reuse(withPool('GPU_0_bfc')).fix).toMatch(/^XLA reuses a block .* main:2 before main:3\. In an FFI handler/);
  expect(reuse(withPool('MXNet storage', { allocator: 'other' })).fix).toMatch(/^MXNet reuses .*`kTempSpace`/);
  const s = withPool('GPU_0_bfc');
  s.emit({ type: 'frame', id: 50, file: 'tensorflow', line: null, function: 'MatMul', language: 'operator' });
  s.emit({ type: 'stack', id: 50, frame: 50, parent: 0 });
  expect(reuse(s, { stack: 50 }).fix).toMatch(/^TensorFlow reuses .*`Compute` returns\.$/);
});

it('has the host wait for a stream that has a name', () => {
  const s = withPool('GPU_0_bfc', { source: 'with metrics:\n    cupy.square(x)\ny = step()' });
  s.emit({ type: 'pool', id: 9, allocator: 'cupy', name: 'CuPy', graphPrivate: false });
  expect(reuse(s).edit).toMatchObject({ code: 'metrics.synchronize()', line: 3 });
});

it('has a borrower wait for the array', () => {
  const s = withPool('GPU_0_bfc', { source: 'x = step()\nwith metrics:\n    cupy.square(x)' });
  s.alloc(BASE);
  s.at(1).work(MAIN, [write(BASE)]);
  s.at(3).work(SIDE, [read(BASE)]);
  expect(s.analyse().findings[0].fix).toMatch(/^Call `jax.block_until_ready` on the array before main:3/);
});

it("leaves a question open between XLA's kernel and a hand-written one of the same call", () => {
  const s = withPool('GPU_0_bfc');
  s.alloc(BASE);
  s.at(1).work(SIDE, [pointer(BASE)], { name: 'my_handler' });
  s.at(1).work(MAIN, [pointer(BASE)], { name: 'input_reduce_fusion_2' });
  expect(s.questions()).toEqual([['unknown-extents', 1]]);
});

it.each([
  ['xla_gpu_host_bfc', MAIN, []],
  ['xla_gpu_host_bfc', SIDE, ['unsafe-reuse']],
  ['gpu_host_bfc', MAIN, ['unsafe-reuse']],
])('judges a pinned block of %s that stream %i takes over', (name, stream, kinds) => {
  const s = withPool(name, { id: PINNED_POOL });
  s.alloc(PINNED_BASE);
  s.work(MAIN, [read(PINNED_BASE)], { kind: 'copy' });
  s.call({ type: 'free', address: PINNED_BASE, device: -1, reusable: true });
  s.alloc(PINNED_BASE);
  s.work(stream, [write(PINNED_BASE)], { kind: 'copy' });
  expect(s.findings().map(([kind]) => kind)).toEqual(kinds);
});

it.each([
  [AUTOTUNING, []],
  [null, ['uninitialised-read']],
])('judges a read of an unwritten block by the operator %s', (operator, kinds) => {
  const s = withPool('GPU_0_bfc');
  s.alloc(BASE);
  s.watched(MAIN, [pointer(BASE)], [run('read', BASE)], { operator });
  expect([s.findings().map(([kind]) => kind), s.questions()]).toEqual([kinds, []]);
});

it.each([
  ['void kernel<getrf_wo_pivot_params_<float>>', 256, []],
  ['void kernel<getrf_wo_pivot_params_<float>>', 260, ['out-of-bounds']],
  ['cupy_fill', 256, ['out-of-bounds']],
])('judges %s, which writes %i bytes of a request for 160', (name, bytes, kinds) => {
  const s = withPool('GPU_0_bfc');
  s.alloc(BASE, 512, { requestedSize: 160 });
  s.watched(MAIN, [pointer(BASE)], [run('write', BASE, bytes)], { name });
  expect(s.findings().map(([kind]) => kind)).toEqual(kinds);
});
