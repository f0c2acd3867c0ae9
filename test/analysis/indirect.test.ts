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

const [X, Y, TABLE] = [BASE, BASE + 0x2000n, BASE + 0x8000n];

describe('a tensor descriptor', () => {
  const descriptor = { ...pointer(X), size: 512, remark: 'descriptor' };

  it('of a freed block is an error at the line that made the block', () => {
    const s = new Scenario();
    const made = s.alloc(X);
    s.free(X);
    const launch = s.work(MAIN, [descriptor]);
    expect(s.findings()).toEqual([['use-after-free', 'error', made, launch]]);
  });

  it.each([{ operator: 'aten::mm' }, { name: 'void cutlass::device_kernel<Gemm>(Params)' }])(
    "is one more word of a library's struct: %o",
    (kernel) => {
      const s = new Scenario();
      s.alloc(X);
      s.free(X);
      s.work(MAIN, [descriptor], kernel);
      expect([s.findings(), s.questions()]).toEqual([[], []]);
    },
  );
});

describe('a table of addresses', () => {
  function started() {
    const s = new Scenario();
    const [madeX, madeY] = [X, Y, TABLE].map((address) => s.alloc(address));
    const upload = (table: bigint[], source = []) =>
      s.at(1).work(MAIN, [write(TABLE, 32), ...source], { kind: 'copy', table });
    const launch = (stream = MAIN, more = {}) => s.work(stream, [pointer(TABLE)], more);
    return { s, madeX, madeY, upload, launch, verdict: () => [...s.findings(), ...s.questions()] };
  }

  it('is an error if a freed block is put in it', () => {
    const { s, madeX, upload, launch, verdict } = started();
    s.free(X);
    upload([X, X, Y]);
    const line = launch();
    expect(verdict()).toEqual([['use-after-free', 'error', madeX, line]]);
  });

  it('stays an error, and no question, when a loop does that again', () => {
    const { s, upload, launch, verdict } = started();
    s.free(X);
    for (let step = 0; step < 2; step++) {
      upload([X, X, Y]);
      s.at(2);
      launch();
    }
    expect(verdict()).toEqual([['use-after-free', 'error', expect.anything(), 2]]);
  });

  it('is an error if all its blocks are freed before its first launch, even once the bytes have a new owner', () => {
    const { s, madeX, upload, launch, verdict } = started();
    upload([X]);
    s.free(X);
    s.alloc(X);
    const line = launch();
    expect(verdict()).toEqual([['use-after-free', 'error', madeX, line]]);
  });

  it('is a question if only some are freed, or after its first launch', () => {
    const { s, upload, launch, verdict } = started();
    upload([X, Y]);
    const freedX = s.free(X);
    const first = launch();
    const freedY = s.free(Y);
    const second = launch();
    expect(verdict()).toEqual([
      ['freed-in-table', freedX, first],
      ['freed-in-table', freedX, second],
      ['freed-in-table', freedY, second],
    ]);
  });

  it('is a question for an entry left from the upload before', () => {
    const { s, upload, launch, verdict } = started();
    upload([X, Y]);
    launch();
    const freed = s.free(Y);
    upload([X, Y]);
    const line = launch();
    expect(verdict()).toEqual([['freed-in-table', freed, line]]);
  });

  it('may last while its blocks come back where they were', () => {
    const { s, upload, launch, verdict } = started();
    upload([X]);
    launch();
    s.free(X);
    s.alloc(X);
    launch();
    expect(verdict()).toEqual([]);
    expect(s.analyse().evidence.setAside).toMatchObject([{ heuristic: 'lasting-table', count: 1 }]);
  });

  it('may name memory that is mapped again', () => {
    const { s, upload, launch, verdict } = started();
    s.acquire(ELSEWHERE, { registration: 'virtual' });
    upload([ELSEWHERE]);
    s.release(ELSEWHERE, { method: 'unmap', size: 1024 });
    s.acquire(ELSEWHERE, { registration: 'virtual' });
    launch();
    expect(verdict()).toEqual([]);
  });

  it("may name the end of one of its blocks, and a graph's temporary", () => {
    const { s, upload, launch, verdict } = started();
    for (const address of [X + 1024n, GRAPH_BASE]) {
      s.alloc(address);
      s.free(address);
    }
    upload([X, X + 1024n, GRAPH_BASE]);
    launch();
    expect(verdict()).toEqual([]);
  });

  it.each([
    ['overwritten', (s) => s.work(MAIN, [write(TABLE + 8n, 8)])],
    ['overwritten by a graph', (s) => (s.node(1, [write(TABLE)]), s.chain(1, 1), s.launch(1))],
    ['freed', (s) => (s.free(TABLE), s.alloc(TABLE))],
  ])('is forgotten once %s', (_, end) => {
    const { s, upload, launch, verdict } = started();
    s.free(X);
    upload([X]);
    end(s);
    launch();
    expect(verdict()).toEqual([]);
  });

  it('is not believed while the GPU is still to fill its source', () => {
    const { s, upload, launch, verdict } = started();
    s.alloc(PINNED_BASE);
    s.work(MAIN, [write(PINNED_BASE), read(Y)], { kind: 'copy' });
    s.free(X);
    upload([X], [read(PINNED_BASE, 32)]);
    launch();
    expect(verdict()).toEqual([]);
  });

  it("is data to PyTorch's own kernels", () => {
    const { s, upload, launch, verdict } = started();
    s.free(X);
    upload([X]);
    launch(MAIN, { operator: 'aten::add' });
    expect(verdict()).toEqual([]);
  });

  it('gives no race error', () => {
    const { s, upload, launch, verdict } = started();
    upload([X, Y]);
    s.waitFor(SIDE, MAIN);
    const line = launch(SIDE);
    const overwrite = s.work(MAIN, [write(Y)]);
    s.free(X);
    s.alloc(X);
    const reuse = s.work(MAIN, [write(X)]);
    expect(verdict()).toEqual([
      ['unsafe-reuse', 'warning', line, reuse],
      ['unknown-extents', line, overwrite],
    ]);
  });

  it('yields to a footprint', () => {
    const { s, upload, verdict } = started();
    s.free(X);
    upload([X, Y]);
    s.watched(MAIN, [pointer(TABLE)], [run('read', TABLE, 16), run('read', Y)]);
    expect(verdict().filter(([kind]) => kind !== 'uninitialised-read' && kind !== 'unwritten-bytes')).toEqual([]);
  });
});

