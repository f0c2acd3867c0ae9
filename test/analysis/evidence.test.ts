import { describe, expect, it } from 'vitest';
import { HEURISTICS } from '../../analysis/evidence/heuristics.ts';
import { HOST } from '../../analysis/events.ts';
import {
  BASE,
  ELSEWHERE,
  GRAPH_BASE,
  MAIN,
  PINNED_BASE,
  pointer,
  POOL,
  read,
  run,
  Scenario,
  SIDE,
  write,
} from './scenario.ts';

const NEXT = BASE + 1024n;
const MATMUL = { operator: 'aten::mm', name: 'nvjet_tst' };
const word = (address) => pointer(address, 'struct-word');

/** Would be an unsafe reuse, were the side stream's pointer judged. */
const reusedAfter = (block, access) => (s) => {
  s.alloc(block);
  s.work(SIDE, [access], MATMUL);
  s.free(block);
  s.alloc(block);
  s.work(MAIN, [write(block)]);
};

const afterFree = (accesses, more) => (s) => {
  for (const block of [BASE, NEXT]) s.alloc(block);
  s.free(NEXT);
  s.work(MAIN, accesses, more);
};

const SETS_ASIDE = {
  'unused-slot': (s) => s.work(MAIN, [], { unusedWords: 1 }),
  'outside-operator': reusedAfter(BASE, { ...pointer(BASE), remark: 'outside-operator' }),
  'generator-state': reusedAfter(BASE, { ...write(BASE, 8), remark: 'generator-state' }),
  remapped: reusedAfter(BASE, { ...pointer(BASE), remark: 'remapped' }),
  'host-word-in-operator': reusedAfter(PINNED_BASE, { ...pointer(PINNED_BASE), remark: 'unexplained' }),
  'no-block': (s) => s.work(MAIN, [pointer(BASE)]),
  'stale-word': afterFree([word(NEXT)], MATMUL),
  'library-spare': afterFree([pointer(NEXT + 64n)], MATMUL),
  'end-of-freed': afterFree([pointer(BASE), pointer(NEXT)]),
  'library-word': (s) => {
    s.alloc(BASE);
    s.work(MAIN, [write(BASE)]);
    s.work(SIDE, [word(BASE)], MATMUL);
  },
  'operator-streams': (s) => {
    s.alloc(BASE);
    for (const stream of [MAIN, SIDE]) s.at(1).work(stream, [pointer(BASE)], { operator: 'aten::lstm' });
  },
  'computation-streams': (s) => {
    s.emit({ type: 'pool', id: POOL, allocator: 'bfc', name: 'GPU_0_bfc', graphPrivate: false });
    s.alloc(BASE);
    for (const stream of [MAIN, SIDE]) s.at(1).work(stream, [pointer(BASE)], { name: 'loop_add_fusion' });
  },
  'unpinned-host': (s) => {
    s.acquire(ELSEWHERE, { registration: 'host-registered', device: HOST });
    s.release(ELSEWHERE, { method: 'unregister' });
    s.work(SIDE, [read(ELSEWHERE)]);
  },
  'lasting-table': (s) => {
    for (const block of [BASE, NEXT]) s.alloc(block);
    s.work(MAIN, [write(BASE)], { kind: 'copy', table: [NEXT] });
    for (let launch = 0; launch < 2; launch++) s.work(MAIN, [pointer(BASE)]);
  },
  'graph-memory-in-table': (s) => {
    for (const block of [BASE, GRAPH_BASE]) s.alloc(block);
    s.work(MAIN, [write(BASE)], { kind: 'copy', table: [GRAPH_BASE] });
  },
  'not-followed': (s) => {
    s.alloc(BASE);
    s.watched(MAIN, [word(BASE)], []);
  },
  'inside-sparse-run': (s) => {
    for (const block of [BASE, NEXT, NEXT + 1024n]) s.alloc(block);
    s.watched(MAIN, [], [run('write', BASE, 3072, true)]);
  },
  'library-over-read': (s) => {
    s.alloc(BASE);
    s.work(MAIN, [write(BASE)]);
    s.watched(MAIN, [pointer(BASE)], [run('read', BASE, 1100)], { name: 'cutlass::gemm' });
  },
  'gap-in-span': (s) => {
    s.alloc(BASE);
    s.work(MAIN, [write(BASE, 2048)]);
  },
};

it.each(Object.keys(HEURISTICS))('%s raises no finding, and is counted with its line', (heuristic) => {
  const s = new Scenario({ language: 'native' });
  SETS_ASIDE[heuristic](s);
  expect(s.analyse()).toMatchObject({ findings: [], evidence: { setAside: [{ heuristic, count: 1 }] } });
  expect(s.limit('set-aside')).toHaveLength(1);
});

