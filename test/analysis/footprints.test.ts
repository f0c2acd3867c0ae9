import { describe, expect, it } from 'vitest';
import {
  BASE,
  ELSEWHERE,
  GRAPH_BASE,
  MAIN,
  PINNED_BASE,
  pointer,
  read,
  run,
  Scenario,
  SIDE,
  write,
} from './scenario.ts';

const NEXT = BASE + 1024n;

function filled(...blocks) {
  const s = new Scenario({ deep: true });
  const lines = blocks.map((block) => s.alloc(block));
  for (const block of blocks) s.work(MAIN, [write(block)], { kind: 'memset' });
  s.sync({ context: 1 });
  return { s, lines };
}

describe('races', () => {
  it.each([
    [256n, true],
    [512n, false],
  ])('are settled by the page that a kernel picks: at %s, %s', (page, races) => {
    const { s } = filled(BASE);
    const earlier = s.work(SIDE, [read(BASE + 256n, 256)], { kind: 'copy' });
    const later = s.watched(MAIN, [pointer(BASE)], [run('write', BASE + page, 256)]);
    expect([s.findings(), s.questions()]).toEqual([races ? [['stream-race', 'error', earlier, later]] : [], []]);
    if (races) expect(s.analyse().findings[0]).toMatchObject({ size: 256, later: { known: 'observed' } });
  });

  it('are found in a pool without annotations', () => {
    const s = new Scenario();
    s.acquire(ELSEWHERE, { size: 4096 });
    const view = [pointer(ELSEWHERE, 'struct-word')];
    const lines = [MAIN, SIDE].map((stream) => s.watched(stream, view, [run('write', ELSEWHERE + 1024n)]));
    expect(s.findings()).toEqual([['stream-race', 'error', ...lines]]);
  });

  it('spare atomics, and leave open what a polled flag may order', () => {
    const { s } = filled(BASE, NEXT);
    for (const stream of [MAIN, SIDE]) s.watched(stream, [pointer(BASE)], [run('atomic', BASE)]);
    expect([s.findings(), s.questions()]).toEqual([[], []]);
    s.sync({ context: 1 });
    const both = [pointer(BASE), pointer(NEXT)];
    s.watched(MAIN, both, [run('write', NEXT), run('write', BASE, 4)]);
    s.watched(SIDE, both, [run('read', NEXT), run('read', BASE, 4)]);
    expect([s.findings(), s.questions().length]).toEqual([[], 1]);
  });

  it('fall back on the arguments when the footprint never comes', () => {
    const { s } = filled(BASE);
    const lines = [s.work(SIDE, [read(BASE, 256)]), s.work(MAIN, [pointer(BASE)], { launch: 1, watched: true })];
    expect(s.questions()).toEqual([['unknown-extents', ...lines]]);
  });

  it('name --deep as a remedy only where it would see more', () => {
    const remedy = (info, kernel) => {
      const s = new Scenario(info);
      s.alloc(BASE);
      for (const stream of [MAIN, SIDE]) s.work(stream, [pointer(BASE)], kernel);
      return s.analyse().unseen[0].remedy.includes('--deep');
    };
    const strided = { operator: 'aten::add_', name: 'void at::native::elementwise_kernel' };
    expect([remedy({}, {}), remedy({ deep: true }, {}), remedy({}, strided)]).toEqual([true, false, false]);
  });
});

describe('out-of-bounds', () => {
  it('names the neighbour and the bytes that an overrun reaches', () => {
    const { s, lines } = filled(BASE, NEXT);
    const later = s.watched(MAIN, [pointer(BASE)], [run('write', BASE, 1536)]);
    expect(s.findings()).toEqual([['out-of-bounds', 'error', lines[1], later]]);
    expect(s.analyse().findings[0]).toMatchObject({ address: NEXT, size: 512 });
  });

  it.each([
    ['past the end, into a hole', run('read', NEXT, 1100)],
    ['before the start', run('write', NEXT - 8n, 64)],
  ])('covers a run %s', (_, stray) => {
    const { s, lines } = filled(NEXT);
    const later = s.watched(MAIN, [pointer(NEXT)], [stray]);
    expect(s.findings()).toEqual([['out-of-bounds', 'error', lines[0], later]]);
  });

  it('gives one finding for an overrun through the rounding', () => {
    const s = new Scenario();
    s.alloc(BASE, 100, { size: 512 });
    s.watched(MAIN, [pointer(BASE)], [run('write', BASE, 600)]);
    expect(s.findings().map(([, severity]) => severity)).toEqual(['error']);
  });

  it('spares two arguments that lie side by side, and blocks that a table leads to', () => {
    const { s } = filled(BASE, NEXT, NEXT + 4096n);
    s.watched(MAIN, [pointer(BASE), pointer(NEXT)], [run('write', BASE, 2048), run('read', NEXT + 4096n)]);
    expect([s.findings(), s.questions()]).toEqual([[], []]);
  });

  it.each([
    ['read', []],
    ['write', ['warning']],
  ])("a %s of a block's rounding gives %j", (mode, severities) => {
    const s = new Scenario();
    s.alloc(BASE, 100, { size: 512 });
    s.work(MAIN, [write(BASE, 100)]);
    s.watched(MAIN, [pointer(BASE)], [run(mode, BASE, 512)]);
    expect(s.findings().map(([, severity]) => severity)).toEqual(severities);
  });
});

