import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { RangeMap } from '../../analysis/memory/range-map.ts';

const CELLS = 3000;
const change = fc.record({ at: fc.nat(CELLS), size: fc.integer({ min: 1, max: 6 }), clears: fc.nat(150) });

it.each([0n, 2n ** 64n - 5000n])('agrees with a plain list, across many pages, from %s', (base) => {
  fc.assert(
    fc.property(fc.array(fc.noBias(change), { minLength: 1500, maxLength: 1500 }), (changes) => {
      const map = new RangeMap();
      let list = [];
      for (const { at, size, clears } of changes) {
        const [start, end] = [base + BigInt(at), base + BigInt(at + (clears === 0 ? 150 * size : size))];
        const inTheWay = list.filter((range) => range.start < end && start < range.end);
        expect(map.overlapping(start, end)).toEqual(inTheWay);
        expect(map.containing(start)).toBe(inTheWay.find((range) => range.start <= start));
        expect(map.above(start)).toBe(list.find((range) => range.start > start));
        for (const range of inTheWay) map.remove(range);
        list = list.filter((range) => !inTheWay.includes(range));
        if (clears === 0) continue;
        const range = { start, end };
        map.add(range);
        list = [...list, range].sort((a, b) => Number(a.start - b.start));
      }
      expect(map.all()).toEqual(list);
    }),
    { seed: 7, numRuns: 3 },
  );
});

it.each([0n, 2n ** 53n - 20n, 2n ** 64n - 48n])(
  'gives each byte to the last range that overwrote it, from %s',
  (base) => {
    const cells = 40;
    const span = fc.record({ at: fc.nat(cells), size: fc.integer({ min: 1, max: 8 }), carves: fc.boolean() });
    fc.assert(
      fc.property(fc.array(span, { minLength: 60 }), (spans) => {
        const map = new RangeMap();
        const owners = new Array(cells + 8).fill(undefined);
        for (const [owner, { at, size, carves }] of spans.entries()) {
          const [start, end] = [base + BigInt(at), base + BigInt(at + size)];
          if (carves) map.carve(start, end);
          else map.overwrite({ start, end, owner });
          owners.fill(carves ? undefined : owner, at, at + size);
          expect(owners.map((_, cell) => map.containing(base + BigInt(cell))?.owner)).toEqual(owners);
        }
      }),
      { seed: 7, numRuns: 20 },
    );
  },
);

it('finds what lies in a span that ends with the address space', () => {
  const map = new RangeMap();
  const top = { start: 2n ** 64n - 8n, end: 2n ** 64n };
  map.add(top);
  expect(map.overlapping(2n ** 64n - 16n, 2n ** 64n)).toEqual([top]);
});