it('only warns about a pointer that no tensor of an operator explains', () => {
  const s = new Scenario();
  reusedAfter(BASE, { ...pointer(BASE + 64n), remark: 'unexplained' })(s);
  expect(s.findings()).toMatchObject([['unsafe-reuse', 'warning', expect.anything(), expect.anything()]]);
});

it('counts accesses by how they are known', () => {
  const s = new Scenario();
  s.alloc(BASE);
  s.work(MAIN, [write(BASE)], { kind: 'memset' });
  s.work(MAIN, [write(BASE)], { kind: 'collective' });
  s.work(MAIN, [
    { ...write(BASE), evidence: 'operator' },
    { ...pointer(BASE), mode: 'read' },
    pointer(BASE),
    word(BASE),
  ]);
  expect(s.analyse().evidence).toEqual({ observed: 1, declared: 3, guessed: 2, setAside: [] });
});

describe('a pointer at the end of the previous argument', () => {
  function outcome({ source = '', name = 'scale(float*, float*)', requested = 1024, before = (s) => s }) {
    const s = new Scenario({ language: 'native', source });
    s.alloc(BASE, requested, { size: 1024 });
    s.alloc(NEXT);
    before(s);
    s.at(1).work(SIDE, [pointer(BASE), pointer(NEXT)], { name });
    s.free(NEXT);
    s.alloc(NEXT);
    s.work(MAIN, [write(NEXT)]);
    return [...s.findings().map(([, severity]) => severity), ...s.questions().map(([kind]) => kind)];
  }

  it.each(['scale<<<1, 1>>>(data, scale);', 'scale<<<1, 1>>>(data, last_scale);', 'scale<<<1, 1>>>(p, p + n);', ''])(
    'is an open question, whatever the source says: %j',
    (source) => expect(outcome({ source })).toEqual(['end-pointer']),
  );

  it('is a block of its own where the types differ, or padding lies between', () => {
    expect(outcome({ name: 'scale(float*, int*)' })).toEqual(['error']);
    expect(outcome({ requested: 1000 })).toEqual(['error']);
  });

  it('is a block of its own once the kernel has been given two that lie apart', () => {
    const before = (s) => {
      s.work(MAIN, [pointer(NEXT), pointer(BASE)], { name: 'scale(float*, float*)' });
      s.sync({ context: 1 });
    };
    expect(outcome({ before })).toEqual(['error']);
  });
});

describe('open questions', () => {
  it('name every pair of lines that share a block with unknown extents, each once', () => {
    const s = new Scenario();
    s.alloc(BASE);
    s.at(1).work(MAIN, [pointer(BASE)]);
    const lines = [2, 3, 4, 5, 6, 7, 8];
    for (const line of [2, ...lines]) s.at(line).work(SIDE, [pointer(BASE)]);
    expect(s.questions()).toEqual(lines.map((line) => ['unknown-extents', 1, line]));
    expect(s.analyse().unseen[0].count).toBe(2);
    expect(s.analyse().notes).toEqual([expect.stringMatching(/^not-checked: Two streams/)]);
  });

  it('are all counted, however many there are', () => {
    const s = new Scenario();
    s.alloc(BASE);
    s.work(MAIN, [pointer(BASE)]);
    for (let line = 0; line < 700; line++) s.work(SIDE, [pointer(BASE)]);
    const open = s.analyse().unseen.filter(({ open }) => open);
    expect([open.length, open.reduce((sum, { count }) => sum + count, 0)]).toEqual([501, 700]);
  });

  it.each([
    [[2, 1], true],
    [[1, 2], false],
  ])("ask about an output that another graph's replay overwrote: replays %j, %s", (replays, asks) => {
    const s = new Scenario();
    s.alloc(GRAPH_BASE);
    s.node(1, [pointer(GRAPH_BASE)]);
    s.free(GRAPH_BASE);
    s.alloc(GRAPH_BASE);
    s.node(2, [write(GRAPH_BASE)]);
    for (const exec of replays) s.chain(exec, exec);
    const launches = replays.map((exec) => s.launch(exec));
    const reader = s.work(MAIN, [read(GRAPH_BASE)]);
    expect(s.questions()).toEqual(asks ? [['shared-graph-pool', launches[1], reader]] : []);
  });

  it("ask about the program's own work on another process's memory, but not a library's", () => {
    const s = new Scenario();
    s.acquire(ELSEWHERE, { registration: 'ipc' });
    s.work(MAIN, [write(ELSEWHERE)], { kind: 'memset', operator: 'c10d::allreduce_' });
    const line = s.work(MAIN, [read(ELSEWHERE)], { kind: 'copy', operator: 'aten::copy_' });
    expect(s.questions()).toEqual([['shared-with-process', line]]);
  });

  it("ask about a freed block's address in the struct of a hand-written kernel", () => {
    const s = new Scenario();
    s.alloc(BASE);
    const lines = [s.free(BASE), s.work(MAIN, [word(BASE)])];
    expect(s.questions()).toEqual([['freed-in-struct', ...lines]]);
  });

  it.each([
    [write(BASE, 512), true],
    [write(BASE), false],
    [pointer(BASE), false],
  ])('ask about a read of bytes that nothing wrote: after %o, %s', (access, asks) => {
    const s = new Scenario();
    const allocation = s.alloc(BASE);
    s.work(MAIN, [access]);
    const reader = s.work(MAIN, [read(BASE)]);
    expect(s.questions()).toEqual(asks ? [['unwritten-bytes', allocation, reader]] : []);
  });

  it('do not ask that once work has gone unrecorded', () => {
    const s = new Scenario();
    s.alloc(BASE);
    s.emit({ type: 'note', kind: 'not-checked', text: 'Paused.', blindSpot: 'paused' });
    s.work(MAIN, [read(BASE)]);
    expect([s.questions(), s.limit('paused')]).toEqual([[], []]);
  });

  it("ask about a graph's copy from ordinary host memory, but not from pinned", () => {
    const s = new Scenario();
    for (const block of [BASE, PINNED_BASE]) s.alloc(block);
    const upload = { kind: 'copy', name: 'cuMemcpyHtoDAsync' };
    const captured = s.node(1, [write(BASE)], upload);
    s.node(2, [write(BASE), read(PINNED_BASE)], upload);
    s.chain(1, 1, 2);
    expect(s.questions()).toEqual([]);
    const launch = s.launch(1);
    expect(s.questions()).toEqual([['pageable-graph-copy', captured, launch]]);
  });

  it('stand for a log that is cut short, and for a source without accesses', () => {
    const s = new Scenario({ sees: { accesses: false } });
    s.emit({ type: 'note', kind: 'cut-short', text: 'It ends early.' });
    expect(s.questions()).toEqual([['no-accesses'], ['cut-short']]);
  });
});

