// A small program, written call by call, and what the analysis makes of it.
import { Analyser } from '../../analysis/analyser.ts';
import { HOST, type TraceEvent } from '../../analysis/events.ts';
import type { Block, Operation, Segment } from '../../analysis/records.ts';
import { processInfo, type ProcessOverrides } from '../support/traces.ts';

export const [LEGACY, MAIN, SIDE, BLOCKING, PEER_LEGACY] = [1, 2, 3, 4, 5];
export const [POOL, GRAPH_POOL, PINNED_POOL] = [1, 2, 3];
export const [BASE, GRAPH_BASE, PINNED_BASE, ELSEWHERE] = [0x100000n, 0x200000n, 0x300000n, 0x400000n];

const exact =
  (mode) =>
  (address: bigint, size = 1024) => ({ address, size, dense: true, mode, evidence: 'exact' });
export const read = exact('read');
export const write = exact('write');
export const pointer = (address: bigint, evidence = 'parameter') => ({
  address,
  size: null,
  dense: false,
  mode: 'unknown',
  evidence,
});

export const run = (mode, address: bigint, size = 1024, sparse = false) => ({ mode, address, size, sparse });

/** Every call stands on a line of its own, which it returns, unless `at` pins one. */
export class Scenario {
  events: TraceEvent[] = [];
  #footprints = [];
  #line = 0;
  #pinned: number | null = null;
  #declared = new Set<number>();
  #nextEvent = 1000;
  #info: ProcessOverrides;
  #language: string;

  constructor({ language = 'python', source = '', pools = true, ...info } = {}) {
    this.#info = info;
    this.#language = language;
    if (source) this.emit({ type: 'source', file: '/app/main', firstLine: 1, lines: source.split('\n') });
    const flavors = ['legacy', 'non-blocking', 'non-blocking', 'blocking', 'legacy'];
    flavors.forEach((flavor, index) => {
      const device = index + 1 === PEER_LEGACY ? 1 : 0;
      this.emit({ type: 'stream', id: index + 1, device, context: device + 1, flavor, handle: null, thread: null });
    });
    if (!pools) return;
    const allocator = language === 'python' ? 'pytorch' : 'nvtx';
    for (const [pool, address, device, registration] of [
      [POOL, BASE, 0, 'device'],
      [GRAPH_POOL, GRAPH_BASE, 0, 'device'],
      [PINNED_POOL, PINNED_BASE, HOST, 'host-allocated'],
    ]) {
      this.emit({ type: 'pool', id: pool, allocator, name: 'pool', graphPrivate: pool === GRAPH_POOL });
      this.acquire(address, { size: 0x10000, device, registration });
      this.call({ type: 'segment-add', address, size: 0x10000, device, pool, stream: MAIN, registration: null });
    }
  }

  emit(event) {
    this.events.push({ time: this.events.length * 1000, ...event });
  }

  at(line: number) {
    this.#pinned = line;
    return this;
  }

  stack() {
    const id = this.#pinned ?? 100 + ++this.#line;
    this.#pinned = null;
    if (!this.#declared.has(id)) {
      this.#declared.add(id);
      this.emit({ type: 'frame', id, file: '/app/main', line: id, function: 'main', language: this.#language });
      this.emit({ type: 'stack', id, frame: id, parent: 0 });
    }
    return id;
  }

  call(event) {
    const stack = this.stack();
    this.emit({ ...event, stack });
    return stack;
  }

  acquire(address, more = {}) {
    const usual = { size: 1024, device: 0, registration: 'device', call: 'cuMemAlloc', stream: null };
    return this.call({ type: 'acquire', address, ...usual, ...more });
  }

  release(address, more = {}) {
    const usual = { size: null, method: 'free', call: 'cuMemFree', error: null, context: 1, stream: null };
    return this.call({ type: 'release', address, ...usual, ...more });
  }

  alloc(address, size = 1024, more = {}) {
    const pool = Number(address / BASE);
    const device = pool === PINNED_POOL ? HOST : 0;
    const stream = device === HOST ? null : MAIN;
    return this.call({ type: 'alloc', address, requestedSize: size, size, device, pool, stream, ...more });
  }

  free(address, reusable = true) {
    return this.call({ type: 'free', address, device: 0, reusable });
  }

  work(stream, accesses, more = {}) {
    const usual = { kind: 'kernel', name: 'kernel', operator: null, forwardStack: 0, hostWaits: 'nothing' };
    return this.call({ type: 'work', stream, accesses, ...usual, ...more });
  }

  /** A kernel whose footprint is logged later, when the scenario is analysed. */
  watched(stream, accesses, runs, more = {}) {
    const launch = this.#nextEvent++;
    this.#footprints.push({ type: 'footprint', launch, kernels: [{ step: 0, complete: true, runs }] });
    return this.work(stream, accesses, { launch, watched: true, ...more });
  }

  waitFor(waiter, other) {
    const event = this.#nextEvent++;
    this.call({ type: 'event-record', event, scope: { stream: other } });
    this.call({ type: 'event-wait', event, scope: { stream: waiter } });
  }

  sync(scope) {
    this.call({ type: 'host-sync', scope, call: 'synchronize' });
  }

  node(node, accesses, more = {}) {
    const stack = this.stack();
    const action = { does: 'work', kind: 'kernel', name: 'kernel', operator: null, stack, forwardStack: 0, accesses };
    this.emit({ type: 'graph-node', node, action: { ...action, ...more } });
    return stack;
  }

  /** A graph of nodes that run one after another. */
  chain(exec, ...nodes) {
    this.emit({ type: 'graph-exec', exec, steps: nodes.map((node, i) => ({ node, after: i ? [i - 1] : [] })) });
  }

  launch(exec, stream = MAIN) {
    return this.call({ type: 'graph-launch', exec, stream });
  }

  /** With the footprints, which follow their launches. */
  log(): TraceEvent[] {
    return [...this.events, ...this.#footprints.toReversed()];
  }

  analyse() {
    const blocks: Block[] = [];
    const segments: Segment[] = [];
    const operations: Operation[] = [];
    const notes: string[] = [];
    const analyser = new Analyser(processInfo(this.#info), {
      declare: (event) => event.type === 'note' && notes.push(`${event.kind}: ${event.text}`),
      block: (block) => blocks.push(block),
      segment: (segment) => segments.push(segment),
      operation: (operation) => operations.push(operation),
      levels() {},
    });
    for (const event of this.log()) analyser.push(event);
    return { ...analyser.finish(), blocks, segments, operations, notes };
  }

  /** Each finding as its kind, severity and two lines. */
  findings() {
    return this.analyse().findings.map((f) => [f.kind, f.severity, f.earlier.stack, f.later.stack]);
  }

  /** Each open question as its kind and lines. */
  questions() {
    return this.analyse().unseen.flatMap(({ open, kind, sites }) => (open ? [[kind, ...sites]] : []));
  }

  /** The lines of the limit of a kind, if it came up. */
  limit(kind) {
    return this.analyse().unseen.find((entry) => !entry.open && entry.kind === kind)?.sites;
  }
}
