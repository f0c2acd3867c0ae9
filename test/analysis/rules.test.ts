import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { HOST } from '../../analysis/events.ts';
import {
  BASE,
  ELSEWHERE,
  GRAPH_BASE,
  LEGACY,
  MAIN,
  PEER_LEGACY,
  PINNED_BASE,
  pointer,
  POOL,
  read,
  Scenario,
  SIDE,
  write,
} from './scenario.ts';

const ASYNC = { registration: 'stream-ordered', call: 'cuMemAllocAsync', stream: MAIN };
const FREE_ASYNC = { method: 'free-async', stream: MAIN };
const REFUSED = { error: 'CUDA_ERROR_INVALID_VALUE' };

/** A block that a side stream reads, and that is then freed. */
function dropped(access = read(BASE), size = 1024) {
  const s = new Scenario();
  s.alloc(BASE, size);
  const earlier = s.work(SIDE, [access]);
  s.free(BASE);
  return { s, earlier };
}

describe('unsafe-reuse', () => {
  it('outlasts a tenant that never touched the bytes', () => {
    const { s, earlier } = dropped();
    s.alloc(BASE);
    s.free(BASE);
    s.alloc(BASE);
    const later = s.work(MAIN, [write(BASE)]);
    expect(s.findings()).toEqual([['unsafe-reuse', 'error', earlier, later]]);
  });

  it.each([1, 5, 40])('outlasts %i tenants that its own stream read, or wrote in part', (tenants) => {
    const s = new Scenario();
    s.alloc(BASE, 2048);
    const earlier = s.work(SIDE, [write(BASE, 2048)]);
    s.free(BASE);
    for (let i = 0; i < tenants; i++) {
      s.alloc(BASE, 2048);
      s.work(SIDE, [i % 2 ? read(BASE, 2048) : write(BASE)]);
      s.free(BASE);
    }
    s.alloc(BASE + 1024n);
    const later = s.work(MAIN, [read(BASE + 1024n)]);
    expect(s.findings()).toEqual([['unsafe-reuse', 'error', earlier, later]]);
  });

  it('remembers a write behind a later read', () => {
    const s = new Scenario();
    s.alloc(BASE);
    const earlier = s.work(SIDE, [write(BASE)]);
    s.work(SIDE, [read(BASE)]);
    s.free(BASE);
    s.alloc(BASE);
    const later = s.work(MAIN, [read(BASE)]);
    expect(s.findings()).toEqual([['unsafe-reuse', 'error', earlier, later]]);
  });

  it('spares the bytes of a split block that the old access left alone', () => {
    const { s } = dropped(read(BASE, 1024), 2048);
    s.alloc(BASE + 1024n);
    s.work(MAIN, [write(BASE + 1024n)]);
    expect(s.findings()).toEqual([]);
  });

  it('takes an unknown extent for the whole block, and gives the bytes in conflict', () => {
    const { s } = dropped(pointer(BASE), 2048);
    s.alloc(BASE + 1024n);
    s.work(MAIN, [write(BASE + 1280n, 256)]);
    expect(s.analyse().findings).toMatchObject([{ address: BASE + 1280n, size: 256 }]);
  });

  it('only warns about a word inside a struct', () => {
    const { s, earlier } = dropped(pointer(BASE, 'struct-word'));
    s.alloc(BASE);
    const later = s.work(MAIN, [write(BASE)]);
    expect(s.findings()).toEqual([['unsafe-reuse', 'warning', earlier, later]]);
  });

  it('counts one cause once, whichever line receives the block', () => {
    const s = new Scenario();
    for (let round = 0; round < 5; round++) {
      s.alloc(BASE);
      s.at(1).work(SIDE, [read(BASE)]);
      s.free(BASE);
      s.alloc(BASE);
      s.work(MAIN, [write(BASE)]);
      s.work(MAIN, [write(BASE)]);
      s.free(BASE);
      s.sync({ context: 1 });
    }
    expect(s.analyse().findings).toMatchObject([{ kind: 'unsafe-reuse', count: 5 }]);
  });

  it('keeps two dropped tensors apart', () => {
    const s = new Scenario();
    const blocks = [BASE, BASE + 1024n];
    for (const block of blocks) s.alloc(block);
    const lines = blocks.map((block) => s.work(SIDE, [read(block)]));
    for (const block of blocks) s.free(block);
    for (const block of blocks) s.alloc(block);
    for (const block of blocks) s.work(MAIN, [write(block)]);
    expect(s.findings().map(([, , earlier]) => earlier)).toEqual(lines);
  });

  it('counts handing out host memory as an access', () => {
    const s = new Scenario();
    s.alloc(PINNED_BASE);
    const earlier = s.work(MAIN, [read(PINNED_BASE)]);
    s.free(PINNED_BASE);
    const later = s.alloc(PINNED_BASE);
    expect(s.findings()).toEqual([['unsafe-reuse', 'error', earlier, later]]);
  });

  it('says that it did not check across a signal from outside', () => {
    const { s } = dropped();
    const wait = s.call({ type: 'event-wait', event: null, scope: { stream: MAIN } });
    s.alloc(BASE);
    s.work(MAIN, [write(BASE)]);
    expect([s.findings(), s.limit('outside-signal')]).toEqual([[], [wait]]);
  });
});

