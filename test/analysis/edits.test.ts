import { describe, expect, it } from 'vitest';
import { withEdits } from '../../analysis/edits/apply.ts';
import type { Edit } from '../../analysis/edits/edit.ts';
import { BASE, BLOCKING, MAIN, read, Scenario, SIDE, write } from './scenario.ts';

const line = (number: number) => ({ file: '/app/main', line: number });
const OTHER = BASE + 0x1000n;

function edited(original: Scenario, ...edits: Edit[]): Scenario {
  const before = structuredClone(original.events);
  const result = new Scenario();
  result.events = [];
  original.events.forEach(withEdits(edits, (event) => result.events.push(event)));
  expect(original.events).toEqual(before);
  return result;
}

describe('a wait', () => {
  const wait = (before: number, stream: number | null = MAIN, waitsFor = SIDE): Edit => {
    return { type: 'wait', before: line(before), stream, waitsFor };
  };

  function race(rounds = 1): Scenario {
    const s = new Scenario();
    s.alloc(BASE);
    for (let round = 0; round < rounds; round++) {
      s.at(1).work(SIDE, [write(BASE)]);
      s.at(2).work(MAIN, [read(BASE)]);
      s.sync({ context: 1 });
    }
    return s;
  }

  it.each([MAIN, null])('by %s orders every round', (waiter) => {
    expect(race(3).findings()).toEqual([['stream-race', 'error', 1, 2]]);
    expect(edited(race(3), wait(2, waiter)).findings()).toEqual([]);
  });

  it.each([
    ['too early', wait(1)],
    ['for another stream', wait(2, MAIN, BLOCKING)],
    ['by another stream', wait(2, BLOCKING)],
    ['for a stream that was never made', wait(2, MAIN, 99)],
  ])('changes nothing when it is %s', (_, edit) => {
    expect(edited(race(), edit).findings()).toEqual(race().findings());
  });

  it('before a call orders what came before the call, but not what is inside it', () => {
    const s = new Scenario();
    s.alloc(BASE);
    s.alloc(OTHER);
    s.at(1).work(SIDE, [write(BASE)]);
    const caller = s.at(2).stack();
    const inside = (id: number) => {
      s.emit({ type: 'frame', id, file: '/app/main', line: id, function: 'step', language: 'python' });
      s.emit({ type: 'stack', id, frame: id, parent: caller });
      return id;
    };
    const work = {
      type: 'work',
      kind: 'kernel',
      name: 'kernel',
      operator: null,
      forwardStack: 0,
      hostWaits: 'nothing',
    };
    s.emit({ ...work, stream: SIDE, accesses: [write(OTHER)], stack: inside(10) });
    s.emit({ ...work, stream: MAIN, accesses: [read(BASE)], stack: inside(11) });
    s.emit({ ...work, stream: MAIN, accesses: [read(OTHER)], stack: inside(12) });
    expect(s.findings()[0]).toEqual(['stream-race', 'error', 1, 11]);
    expect(edited(s, wait(2)).findings()).toEqual([['stream-race', 'error', 10, 12]]);
  });
});

describe('a hold', () => {
  const hold = (stream: number): Edit => ({ type: 'hold', allocatedAt: line(1), stream });

  it('clears the reuse of its own blocks, and orders nothing else', () => {
    const s = new Scenario();
    s.at(1).alloc(BASE);
    s.at(2).alloc(OTHER);
    s.at(3).work(SIDE, [write(OTHER)]);
    s.at(4).work(SIDE, [write(BASE)]);
    for (const address of [BASE, OTHER]) s.free(address);
    for (const address of [BASE, OTHER]) s.alloc(address);
    s.at(5).work(MAIN, [write(BASE)]);
    s.at(6).work(MAIN, [write(OTHER)]);
    expect(s.findings()).toHaveLength(2);
    expect(edited(s, hold(SIDE)).findings()).toEqual([['unsafe-reuse', 'error', 3, 6]]);
    expect(edited(s, hold(BLOCKING)).findings()).toEqual(s.findings());
  });

  it('leaves a race within the life of its block', () => {
    const s = new Scenario();
    s.at(1).alloc(BASE);
    s.at(2).work(SIDE, [write(BASE)]);
    s.at(3).work(MAIN, [read(BASE)]);
    s.free(BASE);
    expect(edited(s, hold(SIDE)).findings()).toEqual([['stream-race', 'error', 2, 3]]);
  });
});
