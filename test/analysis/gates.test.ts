// Waits for values, which may be queued before their signals.
import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { BASE, LEGACY, MAIN, read, Scenario, SIDE, write } from './scenario.ts';

class Signalling extends Scenario {
  constructor() {
    super();
    this.alloc(BASE, 4096);
  }

  /** With `event`, its signal has been queued already. */
  awaits(stream: number, gate: number, event: number | null = null) {
    return this.call({ type: 'event-wait', event, gate, scope: { stream } });
  }

  signals(stream: number, event: number, ...gates: number[]) {
    this.call({ type: 'event-record', event, scope: { stream } });
    for (const gate of gates) this.emit({ type: 'gate-open', gate, event });
  }

  /** A consumer reads behind a wait. The producer's write is queued afterwards. */
  static ahead() {
    const s = new Signalling();
    s.awaits(SIDE, 1);
    return { s, reader: s.work(SIDE, [read(BASE)]), writer: s.work(MAIN, [write(BASE)]) };
  }
}

describe('a wait that is queued before its signal', () => {
  it('follows what the signal follows, and so does all that comes after it', () => {
    const { s } = Signalling.ahead();
    s.call({ type: 'event-record', event: 7, scope: { stream: SIDE } });
    s.signals(MAIN, 2, 1);
    s.call({ type: 'event-wait', event: 7, scope: { stream: LEGACY } });
    s.work(LEGACY, [read(BASE)]);
    s.work(SIDE, [read(BASE)]);
    expect([...s.findings(), ...s.questions()]).toEqual([]);
  });

  it('follows nothing that comes after the signal', () => {
    const { s, reader } = Signalling.ahead();
    s.signals(MAIN, 2, 1);
    const refill = s.work(MAIN, [write(BASE)]);
    expect(s.findings()).toEqual([['stream-race', 'error', reader, refill]]);
  });

  it("races with a writer that is not the signal's stream", () => {
    const { s, reader, writer } = Signalling.ahead();
    s.signals(LEGACY, 2, 1);
    expect(s.findings()).toEqual([['stream-race', 'error', reader, writer]]);
  });

  it.each([
    ['the run ends', () => {}],
    ['the host has seen it end', (s: Signalling) => (s.sync({ stream: SIDE }), s.signals(MAIN, 2, 1))],
    ['a write comes behind it', (s: Signalling) => (s.waitFor(MAIN, SIDE), s.signals(MAIN, 2, 1))],
  ])('leaves a question if %s before any signal', (_, rest) => {
    const { s, reader, writer } = Signalling.ahead();
    rest(s);
    expect(s.findings()).toEqual([]);
    expect(s.questions()).toEqual([['unknown-extents', reader, writer]]);
  });

  it('keeps apart equal reads behind two waits', () => {
    const s = new Signalling();
    s.awaits(SIDE, 1);
    const first = s.work(SIDE, [read(BASE)]);
    s.awaits(SIDE, 2);
    s.work(SIDE, [read(BASE)]);
    s.work(MAIN, [write(BASE)]);
    s.signals(MAIN, 3, 1);
    const refill = s.work(MAIN, [write(BASE)]);
    s.signals(MAIN, 4, 2);
    expect(s.findings()).toEqual([['stream-race', 'error', first, refill]]);
  });

  it('is in doubt where it matches a write that was long over', () => {
    const s = new Signalling();
    s.signals(MAIN, 2);
    s.sync({ stream: MAIN });
    s.awaits(SIDE, 1, 2);
    const lines = [s.work(SIDE, [read(BASE)]), s.work(MAIN, [write(BASE)])];
    expect(s.findings()).toEqual([]);
    expect(s.questions()).toEqual([['unknown-extents', ...lines]]);
  });

  it('is in no doubt about a write that has only just been queued, on an idle stream', () => {
    const s = new Signalling();
    s.sync({ stream: MAIN });
    s.signals(MAIN, 2);
    const writer = s.work(MAIN, [write(BASE)]);
    s.awaits(SIDE, 1, 2);
    const reader = s.work(SIDE, [read(BASE)]);
    expect(s.findings()).toEqual([['stream-race', 'error', writer, reader]]);
  });

  it('gives no error for ordered work, in whatever order the host queues the streams', async () => {
    const stream = fc.constantFrom(LEGACY, MAIN, SIDE);
    const turns = fc.array(stream, { minLength: 2, maxLength: 8 });
    const property = fc.property(turns, fc.array(stream, { maxLength: 40, size: 'max' }), (holders, picks) => {
      const s = new Signalling();
      const [signalled, awaited] = [new Set<number>(), new Set<number>()];
      const queues = new Map<number, (() => unknown)[]>([LEGACY, MAIN, SIDE].map((id) => [id, []]));
      holders.forEach((holder, turn) => {
        const wait = () => (awaited.add(turn), s.awaits(holder, turn, signalled.has(turn) ? 100 + turn : null));
        const next = turn + 1;
        const signal = () => (signalled.add(next), s.signals(holder, 100 + next, ...(awaited.has(next) ? [next] : [])));
        queues.get(holder)!.push(...(turn ? [wait] : []), () => s.work(holder, [write(BASE)]), signal);
      });
      for (const pick of picks) queues.get(pick)!.shift()?.();
      for (const rest of queues.values()) for (const queue of rest) queue();
      expect(s.findings()).toEqual([]);
    });
    await fc.assert(property, { seed: 19, numRuns: 300 });
  });
});
