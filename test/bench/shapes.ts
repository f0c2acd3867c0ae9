// Programs in the shapes of servers and large jobs. Each grows in proportion to `n`.
import { BASE, GRAPH_POOL, KIB, MIB, pointer, POOL, type Program, read, write } from './made-up-program.ts';

export interface Shape {
  /** At 1×. */
  n: number;
  /** What `n` counts. */
  what: string;
  command: string;
  /** `check` finds a fault in it, or leaves a question open. */
  exitCode?: 1 | 3;
  conf?: string;
  run(program: Program, n: number): void;
}

const PAGE = 4 * KIB;
const page = (index: number) => BASE + index * PAGE;
const segment = (index: number) => BASE + index * 2 * MIB;
const upTo = (n: number) => Array.from({ length: n }, (_, index) => index);
/** Distinct numbers below `n`, in a scattered order. */
const scattered = (index: number, n: number) => (index * 7919) % n;

const shape =
  (command: string) =>
  (n: number, what: string, run: Shape['run'], more: Partial<Shape> = {}): Shape => ({
    n,
    what,
    run,
    command,
    ...more,
  });
const [check, whatif, explain, summary] = ['check', 'whatif', 'explain', 'summary'].map((name) => shape(name));

/** Segments of two blocks, of which the first is freed. */
function halfEmptySegments(p: Program, n: number): void {
  for (const i of upTo(n)) {
    p.segment(segment(i), 2 * MIB);
    p.alloc(segment(i), MIB);
    p.alloc(segment(i) + MIB, MIB);
  }
  for (const i of upTo(n)) p.free(segment(i));
}

function refilledSegments(p: Program, n: number): void {
  halfEmptySegments(p, n);
  for (const i of upTo(n)) p.alloc(segment(i), MIB);
}

function failures(p: Program, n: number): void {
  halfEmptySegments(p, n);
  for (let round = 0; round < n; round++) {
    p.log.add('oom', { size: 40 * MIB, deviceFreeBytes: MIB, pool: POOL, stream: p.main, stack: p.line(11) });
    p.alloc(BASE, MIB);
    p.free(BASE);
  }
}

const ACCESSES: Record<string, Shape> = {
  kvserve: check(4000, 'pages of a cache, each read out by a stream that is never waited for', (p, n) => {
    const side = p.stream();
    p.cache(n * PAGE);
    for (const i of upTo(n)) {
      p.work(p.main, [write(page(i), PAGE)]);
      p.wait(side, p.record(p.main));
      p.work(side, [read(page(i), PAGE)]);
      if (i % 32 === 0) p.sync({ stream: p.main });
    }
    p.sync();
    p.free(BASE);
  }),

  kvreuse: check(2000, 'pages of a block that is freed and used again, with no synchronisation', (p, n) => {
    p.cache(n * PAGE);
    for (let round = 0; round < 2; round++) {
      for (const i of upTo(n)) p.work(p.main, [write(page(i), PAGE)]);
      p.free(BASE);
      p.alloc(BASE, n * PAGE);
    }
  }),

  carved: check(4000, 'pages of a freed block, which become as many blocks, and then one again', (p, n) => {
    p.cache(n * PAGE);
    for (const i of upTo(n)) p.work(p.main, [write(page(i), PAGE)]);
    p.free(BASE);
    for (const i of upTo(n)) {
      p.alloc(page(i), PAGE);
      p.work(p.main, [write(page(i), KIB)]);
    }
    for (const i of upTo(n)) p.free(page(i));
    p.alloc(BASE, n * PAGE);
    for (const i of upTo(n)) p.work(p.main, [write(page(i), PAGE)]);
  }),

  tenants: check(4000, 'tenants of the same bytes, each of which leaves work running', (p, n) => {
    p.segment(BASE, n * PAGE);
    for (const i of upTo(n)) {
      p.alloc(BASE, n * PAGE);
      p.work(p.main, [write(page(scattered(i, n)), PAGE), pointer(BASE, 'struct-word')]);
      p.free(BASE);
    }
  }),

  prefixes: check(4000, 'ever longer reads of a cache that grows, by a stream that lags', (p, n) => {
    const side = p.stream();
    p.cache(n * PAGE);
    for (const i of upTo(n)) {
      p.work(p.main, [write(page(i), PAGE), read(BASE, (i + 1) * PAGE)]);
      p.wait(side, p.record(p.main));
      p.work(side, [read(BASE, (i + 1) * PAGE)]);
    }
  }),

  columns: check(4000, 'pitched copies into one cache, on two unordered streams', (p, n) => {
    const streams = [p.main, p.stream()];
    const rows = { width: PAGE, pitch: n * PAGE };
    p.cache(4 * rows.pitch);
    for (const i of upTo(n)) p.work(streams[i % 2], [write(page(i), 3 * rows.pitch + PAGE, rows)], { kind: 'copy' });
  }),

  unknown: check(
    4000,
    'kernels of unknown extent, unordered with as many copies of pages',
    (p, n) => {
      const side = p.stream();
      p.cache(n * PAGE);
      for (const i of upTo(n)) {
        p.work(side, [write(page(i), PAGE)], { kind: 'copy' });
        p.work(p.main, [pointer(BASE)], { operator: undefined, stack: p.line(20) });
      }
    },
    { exitCode: 3 },
  ),

  racing: check(
    4000,
    'overlapping writes, all of which race',
    (p, n) => {
      const streams = [p.main, p.stream()];
      p.cache(n * PAGE);
      for (const i of upTo(n)) p.work(streams[i % 2], [write(BASE, (i + 1) * PAGE)]);
      p.free(BASE);
      for (const i of upTo(n)) {
        p.alloc(page(i), PAGE);
        p.work(p.main, [write(page(i), PAGE)]);
      }
    },
    { exitCode: 1 },
  ),

  footprints: check(40, 'launches of 1,000 runs each into one cache, on two unordered streams', (p, n) => {
    const streams = [p.main, p.stream()];
    p.cache(n * 1000 * PAGE);
    for (const i of upTo(n)) {
      const address = (run: number) => page(scattered(i * 1000 + run, n * 1000));
      p.watched(
        streams[i % 2],
        upTo(1000).map((run) => ({ address: address(run), size: KIB, mode: run % 4 ? 'read' : 'write' })),
      );
    }
  }),
};

