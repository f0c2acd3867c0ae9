import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { FINDING_KINDS } from '../../analysis/records.ts';
import { layOutDiagram } from '../../renderer/finding/diagram-layout.ts';
import { verdictOf } from '../../renderer/finding/verdict.ts';
import { block, finding, overview, processView, side } from './builders.ts';

const layOut = (change, width = 700) => layOutDiagram(finding(change), width, (stream) => `stream ${stream}`);
const wait = (stream, time, target, targetTime) => ({
  kind: stream === null ? 'host-sync' : 'event-wait',
  stream,
  time,
  site: null,
  waitsFor: { stream: target, time: targetTime },
});

describe('a finding’s diagram', () => {
  it('puts each operation over its own tenant', () => {
    const { cards, band, rows } = layOut();
    expect(rows.map(({ name }) => name)).toEqual(['stream 2', 'stream 1']);
    expect(band.tenancies.map(({ label }) => label)).toEqual(['old tenant · 512 B', 'new tenant · 512 B']);
    for (const { side, from, to } of band.tenancies)
      expect([from < cards[side].x, cards[side].x < to]).toEqual([true, true]);
  });

  it('says why each existing wait does not help', () => {
    const { waits, cards } = layOut({ waits: [wait(2, 600, 1, 550), wait(1, 1800, 2, 900)] });
    expect(waits.map(({ note }) => note)).toEqual([
      'stream 2 waits for stream 1, which is the other way round',
      'stream 1 waits for stream 2, but only for work before 1',
    ]);
    expect([waits[1].from.x < cards.earlier.x, cards.earlier.x < waits[1].to.x]).toEqual([true, true]);
  });

  it('shows a stale pointer landing on freed memory', () => {
    const freed = block(1, 100, 1000);
    const { band, cards } = layOut({
      kind: 'use-after-free',
      earlier: side(null, 1000, freed),
      later: side(1, 2000, freed),
    });
    expect(band.tenancies.find(({ from, to }) => from < cards.later.x && cards.later.x < to).label).toBe('freed');
  });

  it('names threads, not the host, for a race inside a kernel', () => {
    const unseen = side(null, null, null);
    const { rows } = layOut({ kind: 'shared-memory-race', earlier: unseen, later: unseen });
    expect(rows.map(({ name }) => name)).toEqual(['one thread', 'another thread']);
  });

  it('stays inside its frame for every kind, with or without streams, times and blocks', () => {
    const time = fc.integer({ min: 0, max: 12 });
    const stream = fc.constantFrom(null, 1, 2, 3);
    const held = fc.option(
      fc
        .tuple(fc.constantFrom(1, 2), time, fc.option(time))
        .map(([id, from, span]) => block(id, from, span === null ? null : from + span)),
    );
    const sides = fc.tuple(stream, fc.option(time), held).map((parts) => side(...parts));
    const waits = fc.array(fc.tuple(stream, time, fc.constantFrom(1, 2, 3), time).map((parts) => wait(...parts)));
    fc.assert(
      fc.property(
        fc.record({ kind: fc.constantFrom(...FINDING_KINDS), earlier: sides, later: sides, waits }),
        (change) => {
          const { cards, cardWidth, link, band, waits, height } = layOut(change, 600);
          expect(cardWidth).toBeGreaterThan(110);
          expect(link.to.x - link.from.x).toBeGreaterThan(90);
          const points = [cards.earlier, cards.later, ...waits.flatMap(({ from, to }) => [from, to])];
          expect(points.filter(({ x, y }) => !(x > 0 && x < 600 && y > 0 && y < height))).toEqual([]);
          expect(band.tenancies.filter(({ from, to }) => !(from >= 0 && from < to && to <= 600))).toEqual([]);
        },
      ),
      { seed: 1, numRuns: 1000 },
    );
  });
});

describe('the verdict', () => {
  const blind = { processes: [processView(1, { accesses: false })] };
  const noAccesses = { kind: 'no-accesses', open: true, sites: [] };
  const cutShort = { kind: 'cut-short', open: true, sites: [] };
  const question = { kind: 'unknown-extents', open: true, sites: [{}] };
  const limit = { kind: 'kernel-footprints', open: false, sites: [{}] };
  it.each([
    ['No hazards found', 'ok', {}, [], []],
    ['No hazards found', 'ok', {}, [limit], ['advice']],
    ['No hazards so far', 'neutral', { growing: true }, [cutShort], []],
    ['Hazards not checked', 'neutral', { growing: true, processes: [] }, [noAccesses], []],
    ['Hazards not checked', 'neutral', blind, [noAccesses], []],
    ['Hazards partly checked', 'warning', {}, [noAccesses], []],
    ['Hazards partly checked', 'warning', {}, [cutShort], ['advice']],
    ['1 open question', 'warning', {}, [question, limit], ['advice']],
    ['1 open question', 'warning', { growing: true }, [cutShort, question], []],
    ['1 error, 2 open questions', 'error', {}, [question, question], ['error']],
    ['2 errors, 1 warning', 'error', blind, [noAccesses], ['error', 'error', 'warning', 'advice']],
  ])('is "%s" (%s) for %j with %j and %j', (text, tone, change, unseen, severities) => {
    const findings = severities.map((severity) => ({ severity }));
    expect(verdictOf({ overview: overview(change), findings, ledger: { unseen } })).toMatchObject({ text, tone });
  });
});
