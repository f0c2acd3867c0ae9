import { describe, expect, it } from 'vitest';
import { HOST } from '../../analysis/events.ts';
import { BASE, ELSEWHERE, MAIN, PINNED_BASE, PINNED_POOL, pointer, read, Scenario, SIDE, write } from './scenario.ts';

const kinds = (s: Scenario) => s.findings().map(([kind]) => kind);
const [MIB, MS] = [2 ** 20, 1e6];

describe('a buffer that is never read', () => {
  function unread({ peak = 0, fromDriver = false, operator = null as string | null }) {
    const s = new Scenario({ language: 'native' });
    if (peak) s.alloc(BASE + 1024n, peak);
    const address = fromDriver ? ELSEWHERE : BASE;
    for (let call = 0; call < 10; call++) {
      if (fromDriver) s.at(1).acquire(address, { size: 4 });
      else s.at(1).alloc(address, 4);
      s.work(MAIN, [pointer(address)], { operator });
      if (fromDriver) s.release(address);
      else s.free(address);
    }
    return kinds(s).filter((kind) => kind === 'wasted-allocation').length;
  }

  it('matters in a pool only by its share of the peak', () => {
    expect([unread({ peak: 256 }), unread({ peak: 32768 })]).toEqual([1, 0]);
  });

  it('matters at any size if it comes from the driver', () => {
    expect(unread({ peak: 32768, fromDriver: true })).toBe(1);
  });

  it("is not the user's if a built-in operator made it", () => {
    expect(unread({ fromDriver: true, operator: 'aten::layer_norm' })).toBe(0);
  });
});

it.each([
  [100 * MIB, ['pinned-rounding']],
  [10_000 * MIB, []],
])('31 MiB of pinned rounding, beside a peak of %d bytes', (peak, expected) => {
  const s = new Scenario();
  const [pinned, device] = [1n << 40n, 1n << 41n];
  s.alloc(pinned, 64 * MIB, { requestedSize: 33 * MIB, pool: PINNED_POOL, device: HOST, stream: null });
  s.alloc(device, peak, { pool: 1 });
  expect(kinds(s)).toEqual(expected);
});

describe('a wait in a loop', () => {
  const OPERATOR = { operator: 'aten::mul' };
  const DOWNLOAD = { kind: 'copy', name: 'cuMemcpyDtoHAsync' };
  const OTHER = BASE + 1024n;
  const compute = (s: Scenario, stream = MAIN) => s.at(1).work(stream, [write(BASE)], OPERATOR);
  const download = (s: Scenario, stream = MAIN, to = PINNED_BASE) =>
    s.at(5).work(stream, [write(to), read(OTHER)], DOWNLOAD);

  function loop({
    before = (s: Scenario): unknown => compute(s),
    after = undefined as ((s: Scenario) => unknown) | undefined,
    scope = { context: 1 } as object,
    wait = { waitedNs: 5 * MS } as object,
    rounds = 10,
    stepNs = 10 * MS,
    source = '',
  } = {}) {
    const s = new Scenario({ source });
    for (const address of [BASE, OTHER, PINNED_BASE]) s.alloc(address);
    for (let round = 1; round <= rounds; round++) {
      before(s);
      s.at(2).call({ type: 'host-sync', time: round * stepNs, scope, call: 'cuCtxSynchronize', ...wait });
      after?.(s);
    }
    return s.analyse().findings;
  }

  it('is needless on one stream, and its time is given', () => {
    expect(loop()).toMatchObject([
      {
        kind: 'needless-wait',
        severity: 'advice',
        count: 10,
        message: expect.stringContaining("50 ms in this wait, 53% of its loop's time"),
        fix: expect.stringContaining('on one stream'),
        earlier: { stack: 1 },
        later: { stack: 2 },
      },
    ]);
  });

  it.each([{ context: 1 }, { stream: SIDE }])('can be left to the streams that it orders: %o', (scope) => {
    const after = (s: Scenario) => s.work(MAIN, [read(OTHER)], OPERATOR);
    const before = (s: Scenario) => {
      s.waitFor(SIDE, MAIN);
      s.work(SIDE, [write(OTHER)], OPERATOR);
    };
    expect(loop({ before, after, scope })).toMatchObject([{ fix: expect.stringContaining('`wait_stream`') }]);
  });

  it('can be narrowed to the one stream that downloads', () => {
    const before = (s: Scenario) => [compute(s), compute(s), download(s, SIDE)];
    expect(loop({ before })).toMatchObject([
      { fix: expect.stringContaining('Wait only for the stream'), earlier: { stack: 5, stream: SIDE } },
    ]);
  });

  it.each<[string, Parameters<typeof loop>[0]]>([
    ['follows a download', { before: (s) => [compute(s), download(s)] }],
    ['follows a download to pageable memory', { before: (s) => [compute(s), download(s, MAIN, ELSEWHERE)] }],
    ['follows a download of all else', { before: (s) => [compute(s), s.waitFor(SIDE, MAIN), download(s, SIDE)] }],
    ['comes just before a download', { after: (s) => [download(s), s.sync({ stream: MAIN })] }],
    ['follows guessed accesses', { before: (s) => s.work(MAIN, [pointer(BASE)]) }],
    ['follows a collective', { before: (s) => s.work(MAIN, [write(BASE)], { kind: 'collective' }) }],
    ['precedes a release', { after: (s) => [s.acquire(ELSEWHERE), s.release(ELSEWHERE)] }],
    ['is for a clock', { source: 'y = f(x)\ntorch.cuda.synchronize()\nend = time.perf_counter()' }],
    ['is rare', { rounds: 4 }],
    ['is a small part of the loop', { stepNs: 100 * MS }],
    ['was not timed', { wait: {} }],
  ])('is left alone if it %s', (_, options) => {
    expect(loop(options)).toEqual([]);
  });
});
