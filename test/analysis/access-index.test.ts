import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { firstCommonBytes } from '../../analysis/evidence/shared-bytes.ts';
import { CROWDING } from '../../analysis/hazards/crowding.ts';
import { History } from '../../analysis/hazards/history.ts';
import { mayConflict } from '../../analysis/hazards/placed-access.ts';
import { Clock, joinStamp, precedes } from '../../analysis/ordering/clock.ts';
import { BASE, LEGACY, MAIN, pointer, read, Scenario, SIDE, write } from './scenario.ts';

const TIMELINES = 20;
const block = { id: 1, size: 1e6 };
const step = fc.record({
  timeline: fc.nat(TIMELINES - 1),
  from: fc.nat(5000),
  size: fc.oneof(fc.integer({ min: 1, max: 40 }), fc.integer({ min: 1, max: 3000 })),
  pitch: fc.constantFrom(0, 0, 100, 256),
  mode: fc.constantFrom('read', 'write'),
  lag: fc.nat(600),
});

function clockAt(tick: number): Clock {
  const clock = new Clock();
  for (let timeline = 0; timeline < TIMELINES; timeline++) joinStamp(clock, { timeline, tick: tick - 9 * timeline });
  return clock;
}

it("finds each timeline's newest conflict among hundreds, as a scan does", () => {
  const newestOfEach = (found) =>
    Array.from({ length: TIMELINES }, (_, each) =>
      Math.max(0, ...found.filter(({ timeline }) => timeline === each).map(({ tick }) => tick)),
    );
  fc.assert(
    fc.property(fc.array(fc.noBias(step), { minLength: 800, maxLength: 800 }), (steps) => {
      const history = new History();
      const complete = new Clock();
      const all = [];
      for (const [index, { timeline, from, size, pitch, mode, lag }] of steps.entries()) {
        const rows = pitch ? { origin: from, width: 1 + (size % 30), pitch } : undefined;
        const call = { name: 'kernel', time: index };
        const access = { timeline, tick: index + 1, from, to: from + size, rows, mode, block, call, proven: true };
        const clock = clockAt(index - lag);
        const shares = (earlier) => firstCommonBytes(earlier, access) !== 'none';
        const expected = all.filter((each) => !precedes(each, clock) && mayConflict(each, access) && shares(each));
        expect(newestOfEach(history.conflicting(access, clock, shares))).toEqual(newestOfEach(expected));
        complete.ticks = clockAt(index - 600).ticks;
        history.add(access, complete);
        all.push(access);
      }
    }),
    { seed: 7, numRuns: 3 },
  );
});

const MANY = 4 * CROWDING.mostListed;
const slices = Array.from({ length: MANY }, (_, index) => BASE + BigInt(64 * index));
const errors = (s: Scenario) => s.findings().map(([kind, , earlier]) => [kind, earlier]);

it('finds an old write that covers a plain pointer, behind many newer slices', () => {
  const s = new Scenario();
  s.alloc(BASE, 64 * MANY);
  const whole = s.work(SIDE, [write(BASE, 64 * MANY)]);
  for (const slice of slices) s.work(SIDE, [write(slice, 64)]);
  s.work(MAIN, [{ ...pointer(BASE), mode: 'read' }]);
  expect(errors(s)).toEqual([['stream-race', whole]]);
});

it('names every old tenant of a large block, once', () => {
  const s = new Scenario();
  const lines = slices.map((slice) => {
    s.alloc(slice, 64);
    const line = s.work(SIDE, [write(slice, 64)]);
    s.free(slice);
    return ['unsafe-reuse', line];
  });
  s.alloc(BASE, 64 * MANY);
  for (const stream of [MAIN, LEGACY]) s.work(stream, [write(BASE, 64 * MANY)]);
  const reuses = s.analyse().findings.filter(({ kind }) => kind === 'unsafe-reuse');
  expect(reuses.map(({ kind, earlier }) => [kind, earlier.stack]).sort()).toEqual(lines.sort());
  expect(reuses.every(({ count }) => count === 1)).toBe(true);
});

it("hands a large block's running work to each block that is carved from it", () => {
  const s = new Scenario();
  s.alloc(BASE, 64 * MANY);
  const lines = slices.map((slice) => s.work(SIDE, [read(slice, 64)]));
  s.free(BASE);
  for (const index of [3, 200]) {
    s.alloc(slices[index], 64);
    s.work(MAIN, [write(slices[index], 64)]);
  }
  expect(errors(s)).toEqual([3, 200].map((index) => ['unsafe-reuse', lines[index]]));
});