describe('several devices', () => {
  function peerRead(between) {
    const s = new Scenario();
    s.alloc(BASE);
    s.work(PEER_LEGACY, [read(BASE)]);
    between(s);
    s.free(BASE);
    s.alloc(BASE);
    s.work(LEGACY, [write(BASE)]);
    return s.findings().map(([kind]) => kind);
  }

  it('are not ordered by the legacy stream or a device sync', () => {
    expect(peerRead((s) => s.sync({ context: 1 }))).toEqual(['unsafe-reuse']);
  });

  it('are ordered by an event, or by a plain peer copy', () => {
    expect(peerRead((s) => s.waitFor(LEGACY, PEER_LEGACY))).toEqual([]);
    expect(peerRead((s) => s.work(LEGACY, [], { peerContexts: [2] }))).toEqual([]);
  });
});

describe('releases', () => {
  it('trust the wait that cudaFree makes, also for later work', () => {
    const { s } = dropped();
    s.acquire(ELSEWHERE);
    s.work(SIDE, [write(ELSEWHERE)]);
    s.release(ELSEWHERE);
    s.alloc(BASE);
    s.work(MAIN, [write(BASE)]);
    expect(s.findings()).toEqual([]);
  });

  it.each([{}, FREE_ASYNC])('do not wait for stream-ordered memory: %o', (how) => {
    const s = new Scenario();
    s.acquire(ELSEWHERE, ASYNC);
    s.waitFor(SIDE, MAIN);
    const earlier = s.work(SIDE, [read(ELSEWHERE)]);
    const later = s.release(ELSEWHERE, how);
    s.acquire(ELSEWHERE, ASYNC);
    s.work(MAIN, [write(ELSEWHERE)]);
    expect(s.findings()).toEqual([['free-in-flight', 'error', earlier, later]]);
  });

  it("see the work that a pool's freed blocks left running", () => {
    const s = new Scenario();
    s.acquire(ELSEWHERE, { registration: 'virtual' });
    s.alloc(ELSEWHERE, 512, { pool: 1 });
    const earlier = s.work(SIDE, [read(ELSEWHERE, 512)]);
    s.free(ELSEWHERE);
    const later = s.release(ELSEWHERE, { method: 'unmap', size: 1024 });
    expect(s.findings()).toEqual([['free-in-flight', 'error', earlier, later]]);
  });

  it('name the call that suits the registration', () => {
    const s = new Scenario();
    s.acquire(ELSEWHERE, { registration: 'host-registered', device: HOST });
    s.release(ELSEWHERE, { method: 'free-host', ...REFUSED });
    expect(s.analyse().findings).toMatchObject([
      { kind: 'release-mismatch', fix: expect.stringContaining('cudaHostUnregister') },
    ]);
  });

  it('fault an unknown address only when the run was seen from its start', () => {
    const kinds = (startsMidRun) => {
      const s = new Scenario({ startsMidRun });
      s.release(ELSEWHERE, REFUSED);
      return s.findings().map(([kind]) => kind);
    };
    expect([kinds(false), kinds(true)]).toEqual([['release-mismatch'], []]);
  });

  it('ignore a null pointer, and errors of a process on its way out', () => {
    const s = new Scenario();
    s.release(0n, REFUSED);
    s.release(ELSEWHERE, { error: 'CUDA_ERROR_DEINITIALIZED' });
    expect(s.findings()).toEqual([]);
  });
});