const STREAMS: Record<string, Shape> = {
  streams: check(100, 'streams that fork and join 50 times, and share a weight', (p, n) => {
    const streams = upTo(n).map(() => p.stream());
    const own = (i: number) => segment(20 + i);
    p.cache(MIB);
    streams.forEach((stream, i) => p.segment(own(i), 2 * MIB, { stream }));
    for (let round = 0; round < 50; round++) {
      const fork = p.record(p.main);
      const ends = streams.map((stream, i) => {
        p.wait(stream, fork);
        p.alloc(own(i), PAGE, { stream });
        p.work(stream, [read(BASE, MIB), write(own(i), PAGE)]);
        p.free(own(i));
        return p.record(stream);
      });
      for (const end of ends) p.wait(p.main, end);
      p.sync();
    }
  }),

  unjoined: check(2000, 'short-lived streams that nothing waits for', (p, n) => {
    p.cache((n + 1) * PAGE);
    for (const i of upTo(n)) {
      const stream = p.stream();
      p.work(stream, [read(page(n), PAGE), write(page(i), PAGE)]);
      p.record(stream);
      p.log.add('destroy', { what: 'stream', id: stream });
    }
  }),

  gather: check(2000, 'streams that each write a page, and then each read them all', (p, n) => {
    const streams = upTo(n).map(() => p.stream());
    p.cache(n * PAGE);
    for (const [i, stream] of streams.entries()) {
      p.work(stream, [write(page(i), PAGE)]);
      p.wait(p.main, p.record(stream));
    }
    const gathered = p.record(p.main);
    for (const stream of streams) {
      p.wait(stream, gathered);
      p.work(stream, [read(BASE, n * PAGE)]);
    }
  }),

  idle: check(2000, 'streams that are used once and kept, and as many synchronisations', (p, n) => {
    p.cache(PAGE);
    for (let round = 0; round < n; round++) {
      p.work(p.stream(), [write(BASE, PAGE)]);
      p.sync();
    }
  }),

  crowd: check(
    1000,
    'unordered streams with a plain pointer to one block',
    (p, n) => {
      p.cache(PAGE);
      for (let round = 0; round < n; round++) p.work(p.stream(), [pointer(BASE)], { operator: undefined });
    },
    { exitCode: 3 },
  ),
};

const GRAPHS: Record<string, Shape> = {
  graphs: check(2000, 'graphs in one pool, whose temporaries lie over the outputs of the later ones', (p, n) => {
    const inPool = { pool: GRAPH_POOL };
    p.segment(BASE, 2 * n * PAGE, inPool);
    const graphs = upTo(n).map((i) => {
      const [size, output] = [(n - i) * PAGE, page(n - i)];
      p.alloc(BASE, size, inPool);
      p.alloc(output, PAGE, inPool);
      const nodes = [p.node([write(BASE, size)]), p.node([read(BASE, size), write(output, PAGE)])];
      p.free(BASE);
      return { exec: p.graph(nodes), output };
    });
    for (const { exec, output } of [...graphs, ...graphs]) {
      p.launch(exec);
      p.work(p.main, [read(output, PAGE)]);
    }
  }),

  branches: check(1000, 'parallel branches of a graph that is replayed 20 times', (p, n) => {
    p.cache((n + 1) * PAGE);
    const nodes = upTo(n).map((i) => p.node([read(page(n), PAGE), write(page(i), PAGE)]));
    const exec = p.graph(nodes, () => []);
    for (let round = 0; round < 20; round++) p.launch(exec);
  }),

  replays: check(20, 'replays of a chain of 2,000 nodes', (p, n) => {
    p.cache(2001 * PAGE);
    const exec = p.graph(upTo(2000).map((i) => p.node([read(page(i), PAGE), write(page(i + 1), PAGE)])));
    for (let round = 0; round < n; round++) p.launch(exec);
  }),
};

