import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { precedes } from '../../analysis/ordering/clock.ts';
import { Ordering } from '../../analysis/ordering/ordering.ts';
import { Streams } from '../../analysis/replay/streams.ts';
import { ReferenceOrder } from './reference.ts';
import { BASE, Scenario, write } from './scenario.ts';

const RUNS = { seed: 20261225, numRuns: 600 };
const CELL = 512;
const CELLS = 6;
const FLAVORS = ['blocking', 'non-blocking', 'per-thread'];

const step = fc.record({
  does: fc.constantFrom(
    ...['work', 'work', 'work', 'work', 'alloc', 'alloc', 'free', 'free', 'record', 'record', 'wait', 'wait'],
    ...['sync', 'sync-event', 'copy', 'replace-stream'],
  ),
  a: fc.nat(59),
  b: fc.nat(59),
  c: fc.nat(59),
});
const program = fc.array(step, { minLength: 20, maxLength: 70, size: 'max' });

/** Runs the steps over a pool of a few cells, noting which tenant and cells each piece of work touches. */
function perform(steps) {
  const s = new Scenario();
  const streams = [1, 2, 3, 4, 5];
  const live = [];
  const touches = [];
  let nextStream = 6;
  for (const { does, a, b, c } of steps) {
    const stream = streams[a % streams.length];
    const scope = c % 6 === 0 ? { context: 1 + (a % 2) } : { stream };
    const tenant = live[b % live.length];
    const address = (cell) => BASE + BigInt(cell * CELL);
    if (does === 'alloc') {
      const from = a % CELLS;
      const to = from + 1 + (b % (CELLS - from));
      if (live.some((other) => other.from < to && from < other.to)) continue;
      s.alloc(address(from), (to - from) * CELL);
      live.push({ from, to });
    } else if (does === 'free' && tenant) {
      s.free(address(tenant.from));
      live.splice(live.indexOf(tenant), 1);
    } else if (does === 'work' && tenant) {
      const from = tenant.from + (c % (tenant.to - tenant.from));
      const to = from + 1 + ((c >> 3) % (tenant.to - from));
      const line = s.work(stream, [write(address(from), (to - from) * CELL)]);
      touches.push({ tenant, from, to, line, index: s.events.length - 1 });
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
  return { s, touches, order: new ReferenceOrder(s.events) };
}

/** The engine's place for each piece of work, by its index among the events. */
function placesOf(events) {
  const ordering = new Ordering();
  const places = new Map();
  let index = 0;
  const checker = { accessAll: ({ stamp, clock }) => places.set(index, { stamp, clock: [...clock] }) && [] };
  const streams = new Streams(ordering, checker, { operation() {} }, () => {});
  const method = { work: 'work', 'event-record': 'record', 'event-wait': 'wait', 'host-sync': 'hostSync' };
  for (const event of events) {
    if (event.type === 'stream') ordering.addStream(event);
    else if (event.type === 'destroy') ordering.destroyStream(event.id);
    else streams[method[event.type]]?.(event, index);
    index++;
  }
  return places;
}

it('orders every pair of operations as the reference does', () => {
  fc.assert(
    fc.property(program, (steps) => {
      const { s, order } = perform(steps);
      const places = [...placesOf(s.events)];
      for (const [later, { clock }] of places) {
        const ancestors = order.ancestors(later);
        const earlier = places.filter(([index]) => index < later);
        expect(earlier.map(([, { stamp }]) => precedes(stamp, clock))).toEqual(earlier.map(([i]) => ancestors.has(i)));
      }
    }),
    RUNS,
  );
});

it('reports unsafe reuse exactly when the reference finds some, and only real pairs', () => {
  const verdicts = { racy: 0, clean: 0 };
  fc.assert(
    fc.property(program, (steps) => {
      const { s, touches, order } = perform(steps);
      const races = touches.flatMap((later) => {
        const ancestors = order.ancestors(later.index);
        return touches
          .filter((old) => old.index < later.index && old.tenant !== later.tenant && !ancestors.has(old.index))
          .filter((old) => old.from < later.to && later.from < old.to)
          .map((old) => `${old.line} ${later.line}`);
      });
      const found = s.findings().filter(([kind]) => kind === 'unsafe-reuse');
      expect(found.length > 0).toBe(races.length > 0);
      for (const [, , earlier, later] of found) expect(races).toContain(`${earlier} ${later}`);
      verdicts[races.length > 0 ? 'racy' : 'clean']++;
    }),
    RUNS,
  );
  expect(Math.min(verdicts.racy, verdicts.clean)).toBeGreaterThan(50);
});

it('keeps clocks narrow however many streams come and go', () => {
  const ordering = new Ordering();
  for (let id = 1; id <= 1000; id++) {
    ordering.addStream({ id, device: 0, context: 1, flavor: 'non-blocking' });
    ordering.advance(ordering.enqueue(id));
    if (id % 4 === 0) ordering.hostWait(ordering.snapshot({ context: 1 }));
    ordering.destroyStream(id);
  }
  expect(ordering.everything).toHaveLength(4);
});
