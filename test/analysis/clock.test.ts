import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { Clock, join, joinStamp } from '../../analysis/ordering/clock.ts';

const TIMELINES = [0, 1, 2, 15, 16, 17, 40, 255, 256, 257, 300, 4095, 4096, 70000];
const CLOCKS = 5;
const step = fc.record({
  does: fc.constantFrom('stamp', 'stamp', 'join', 'copy', 'reset'),
  to: fc.nat(CLOCKS - 1),
  from: fc.nat(CLOCKS - 1),
  slot: fc.nat(TIMELINES.length - 1),
  tick: fc.nat(4),
});

it('agrees with a plain list of ticks, at every height', () => {
  fc.assert(
    fc.property(fc.array(fc.noBias(step), { minLength: 60, maxLength: 60 }), (steps) => {
      const clocks = Array.from({ length: CLOCKS }, () => new Clock());
      const lists = clocks.map(() => TIMELINES.map(() => 0));
      for (const { does, to, from, slot, tick } of steps) {
        if (does === 'stamp') {
          joinStamp(clocks[to], { timeline: TIMELINES[slot], tick });
          lists[to] = lists[to].with(slot, Math.max(tick, lists[to][slot]));
        } else if (does === 'join') {
          join(clocks[to], clocks[from]);
          lists[to] = lists[to].map((own, index) => Math.max(own, lists[from][index]));
        } else {
          clocks[to] = does === 'copy' ? clocks[from].copy() : new Clock();
          lists[to] = lists[from].map((other) => (does === 'copy' ? other : 0));
        }
        const [a, b] = [lists[to], lists[from]];
        expect([
          clocks.map((clock) => TIMELINES.map((timeline) => clock.at(timeline))),
          clocks[to].covers(clocks[from]),
          clocks[to].firstLevelWith(clocks[from]),
        ]).toEqual([
          lists,
          a.every((own, index) => own >= b[index]),
          TIMELINES.find((_, index) => a[index] > 0 && a[index] === b[index]) ?? -1,
        ]);
      }
    }),
    { seed: 7, numRuns: 200 },
  );
});