describe('use-after-free', () => {
  it('covers a block whose free is still pending', () => {
    const s = new Scenario();
    s.alloc(BASE);
    const earlier = s.free(BASE, false);
    const later = s.work(SIDE, [read(BASE)]);
    expect(s.findings()).toEqual([['use-after-free', 'error', earlier, later]]);
  });

  it("covers a pool's block whose pages are unmapped, until they are mapped again", () => {
    const s = new Scenario();
    s.acquire(ELSEWHERE, { registration: 'virtual' });
    s.alloc(ELSEWHERE, 1024, { pool: 1 });
    const earlier = s.release(ELSEWHERE, { method: 'unmap', size: 1024 });
    const later = s.work(MAIN, [pointer(ELSEWHERE)]);
    s.acquire(ELSEWHERE, { registration: 'virtual' });
    s.work(MAIN, [write(ELSEWHERE)]);
    expect(s.findings()).toEqual([['use-after-free', 'error', earlier, later]]);
  });

  it("ignores a spare pointer that a library's kernel holds into a hole, but not the user's own", () => {
    const kinds = (language, operator) => {
      const s = new Scenario({ language });
      s.alloc(BASE);
      s.free(BASE);
      s.work(MAIN, [pointer(BASE + 64n)], { operator });
      return s.findings().map(([kind]) => kind);
    };
    expect([kinds('python', 'aten::linalg_solve'), kinds('native', null)]).toEqual([[], ['use-after-free']]);
  });

  it('ignores struct words, empty copies, and host memory that is no longer pinned', () => {
    const { s } = dropped();
    s.work(SIDE, [pointer(BASE, 'struct-word'), read(BASE, 0)]);
    s.acquire(ELSEWHERE, { registration: 'host-registered', device: HOST });
    s.release(ELSEWHERE, { method: 'unregister' });
    s.work(SIDE, [read(ELSEWHERE)]);
    expect(s.findings()).toEqual([]);
  });
});

describe('stream-race', () => {
  const constPointer = (address) => ({ ...pointer(address), mode: 'read' });

  function pair(first, second) {
    const s = new Scenario();
    s.alloc(BASE, 2048);
    s.work(MAIN, [first]);
    s.work(SIDE, [second]);
    return [s.findings().length, s.questions().filter(([kind]) => kind === 'unknown-extents').length];
  }

  it('needs a proven overlap and a proven write', () => {
    expect(pair(write(BASE), read(BASE + 1023n))).toEqual([1, 0]);
    expect(pair(write(BASE), write(BASE + 1024n))).toEqual([0, 0]);
    expect(pair(read(BASE), read(BASE))).toEqual([0, 0]);
  });

  it('leaves a question open where either is unproven', () => {
    expect(pair(write(BASE), pointer(BASE))).toEqual([0, 1]);
    expect(pair(write(BASE), { ...write(BASE + 4n), dense: false })).toEqual([0, 1]);
    expect(pair(pointer(BASE), pointer(BASE))).toEqual([0, 1]);
  });

  it('takes an exact access that encloses a vague one as proof of overlap, but not of a write', () => {
    expect(pair(write(BASE, 2048), constPointer(BASE + 16n))).toEqual([1, 0]);
    expect(pair(write(BASE), constPointer(BASE))).toEqual([0, 1]);
    expect(pair({ ...write(BASE + 8n, 64), dense: false }, read(BASE))).toEqual([1, 0]);
    expect(pair(pointer(BASE), read(BASE, 2048))).toEqual([0, 1]);
    expect(pair(write(BASE, 2048), pointer(BASE, 'struct-word'))).toEqual([0, 1]);
  });

  it.each([
    [4, 0],
    [100, 1],
  ])('lets a kernel poll a flag that a copy sets: a block of %i bytes gives %i findings', (bytes, count) => {
    const s = new Scenario();
    s.alloc(BASE, bytes, { size: 512 });
    s.work(MAIN, [constPointer(BASE)]);
    s.work(SIDE, [write(BASE, bytes)]);
    expect(s.findings()).toHaveLength(count);
  });

  it.each([
    ['rms_norm', 0],
    ['triton_poi_fused_add_relu_0', 1],
  ])('lets a hand-written kernel ignore a plain pointer: %s gives %i findings', (name, count) => {
    const s = new Scenario();
    s.alloc(BASE);
    s.work(MAIN, [pointer(BASE)], { name });
    s.work(SIDE, [write(BASE)]);
    expect(s.findings()).toHaveLength(count);
  });

  it('lets a kernel tell the host through mapped memory that it is done', () => {
    const s = new Scenario();
    for (const block of [BASE, PINNED_BASE]) s.alloc(block);
    s.work(MAIN, [constPointer(BASE)]);
    s.work(MAIN, [pointer(PINNED_BASE)]);
    s.work(SIDE, [write(BASE)]);
    expect([s.findings(), s.questions()]).toMatchObject([
      [],
      [['unknown-extents', expect.anything(), expect.anything()]],
    ]);
  });

  it('sees a memset in every block that it spans', () => {
    const s = new Scenario();
    for (const block of [BASE, BASE + 1024n]) s.alloc(block);
    const earlier = s.work(SIDE, [write(BASE, 2048)]);
    const later = s.work(MAIN, [read(BASE + 1024n)]);
    expect(s.findings()).toEqual([['stream-race', 'error', earlier, later]]);
  });

  it('follows the rows of a pitched copy into later blocks', () => {
    const races = (offset) => {
      const s = new Scenario();
      for (const block of [BASE, BASE + 1024n]) s.alloc(block);
      s.work(SIDE, [{ ...write(BASE, 1900), rows: { width: 100, pitch: 600 } }]);
      s.work(MAIN, [read(BASE + offset, 50)]);
      return s.findings().length;
    };
    expect([races(1024n), races(1200n)]).toEqual([0, 1]);
  });

  it('counts and names a second buffer that the same wait would cure', () => {
    const s = new Scenario();
    const blocks = [BASE, BASE + 1024n];
    for (const block of blocks) s.alloc(block);
    blocks.forEach((block, index) => s.at(1 + index).work(SIDE, [write(block)]));
    blocks.forEach((block, index) => s.at(3 + index).work(MAIN, [read(block)]));
    expect(s.analyse().findings).toMatchObject([{ count: 2, fix: expect.stringContaining('main:2 with main:4') }]);
  });

  it('reports each stream that a reader failed to wait for', () => {
    const s = new Scenario();
    s.alloc(BASE, 2048);
    const writers = [s.work(SIDE, [write(BASE)]), s.work(LEGACY, [write(BASE + 1024n)])];
    s.work(MAIN, [read(BASE, 2048)]);
    expect(s.findings().map(([, , earlier]) => earlier)).toEqual(writers);
  });

  it('compares pitched copies byte for byte', () => {
    const tile = fc
      .record({ start: fc.nat(200), width: fc.integer({ min: 1, max: 20 }), gap: fc.nat(40), rows: fc.nat(20) })
      .map(({ start, width, gap, rows }) => {
        const pitch = width + gap;
        const bytes = Array.from(
          { length: (rows + 1) * width },
          (_, i) => start + Math.floor(i / width) * pitch + (i % width),
        );
        const access = write(BASE + BigInt(start), rows * pitch + width);
        return { bytes, access: gap > 0 ? { ...access, rows: { width, pitch } } : access };
      });
    const verdicts = new Set<boolean>();
    fc.assert(
      fc.property(tile, tile, (a, b) => {
        const collide = a.bytes.some((byte) => b.bytes.includes(byte));
        verdicts.add(collide);
        expect(pair(a.access, b.access)).toEqual([Number(collide), 0]);
      }),
      { seed: 20261225, numRuns: 400 },
    );
    expect(verdicts.size).toBe(2);
  });

  it('remembers an old write behind many later views of the block', () => {
    const s = new Scenario();
    s.alloc(BASE, 4096);
    const earlier = s.work(MAIN, [write(BASE, 4)]);
    for (let view = 1; view < 500; view++) s.work(MAIN, [write(BASE + BigInt(4 * view), 4)]);
    const later = s.work(SIDE, [read(BASE, 4)]);
    expect(s.findings()).toEqual([['stream-race', 'error', earlier, later]]);
  });
});