describe('limits', () => {
  it('name a pinned copy that the host did not wait for on the spot, a repeated upload first', () => {
    const s = new Scenario();
    for (const block of [BASE, PINNED_BASE]) s.alloc(block);
    const upload = [write(BASE), read(PINNED_BASE)];
    s.at(1).work(MAIN, upload);
    s.at(1).sync({ stream: MAIN });
    s.work(MAIN, upload, { hostWaits: 'completion' });
    expect(s.limit('pinned-in-flight')).toBeUndefined();
    const [first, again] = [s.work(MAIN, upload), s.work(MAIN, upload)];
    expect(s.limit('pinned-in-flight')).toEqual([again, first]);
  });

  it('name a hand-written kernel that is handed an uploaded table', () => {
    const s = new Scenario();
    s.alloc(BASE);
    s.work(MAIN, [write(BASE, 32)], { kind: 'copy' });
    s.work(MAIN, [pointer(BASE)], MATMUL);
    const line = s.work(MAIN, [pointer(BASE)]);
    expect(s.limit('pointer-table')).toEqual([line]);
  });

  it('name an allocation that kernels use at many offsets', () => {
    const s = new Scenario();
    s.acquire(ELSEWHERE);
    for (const offset of [0n, 256n, 512n, 768n]) s.at(1).work(MAIN, [pointer(ELSEWHERE + offset)]);
    expect(s.limit('unannotated-pool')).toBeUndefined();
    for (const offset of [64n, 128n]) s.at(1).work(MAIN, [pointer(ELSEWHERE + offset)]);
    expect(s.limit('unannotated-pool')).toEqual([1]);
  });

  it("name a graph's kernel behind a programmatic edge", () => {
    const s = new Scenario();
    s.alloc(BASE);
    const line = s.node(1, [pointer(BASE)]);
    s.emit({ type: 'graph-exec', exec: 1, steps: [{ node: 1, after: [], startsEarly: true }] });
    s.launch(1);
    expect(s.limit('dependent-launch')).toEqual([line]);
  });

  it('name few kernels, hand-written ones first, and those that may start early', () => {
    const s = new Scenario();
    s.alloc(BASE);
    for (let line = 0; line < 9; line++) s.work(MAIN, [write(BASE)], { ...MATMUL, startsEarly: true });
    const line = s.work(MAIN, [pointer(BASE)], { startsEarly: true });
    expect(s.limit('kernel-footprints')).toHaveLength(5);
    expect([s.limit('kernel-footprints')[0], s.limit('dependent-launch')]).toEqual([line, [line]]);
  });
});
