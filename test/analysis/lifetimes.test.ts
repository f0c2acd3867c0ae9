import { expect, it } from 'vitest';
import { Catalog } from '../../analysis/catalog.ts';
import { formatBytes, parseBytes } from '../../analysis/units.ts';
import { BASE, ELSEWHERE, POOL, Scenario } from './scenario.ts';

const peaksOf = (s: Scenario) => {
  const { allocations, peaks } = s.analyse().devices.find(({ device }) => device === 0);
  return { allocations, ...Object.fromEntries(Object.entries(peaks).map(([level, peak]) => [level, peak?.bytes])) };
};

it('counts a pending block as requested but no longer as allocated', () => {
  const s = new Scenario();
  s.alloc(BASE, 1024, { requestedSize: 1000 });
  s.free(BASE, false);
  s.alloc(BASE + 1024n, 512, { requestedSize: 500 });
  s.emit({ type: 'reusable', address: BASE, device: 0 });
  expect(peaksOf(s)).toMatchObject({ allocations: 2, requested: 1500, allocated: 1024, pendingFree: 1024 });
  const [block] = s.analyse().blocks;
  expect(block.deferred && block.allocTime < block.freeTime && block.freeTime < block.reusableTime).toBe(true);
});

it("keeps driver allocations out of a pool's figures, and makes them the figures where there is no pool", () => {
  const pooled = new Scenario();
  const plain = new Scenario({ pools: false });
  for (const s of [pooled, plain]) s.acquire(ELSEWHERE, { size: 4096 });
  expect(peaksOf(pooled)).toMatchObject({ allocations: 0, reserved: 0x20000, outOfPool: 4096 });
  expect(peaksOf(plain)).toMatchObject({ allocations: 1, allocated: 4096, reserved: 4096, outOfPool: undefined });
});

it('matches a release to its device in a source that sees no kernels', () => {
  const s = new Scenario({ pools: false, sees: { accesses: false } });
  s.acquire(ELSEWHERE, { device: 1 });
  s.release(ELSEWHERE);
  expect(s.analyse().blocks[0].freeTime).not.toBeNull();
});

it('gives no reserved peak for a device whose reserve was never seen', () => {
  const s = new Scenario({ pools: false });
  s.alloc(BASE);
  expect(peaksOf(s)).toMatchObject({ allocated: 1024, reserved: undefined });
});

it('splits a segment when its middle is unmapped, exactly, near 2^64', () => {
  const s = new Scenario();
  const top = 2n ** 64n - 3000n;
  s.call({
    type: 'segment-add',
    address: top,
    size: 3000,
    device: 0,
    pool: POOL,
    stream: null,
    registration: 'virtual',
  });
  s.call({ type: 'segment-remove', address: top + 1001n, size: 1000, device: 0 });
  const parts = s.analyse().segments.filter(({ continued }) => continued);
  expect(parts.map(({ address, size }) => [address - top, size])).toEqual([
    [0n, 1001],
    [2001n, 999],
  ]);
});

it.each([
  [['__device_stub__Z4fillPii', 'fill', 'run']],
  [['__device_stub__Z4fillIiE', 'void __wrapper__device_stub_fill<int>', 'void fill<int>', 'run']],
  [['nvtxMemRegionsRegister', 'Pool::take', 'run']],
])("blames the user's call, not a kernel's host stub or the inside of a pool: %j", (names) => {
  const catalog = new Catalog();
  names.toReversed().forEach((name, parent) => {
    const id = parent + 1;
    catalog.declare({ type: 'frame', id, file: '/app/a.cu', line: id, function: name, language: 'native' });
    catalog.declare(catalog.withoutKernelStub({ type: 'stack', id, frame: id, parent }));
  });
  expect(catalog.site(names.length).function).toBe('run');
});

it('reads and writes sizes', () => {
  expect(['512', '1.5KiB', '2 GB', '3g'].map(parseBytes)).toEqual([512, 1536, 2e9, 3 * 2 ** 30]);
  expect(() => parseBytes('lots')).toThrow('"lots" is not a size');
  expect([0, 1023, 1 << 24, 6291456000].map(formatBytes)).toEqual(['0 B', '1023 B', '16 MiB', '5.86 GiB']);
});