describe('graphs', () => {
  it('keep what their own pool frees, until the pool gives the memory back', () => {
    const s = new Scenario();
    s.alloc(GRAPH_BASE);
    const earlier = s.node(1, [write(GRAPH_BASE)]);
    s.free(GRAPH_BASE);
    s.chain(1, 1);
    s.launch(1);
    s.launch(1, SIDE);
    expect(s.findings()).toEqual([]);
    s.release(GRAPH_BASE);
    const later = s.launch(1);
    expect(s.findings()).toEqual([['stale-graph-pointer', 'error', earlier, later]]);
  });

  const branches = (s, exec, ...nodes) =>
    s.emit({ type: 'graph-exec', exec, steps: nodes.map((node) => ({ node, after: [] })) });

  it('check and store their temporaries', () => {
    const s = new Scenario();
    s.alloc(GRAPH_BASE);
    const lines = [1, 2].map((node) => s.node(node, [write(GRAPH_BASE)]));
    s.free(GRAPH_BASE);
    branches(s, 1, 1, 2);
    s.launch(1);
    expect(s.findings()).toEqual([['stream-race', 'error', ...lines]]);
    const { operations, blocks } = s.analyse();
    expect(operations.at(-1).accesses).toMatchObject([{ block: blocks[0].id, mode: 'write' }]);
  });

  /** Two nodes, each with a temporary of its own in the same bytes. */
  function aliased() {
    const s = new Scenario();
    const lines = [1, 2].map((node) => {
      s.alloc(GRAPH_BASE);
      const line = s.node(node, [pointer(GRAPH_BASE)]);
      s.free(GRAPH_BASE);
      return line;
    });
    return { s, lines };
  }

  it("see one branch's temporary reused by another", () => {
    const { s, lines } = aliased();
    branches(s, 1, 1, 2);
    s.launch(1);
    expect(s.findings()).toEqual([['unsafe-reuse', 'error', ...lines]]);
  });

  it('race when they share a pool and run at once', () => {
    const { s } = aliased();
    for (const exec of [1, 2]) s.chain(exec, exec);
    for (const exec of [1, 2]) s.launch(exec, MAIN);
    expect(s.findings()).toEqual([]);
    s.sync({ context: 1 });
    const lines = [s.launch(1, MAIN), s.launch(2, SIDE)];
    expect(s.findings()).toEqual([['stream-race', 'error', ...lines]]);
  });

  it.each([
    [false, 1],
    [true, 0],
  ])('whose owner checks their pointers at each launch (%s) give %i findings', (rebindsAtLaunch, count) => {
    const s = new Scenario();
    s.alloc(BASE);
    s.node(1, [write(BASE)]);
    s.emit({ type: 'graph-exec', exec: 1, steps: [{ node: 1, after: [] }], rebindsAtLaunch });
    s.free(BASE);
    s.alloc(BASE);
    s.launch(1);
    expect(s.findings()).toHaveLength(count);
  });

  it('follow a replaced step', () => {
    const s = new Scenario();
    for (const block of [BASE, BASE + 1024n]) s.alloc(block);
    s.node(1, [write(BASE)]);
    s.chain(1, 1);
    s.free(BASE);
    s.node(2, [write(BASE + 1024n)]);
    s.emit({ type: 'graph-step', exec: 1, step: 0, node: 2 });
    s.launch(1);
    expect(s.findings()).toEqual([]);
  });

  it('race with other streams at the line that launches them', () => {
    const s = new Scenario();
    s.alloc(BASE);
    s.node(1, [read(BASE)]);
    s.chain(1, 1);
    const earlier = s.launch(1);
    const later = s.work(SIDE, [write(BASE)]);
    expect(s.findings()).toEqual([['stream-race', 'error', earlier, later]]);
  });

  it('survive virtual memory being mapped again at the same address', () => {
    const s = new Scenario();
    s.acquire(ELSEWHERE, { registration: 'virtual' });
    s.node(1, [write(ELSEWHERE)]);
    s.chain(1, 1);
    s.release(ELSEWHERE, { method: 'unmap', size: 1024 });
    s.acquire(ELSEWHERE, { registration: 'virtual' });
    s.launch(1);
    expect(s.findings()).toEqual([]);
  });
});

