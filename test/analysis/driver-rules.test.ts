// What CUDA's headers say of green contexts, graphs that free, and memory that is mapped twice or has no address.
import { describe, expect, it } from 'vitest';
import { BASE, ELSEWHERE, LEGACY, MAIN, read, Scenario, SIDE, write } from './scenario.ts';

describe('green contexts', () => {
  const [PRIMARY, FIRST, SECOND] = [1, 11, 12];

  /** Each green context's default stream has the context's number. */
  function races(writer: number, between: (s: Scenario) => void, reader: number): boolean {
    const s = new Scenario();
    for (const id of [FIRST, SECOND]) {
      const green = { context: id, parentContext: PRIMARY, flavor: 'legacy', handle: null, thread: null };
      s.emit({ type: 'stream', id, device: 0, ...green });
    }
    s.alloc(BASE);
    s.work(writer, [write(BASE)]);
    between(s);
    s.work(reader, [read(BASE)]);
    const { findings } = s.analyse();
    if (writer !== MAIN) for (const { edit } of findings) expect(edit?.code).toBe('torch.cuda.synchronize()');
    return findings.length > 0;
  }

  const relay = (from: number, to: number) => (s: Scenario) => {
    s.call({ type: 'event-record', event: 1, scope: { context: from } });
    s.call({ type: 'event-wait', event: 1, scope: { context: to } });
  };
  const destroy = (s: Scenario) => s.emit({ type: 'destroy', what: 'context', id: FIRST });

  it.each<[string, number, (s: Scenario) => void, number, boolean]>([
    ['have default streams of their own', FIRST, () => {}, SECOND, true],
    ["do not wait for the primary's", LEGACY, () => {}, FIRST, true],
    ['record their own work', FIRST, relay(FIRST, SECOND), SECOND, false],
    ["record nobody else's", MAIN, relay(FIRST, SECOND), SECOND, true],
    ['wait alone', FIRST, relay(FIRST, SECOND), MAIN, true],
    ["are covered by the primary's record and wait", FIRST, relay(PRIMARY, PRIMARY), SECOND, false],
    ['synchronise alone', MAIN, (s) => s.sync({ context: FIRST }), SIDE, true],
    ['are not waited for as they are destroyed', FIRST, destroy, MAIN, true],
    [
      'are synchronised by the primary even then',
      FIRST,
      (s) => (destroy(s), s.sync({ context: PRIMARY })),
      MAIN,
      false,
    ],
  ])('%s', (_, writer, between, reader, expected) => {
    expect(races(writer, between, reader)).toBe(expected);
  });
});

it.each([true, false])('a graph frees its last allocation at launch, with a wait for the reader: %s', (waits) => {
  const s = new Scenario({ pools: false });
  const action = { does: 'alloc', address: ELSEWHERE, size: 1024, device: 0, stack: s.stack() };
  s.emit({ type: 'graph-node', node: 1, action });
  s.node(2, [write(ELSEWHERE)]);
  const steps = [1, 2].map((node) => ({ node, after: node > 1 ? [0] : [] }));
  s.emit({ type: 'graph-exec', exec: 1, freesAtLaunch: true, steps });
  s.launch(1);
  s.waitFor(SIDE, MAIN);
  const reader = s.work(SIDE, [read(ELSEWHERE)]);
  if (waits) s.waitFor(MAIN, SIDE);
  const relaunch = s.launch(1);
  expect(s.findings()).toEqual(waits ? [] : [['free-in-flight', 'error', reader, relaunch]]);
});

describe('a copy that reads its source in any order', () => {
  const EARLY = { kind: 'copy', startsEarly: true };

  it("races with its own stream's earlier write, but not with its later one", () => {
    const s = new Scenario();
    s.alloc(BASE);
    const lines = [s.work(MAIN, [write(BASE)]), s.work(MAIN, [read(BASE)], EARLY)];
    s.work(MAIN, [write(BASE)]);
    expect(s.findings()).toEqual([['stream-race', 'error', ...lines]]);
    expect(s.analyse().findings[0]!.fix).toContain('cudaMemcpySrcAccessOrderStream');
  });

  it('tells the host nothing of the stream when it ends within the call', () => {
    const s = new Scenario();
    s.alloc(BASE, 2048);
    const earlier = s.work(MAIN, [write(BASE + 1024n)]);
    s.work(MAIN, [read(BASE)], { ...EARLY, hostWaits: 'completion' });
    s.work(SIDE, [write(BASE)]);
    const later = s.work(SIDE, [read(BASE + 1024n)]);
    expect(s.findings()).toEqual([['stream-race', 'error', earlier, later]]);
  });
});

describe('the peak', () => {
  const MAPPING = { registration: 'virtual', physical: 1 };
  const peakOf = (s: Scenario) => s.analyse().devices[0]!.peaks.allocated!.bytes;

  it('counts an array while it lives', () => {
    const s = new Scenario({ pools: false });
    for (const array of [1, 2]) {
      s.call({ type: 'array-create', array, size: 5000, device: 0 });
      if (array === 1) s.call({ type: 'array-destroy', array });
    }
    s.acquire(BASE);
    expect(peakOf(s)).toBe(5000 + 1024);
    const arrays = s.analyse().blocks.filter(({ label }) => label === 'CUDA array');
    expect(arrays.map(({ freeTime }) => freeTime === null)).toEqual([false, true]);
  });

  it.each([{ registration: 'ipc' }, { registration: 'stream-ordered', borrowed: true }])(
    'leaves out %j',
    (imported) => {
      const s = new Scenario({ pools: false });
      s.acquire(BASE);
      s.acquire(ELSEWHERE, { size: 4096, ...imported });
      s.release(ELSEWHERE, { method: imported.borrowed ? 'free' : 'ipc-close' });
      s.acquire(BASE + 1024n);
      expect(peakOf(s)).toBe(2048);
    },
  );

  it('counts physical memory once, for as long as any mapping of it lives', () => {
    const s = new Scenario({ pools: false });
    const unmap = (address: bigint) => s.release(address, { method: 'unmap', size: 1024 });
    s.acquire(BASE, MAPPING);
    s.acquire(ELSEWHERE, MAPPING);
    unmap(BASE);
    expect(peakOf(s)).toBe(1024);
    s.acquire(BASE, { size: 100 });
    unmap(ELSEWHERE);
    s.acquire(ELSEWHERE, { size: 1000 });
    expect(peakOf(s)).toBe(1124);
  });
});

it("adds annotations to a block's label, each once", () => {
  const s = new Scenario();
  s.alloc(BASE, 1024, { label: 'forward' });
  for (const label of ['saved', 'saved']) s.emit({ type: 'label', address: BASE, device: 0, label });
  expect(s.analyse().blocks.find(({ pool }) => pool !== null)!.label).toBe('forward; saved');
});
