import { expect, it } from 'vitest';
import { BASE, MAIN, pointer, Scenario, SIDE, write } from './scenario.ts';

it('keeps each line of a loop that never waits, and only its latest doubtful accesses', () => {
  const s = new Scenario();
  for (let round = 0; round < 200; round++) {
    s.alloc(BASE);
    s.at(round === 0 ? 1 : 2).work(SIDE, [pointer(BASE, 'struct-word')]);
    s.free(BASE);
  }
  s.alloc(BASE);
  s.at(3).work(MAIN, [write(BASE)]);
  const { findings } = s.analyse();
  expect(findings.map(({ severity, earlier }) => [severity, earlier.stack]).sort()).toEqual([
    ['warning', 1],
    ['warning', 2],
  ]);
  expect(Math.max(...findings.map(({ count }) => count))).toBeLessThanOrEqual(16);
});