const RECORDS: Record<string, Shape> = {
  findings: check(
    1000,
    'distinct races and reuses, each on a stream of its own',
    (p, n) => {
      p.segment(BASE, 2 * MIB);
      for (const i of upTo(n)) {
        const side = p.stream();
        const at = (line: number) => ({ stack: p.line(line, `/app/m${i}.py`) });
        p.alloc(BASE, KIB, at(1));
        p.work(p.main, [write(BASE, KIB)], at(2));
        if (i % 2) p.sync({ stream: p.main });
        p.work(side, [read(BASE, KIB)], at(3));
        p.free(BASE);
        p.alloc(BASE, KIB, at(4));
        if (i % 2) p.work(p.main, [write(BASE, KIB)], at(5));
        p.sync({ stream: side });
        p.sync({ stream: p.main });
        p.free(BASE);
      }
    },
    { exitCode: 1 },
  ),

  opaque: check(
    2000,
    'allocations of an opaque pool, and as many releases',
    (p, n) => {
      for (const i of upTo(n)) p.acquire(segment(i), 2 * MIB, { opaqueOwner: 'RMM' });
      for (const i of upTo(n)) p.release(segment(i));
    },
    { exitCode: 3 },
  ),

  live: summary(20_000, 'live blocks at falling addresses, from as many lines', (p, n) => {
    p.segment(BASE, n * PAGE);
    for (const i of upTo(n)) p.alloc(page(n - 1 - i), PAGE, { stack: p.line(i + 1, '/app/generated.py') });
    for (const i of upTo(n)) p.free(page(scattered(i, n)));
  }),

  steps: explain(4000, 'annotated steps, each of which leaks a block', (p, n) => {
    for (const i of upTo(n)) {
      const start = p.log.now;
      if (i % 256 === 0) p.segment(page(2 * i), 2 * MIB);
      p.alloc(page(2 * i), 2 * PAGE, { stack: p.line(20 + (i % 7)) });
      p.log.add('range', { start, name: `step ${i}`, thread: 1 });
    }
  }),
};

const ALLOCATOR: Record<string, Shape> = {
  segments: whatif(4000, 'half-empty segments that fill again', refilledSegments),

  ooms: explain(2000, 'failed requests among as many half-empty segments', failures),

  flushes: whatif(2000, 'calls of `empty_cache` among as many half-empty segments', (p, n) => {
    halfEmptySegments(p, n);
    for (let round = 0; round < n; round++) {
      p.segment(segment(n), 40 * MIB);
      p.alloc(segment(n), 40 * MIB);
      p.free(segment(n));
      p.dropSegment(segment(n), 40 * MIB);
    }
  }),

  pools: whatif(1000, 'streams with a segment each, and as many calls of `empty_cache`', (p, n) => {
    for (const i of upTo(n)) {
      const [stream, kept] = [p.stream(), segment(20 + i)];
      p.segment(kept, 2 * MIB, { stream });
      p.alloc(kept, MIB, { stream });
      p.segment(BASE, 40 * MIB, { stream });
      p.alloc(BASE, 40 * MIB, { stream });
      p.free(BASE);
      p.dropSegment(BASE, 40 * MIB);
    }
  }),

  holes: whatif(2000, 'released holes between live blocks, too small for as many later requests', (p, n) => {
    const place = (i: number) => BASE + i * 100 * MIB;
    const size = (i: number) => (i < 2 * n ? 40 : 100) * MIB;
    for (const i of upTo(3 * n)) {
      if (i === 2 * n) for (const k of upTo(n)) p.free(place(2 * k));
      if (i === 2 * n) for (const k of upTo(n)) p.dropSegment(place(2 * k), size(0));
      p.segment(place(i), size(i));
      p.alloc(place(i), size(i));
    }
  }),

  limited: whatif(
    2000,
    'large segments that are partly in use, under a limit that forces collections',
    (p, n) => {
      const place = (i: number) => BASE + i * 20 * MIB;
      for (const i of upTo(n)) {
        p.segment(place(i), 20 * MIB);
        for (const offset of [0, 6, 12]) p.alloc(place(i) + offset * MIB, 6 * MIB);
      }
    },
    { conf: 'garbage_collection_threshold:0.00001,per_process_memory_fraction:0.9' },
  ),
};

export const SHAPES: Record<string, Shape> = { ...ACCESSES, ...STREAMS, ...GRAPHS, ...RECORDS, ...ALLOCATOR };
