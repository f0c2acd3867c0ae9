// The calls of a made-up PyTorch program, for the shapes in `shapes.ts`.
import { LogWriter } from './log-writer.ts';

export const [KIB, MIB] = [1 << 10, 1 << 20];
export const BASE = 0x7f00_0000_0000;
export const [POOL, GRAPH_POOL] = [1, 2];

const exact = (mode: string) => (address: number, size: number, rows?: { width: number; pitch: number }) => ({
  address,
  size,
  rows,
  mode,
  dense: true,
  evidence: 'operator',
});
export const [read, write] = [exact('read'), exact('write')];
export const pointer = (address: number, evidence = 'parameter') => ({ address, mode: 'unknown', evidence });

export class Program {
  readonly log = new LogWriter();
  readonly main: number;
  #lines = new Map<string, number>();
  #ids = { stream: 0, event: 0, node: 0, exec: 0 };

  constructor(conf = '') {
    const { log } = this;
    log.add('process', { logName: 'shape.mlog', host: 'node', command: 'python serve.py' });
    log.add('device', { name: 'GPU', totalBytes: 2 ** 44 });
    log.add('pool', { id: POOL, allocator: 'pytorch', name: 'PyTorch' });
    log.add('pool', { id: GRAPH_POOL, allocator: 'pytorch', name: 'graphs', graphPrivate: true });
    log.add('settings', { conf });
    this.main = this.stream();
  }

  line(line: number, file = '/app/serve.py'): number {
    const key = `${file}:${line}`;
    if (!this.#lines.has(key)) {
      const id = this.#lines.size + 1;
      this.#lines.set(key, id);
      this.log.add('frame', { id, file, line, function: 'step', language: 'python' });
      this.log.add('stack', { id, frame: id });
    }
    return this.#lines.get(key);
  }

  stream(): number {
    const id = ++this.#ids.stream;
    this.log.add('stream', { id, context: 1, flavor: 'non-blocking', handle: 0x10_0000 * id });
    return id;
  }

  acquire(address: number, size: number, more = {}): void {
    this.log.add('acquire', {
      address,
      size,
      registration: 'device',
      call: 'cudaMalloc',
      stack: this.line(1),
      ...more,
    });
  }

  release(address: number): void {
    this.log.add('release', { address, method: 'free', call: 'cudaFree', context: 1, stack: this.line(1) });
  }

  segment(address: number, size: number, more = {}): void {
    this.acquire(address, size);
    this.log.add('segment-add', { address, size, pool: POOL, stream: this.main, stack: this.line(1), ...more });
  }

  dropSegment(address: number, size: number): void {
    this.log.add('segment-remove', { address, size, stack: this.line(5) });
    this.release(address);
  }

  alloc(address: number, size: number, more = {}): void {
    const usual = { pool: POOL, stream: this.main, stack: this.line(2) };
    this.log.add('alloc', { address, requestedSize: size, size, ...usual, ...more });
  }

  /** A block at `BASE` in a segment of its own, filled before any stream uses it. */
  cache(size: number): void {
    this.segment(BASE, Math.ceil(size / (2 * MIB)) * 2 * MIB + 20 * MIB);
    this.alloc(BASE, size);
    this.work(this.main, [write(BASE, size)]);
    this.sync();
  }

  free(address: number, stack = this.line(3)): void {
    this.log.add('free', { address, reusable: true, stack });
  }

  work(stream: number, accesses: object[], more = {}): number {
    const usual = { name: 'kernel', operator: 'aten::op', stack: this.line(4) };
    return this.log.add('work', { stream, accesses, ...usual, ...more });
  }

  /** A hand-written kernel that is given the block at `BASE`, with its footprint. */
  watched(stream: number, runs: object[]): void {
    const launch = this.work(stream, [pointer(BASE)], { operator: undefined, watched: true });
    this.log.add('footprint', { launch, kernels: [{ complete: true, runs }] });
  }

  /** A new event, which is never destroyed. */
  record(stream: number): number {
    this.log.add('event-record', { event: ++this.#ids.event, scope: { stream }, stack: this.line(6) });
    return this.#ids.event;
  }

  wait(stream: number, event: number): void {
    this.log.add('event-wait', { event, scope: { stream }, stack: this.line(7) });
  }

  sync(scope: object = { context: 1 }): void {
    this.log.add('host-sync', { scope, call: 'synchronize', stack: this.line(8) });
  }

  node(accesses: object[]): number {
    const node = ++this.#ids.node;
    this.log.add('work-node', { node, name: 'kernel', operator: 'aten::op', stack: this.line(9), accesses });
    return node;
  }

  /** Its nodes run one after another, unless `after` says otherwise. */
  graph(nodes: number[], after = (index: number) => (index > 0 ? [index - 1] : [])): number {
    const exec = ++this.#ids.exec;
    this.log.add('graph-exec', { exec, steps: nodes.map((node, index) => ({ node, after: after(index) })) });
    return exec;
  }

  launch(exec: number): void {
    this.log.add('graph-launch', { exec, stream: this.main, stack: this.line(10) });
  }
}