describe("a library's parameter that no tensor explains", () => {
  const library = { name: 'void cublasLt::reduce(float const*)', operator: 'aten::mm' };
  const unexplained = (address: bigint, evidence = 'parameter') => ({
    ...pointer(address, evidence),
    remark: 'unexplained',
  });

  function severityAfterFree(accesses, prepare?: (s: Scenario) => void) {
    const s = new Scenario();
    s.alloc(X);
    s.alloc(X + 1024n);
    prepare?.(s);
    s.node(1, accesses, library);
    s.chain(1, 1);
    s.free(X + 1024n);
    s.launch(1);
    return s.findings().map(([kind, severity]) => `${kind} ${severity}`);
  }

  it('is firm at the start of a block that only libraries use', () => {
    const usedByLibrary = (s) => s.work(MAIN, [write(X + 1024n)], library);
    expect(severityAfterFree([unexplained(X + 1024n)], usedByLibrary)).toEqual(['stale-graph-pointer error']);
  });

  it.each([
    ['inside the block', [unexplained(X + 1040n)], undefined],
    ['in a struct', [unexplained(X + 1024n, 'struct-word')], undefined],
    ['at the end of another argument', [pointer(X), unexplained(X + 1024n)], undefined],
    ['at a tensor', [unexplained(X + 1024n)], (s) => s.work(MAIN, [write(X + 1024n)])],
  ])('stays in doubt %s', (_, accesses, prepare) => {
    expect(severityAfterFree(accesses, prepare)).toEqual(['stale-graph-pointer warning']);
  });
});