describe('advice and blind spots', () => {
  it.each([
    [false, ['wasted-allocation']],
    [true, []],
  ])('a status buffer that is read once: %s', (readOnce, kinds) => {
    const s = new Scenario({ language: 'native' });
    for (let call = 0; call < 10; call++) {
      s.at(1).alloc(BASE, 4);
      s.work(MAIN, [pointer(BASE)]);
      if (readOnce && call === 9) s.work(MAIN, [read(BASE, 4)]);
      s.free(BASE);
    }
    expect(s.findings().map(([kind]) => kind)).toEqual(kinds);
  });

  it('gives the size of an opaque pool, but not of one that turns out to be visible', () => {
    const s = new Scenario();
    s.acquire(0x10000000n, { size: 3 << 20, opaqueOwner: 'XLA' });
    s.acquire(ELSEWHERE, { opaqueOwner: 'CuPy' });
    s.alloc(ELSEWHERE, 512, { pool: 1 });
    expect(s.analyse().notes).toEqual([expect.stringMatching(/^opaque-pool: XLA holds 3 MiB/)]);
  });
});

it("finds work on unmapped memory in a segment that begins with the driver's plain memory", () => {
  const s = new Scenario();
  const mapped = ELSEWHERE + 1024n;
  s.acquire(ELSEWHERE);
  s.acquire(mapped, { registration: 'virtual', call: 'cuMemMap' });
  s.call({ type: 'segment-add', address: ELSEWHERE, size: 2048, device: 0, pool: POOL, stream: MAIN });
  s.alloc(mapped, 1024, { pool: POOL });
  const earlier = s.release(mapped, { method: 'unmap', size: 1024 });
  const later = s.work(MAIN, [write(mapped)]);
  expect(s.findings()).toEqual([['use-after-free', 'error', earlier, later]]);
});
