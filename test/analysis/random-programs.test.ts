import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { precedes } from '../../analysis/ordering/clock.ts';
import { Ordering } from '../../analysis/ordering/ordering.ts';
import { Streams } from '../../analysis/replay/streams.ts';
import { perform, program } from './random-program.ts';

const RUNS = { seed: 20261225, numRuns: 1000 };

/** The engine's place for each piece of work, by its index among the events. */
function placesOf(events) {
  const ordering = new Ordering();
  const places = new Map();
  let index = 0;
  const checker = {
    checkWork: ({ stamp, clock }) => places.set(index, { stamp, clock: clock.copy() }),
    hostWaiting() {},
    hostBlocked() {},
  };
  const journal = { record() {}, wait() {}, hostWait() {} };
  const streams = new Streams(ordering, checker, { operation() {}, wantsAccesses: () => false }, {}, journal);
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
      const { s, order } = perform(steps.filter(({ does }) => does !== 'launch'));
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

/** Pairs of lines that access common bytes in no fixed order, one of them writing. */
function racesOf({ accesses, order }) {
  const races = { 'unsafe-reuse': [], 'stream-race': [] };
  for (const later of accesses) {
    const ancestors = order.ancestors(later.step);
    for (const earlier of accesses.slice(0, accesses.indexOf(later))) {
      const meet = earlier.from < later.to && later.from < earlier.to && (earlier.writes || later.writes);
      if (!meet || earlier.step === later.step || ancestors.has(earlier.step)) continue;
      const inOneLaunch = earlier.line === later.line;
      const isReuse = earlier.tenant !== later.tenant && (inOneLaunch || !later.tenant.inGraphPool);
      const lines = inOneLaunch ? [earlier.nodeLine, later.nodeLine] : [earlier.line, later.line];
      races[isReuse ? 'unsafe-reuse' : 'stream-race'].push(lines.join(' '));
    }
  }
  return races;
}

it('reports reuse and races exactly when the reference finds some, and only real pairs', () => {
  const verdicts = { 'unsafe-reuse': 0, 'stream-race': 0, clean: 0, withGraphs: 0 };
  fc.assert(
    fc.property(program, (steps) => {
      const performed = perform(steps);
      const races = racesOf(performed);
      const found = performed.s.findings();
      const all = Object.values(races).flat();
      expect(found.length > 0).toBe(all.length > 0);
      for (const [kind, severity, earlier, later] of found) {
        expect([severity, races[kind]]).toEqual(['error', expect.arrayContaining([`${earlier} ${later}`])]);
        verdicts[kind]++;
      }
      verdicts.clean += Number(all.length === 0);
      verdicts.withGraphs += Number(performed.accesses.some(({ nodeLine }) => nodeLine));
      expect(performed.s.questions().filter(([kind]) => kind === 'unknown-extents')).toEqual([]);
    }),
    RUNS,
  );
  expect(Math.min(...Object.values(verdicts))).toBeGreaterThan(100);
});

it('keeps clocks narrow however many streams come and go', () => {
  const ordering = new Ordering();
  for (let id = 1; id <= 1000; id++) {
    ordering.addStream({ id, device: 0, context: 1, flavor: 'non-blocking' });
    ordering.advance(ordering.enqueue(id));
    if (id % 4 === 0) ordering.hostWait(ordering.snapshot({ context: 1 }));
    ordering.destroyStream(id);
  }
  expect([3, 4].map((timeline) => ordering.everything.at(timeline))).toEqual([250, 0]);
});