describe('an address that was kept', () => {
  it('is blamed on the line that made its block, not on a temporary that came and went', () => {
    const { s, lines } = filled(BASE, NEXT);
    s.free(NEXT);
    s.at(1).alloc(NEXT);
    s.at(1).free(NEXT);
    const later = s.watched(MAIN, [pointer(BASE)], [run('read', BASE, 32), run('read', NEXT)]);
    expect(s.findings()).toEqual([['use-after-free', 'error', lines[1], later]]);
  });

  it("in a graph's struct is an error once the kernel is seen to follow it", () => {
    const { s } = filled(BASE);
    const earlier = s.node(1, [pointer(BASE, 'struct-word')]);
    s.chain(1, null, 1);
    s.free(BASE);
    const later = s.call({ type: 'graph-launch', exec: 1, stream: MAIN, launch: 7, watched: true });
    s.emit({ type: 'footprint', launch: 7, kernels: [{ step: 1, complete: true, runs: [run('write', BASE)] }] });
    expect(s.findings()).toEqual([['stale-graph-pointer', 'error', earlier, later]]);
  });
});

describe('uninitialised-read', () => {
  const declared = (access) => ({ ...access, evidence: 'operator' });

  function halfWritten() {
    const s = new Scenario();
    const allocation = s.alloc(BASE);
    s.work(MAIN, [write(BASE, 512)]);
    s.alloc(NEXT);
    s.alloc(NEXT + 1024n, 4, { size: 512 });
    const reader = s.work(MAIN, [write(NEXT), read(BASE)].map(declared), { operator: 'aten::exp' });
    const total = (input) => {
      s.work(MAIN, [write(NEXT + 1024n, 4), input].map(declared), { operator: 'aten::sum' });
      s.work(MAIN, [read(NEXT + 1024n, 4)], { kind: 'copy' });
    };
    return { s, lines: [allocation, reader], total };
  }

  it('is an error once a scalar made of the bytes reaches the host', () => {
    const { s, lines, total } = halfWritten();
    total(read(NEXT));
    expect([s.findings(), s.questions()]).toEqual([[['uninitialised-read', 'error', ...lines]], []]);
  });

  it.each([
    ['sliced', read(NEXT, 512)],
    ['masked', { ...read(NEXT), dense: false }],
  ])('stays a question if the values are %s on the way', (_, input) => {
    const { s, lines, total } = halfWritten();
    total(input);
    expect([s.findings(), s.questions()]).toEqual([[], [['unwritten-bytes', ...lines]]]);
  });

  it('stays a question if the host downloads a whole batch, which it may trim', () => {
    const { s } = halfWritten();
    s.alloc(PINNED_BASE);
    s.work(MAIN, [write(PINNED_BASE), read(NEXT)], { kind: 'copy' });
    expect(s.findings()).toEqual([]);
  });

  it.each([
    ['accumulates into them', [run('atomic', BASE, 4)], 1],
    ['reads a block that nothing wrote', [run('read', BASE)], 1],
    ['reads back its own scratch', [run('read', BASE), run('write', BASE)], 0],
  ])('a kernel that %s', (_, runs, count) => {
    const s = new Scenario();
    s.alloc(BASE);
    s.watched(MAIN, [pointer(BASE)], runs);
    expect(s.findings()).toHaveLength(count);
  });

  it('is no error after a kernel that could have written the block through a table', () => {
    const s = new Scenario();
    for (const block of [BASE, NEXT]) s.alloc(block);
    s.work(MAIN, [pointer(NEXT)]);
    s.watched(MAIN, [pointer(BASE)], [run('read', BASE)]);
    expect([s.findings(), s.questions().length]).toEqual([[], 1]);
  });
});

it("finds a graph's output that another replay wrote over", () => {
  const s = new Scenario();
  s.alloc(GRAPH_BASE);
  s.node(1, [write(GRAPH_BASE)]);
  s.free(GRAPH_BASE);
  s.alloc(GRAPH_BASE);
  s.node(2, [write(GRAPH_BASE)]);
  for (const exec of [1, 2]) s.chain(exec, exec);
  s.launch(2);
  const lines = [s.launch(1), s.work(MAIN, [read(GRAPH_BASE)])];
  expect(s.findings()).toEqual([['graph-overwrite', 'error', ...lines]]);
});
