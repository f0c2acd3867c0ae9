// Random programs over a pool and a graph's pool of a few cells each, with a record of what they access.
import * as fc from 'fast-check';
import { ReferenceOrder } from './reference.ts';
import { BASE, GRAPH_BASE, read, Scenario, write } from './scenario.ts';

const CELL = 512;
const CELLS = 6;
/** The graph pool's cells are numbered from here. */
const GRAPH_CELLS = 100;
const FLAVORS = ['blocking', 'non-blocking', 'per-thread'];

const step = fc.record({
  does: fc.constantFrom(
    ...['work', 'work', 'work', 'span', 'alloc', 'alloc', 'free', 'free', 'record', 'record', 'wait', 'wait'],
    ...['sync', 'sync-event', 'copy', 'replace-stream', 'capture', 'launch'],
  ),
  a: fc.nat(59),
  b: fc.nat(59),
  c: fc.nat(59),
  bits: fc.nat(2 ** 24 - 1),
});
export const program = fc.array(step, { minLength: 15, maxLength: 60, size: 'max' });

const address = (cell) =>
  cell < GRAPH_CELLS ? BASE + BigInt(cell * CELL) : GRAPH_BASE + BigInt((cell - GRAPH_CELLS) * CELL);
const exact = ({ from, to, writes }) => (writes ? write : read)(address(from), (to - from) * CELL);

/** Three nodes, each in the last one's temporary or a fresh one, and each after any of the earlier nodes. */
function capture(s, exec, bits) {
  const take = (values) => {
    const value = bits % values;
    bits = Math.floor(bits / values);
    return value;
  };
  let tenant;
  const nodes = [0, 1, 2].map((index) => {
    if (!tenant || take(2)) {
      if (tenant) s.free(address(tenant.from));
      const from = GRAPH_CELLS + take(3);
      tenant = { from, to: from + 1 + take(2), inGraphPool: true };
      s.alloc(address(from), (tenant.to - from) * CELL);
    }
    const access = { from: tenant.from, to: tenant.to, tenant, writes: take(3) > 0 };
    const node = 3 * exec + index;
    const after = [0, 1].filter((earlier) => earlier < index && take(4) !== 1);
    return { node, after, access: { ...access, nodeLine: s.node(node, [exact(access)]) } };
  });
  s.free(address(tenant.from));
  s.emit({ type: 'graph-exec', exec, steps: nodes.map(({ node, after }) => ({ node, after })) });
  return nodes.map(({ access }) => access);
}

export function perform(steps) {
  const s = new Scenario();
  const streams = [1, 2, 3, 4, 5];
  const live = [];
  const graphs = [];
  const accesses = [];
  let nextStream = 6;

  /** An extent is one access to each block in it. */
  function work(stream, extent) {
    const line = s.work(stream, [exact(extent)]);
    for (const tenant of live) {
      const [from, to] = [Math.max(extent.from, tenant.from), Math.min(extent.to, tenant.to)];
      if (from < to) accesses.push({ from, to, writes: extent.writes, tenant, line, step: s.events.length - 1 });
    }
  }

  for (const { does, a, b, c, bits } of steps) {
    const stream = streams[a % streams.length];
    const scope = c % 6 === 0 ? { context: 1 + (a % 2) } : { stream };
    const tenant = live[b % live.length];
    if (does === 'alloc') {
      const from = a % CELLS;
      const to = from + 1 + (b % Math.min(3, CELLS - from));
      if (live.some((other) => other.from < to && from < other.to)) continue;
      s.alloc(address(from), (to - from) * CELL);
      live.push({ from, to });
    } else if (does === 'free' && tenant) {
      s.free(address(tenant.from));
      live.splice(live.indexOf(tenant), 1);
    } else if ((does === 'work' || does === 'span') && tenant) {
      const from = tenant.from + (c % (tenant.to - tenant.from));
      const to = from + 1 + ((bits >> 1) % ((does === 'span' ? CELLS : tenant.to) - from));
      work(stream, { from, to, writes: bits % 2 === 0 });
    } else if (does === 'capture') {
      graphs.push(capture(s, graphs.length + 1, bits));
    } else if (does === 'launch' && graphs.length > 0) {
      const line = s.launch(1 + (b % graphs.length), stream);
      const launch = s.events.length - 1;
      graphs[b % graphs.length].forEach((access, node) =>
        accesses.push({ ...access, line, step: `${launch}.${node}` }),
      );
    } else if (does === 'copy') {
      s.work(stream, [], { hostWaits: b % 2 ? 'completion' : 'earlier-work' });
    } else if (does === 'record' || does === 'wait') {
      s.call({ type: `event-${does}`, event: b % 3, scope });
    } else if (does === 'sync' || does === 'sync-event') {
      s.sync(does === 'sync' ? scope : { event: b % 3 });
    } else if (does === 'replace-stream') {
      const slot = 1 + (a % 3);
      s.emit({ type: 'destroy', what: 'stream', id: streams[slot] });
      streams[slot] = nextStream++;
      s.emit({ type: 'stream', id: streams[slot], device: b % 2, context: 1 + (b % 2), flavor: FLAVORS[c % 3] });
    }
  }
  return { s, accesses, order: new ReferenceOrder(s.events) };
}
