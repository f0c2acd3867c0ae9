import { expect, it } from 'vitest';
import { toCsv } from '../../renderer/sql/copied-text.ts';
import { fitText } from '../../renderer/ui/canvas.ts';
import { formatMoment, formatTime, shortLocation } from '../../renderer/ui/format.ts';

it('writes lengths briefly and moments to the microsecond', () => {
  expect([0, 999, 1500, 12_345_678, 4e12].map((ns) => formatTime(ns))).toEqual([
    '0',
    '999 ns',
    '1.5 µs',
    '12.35 ms',
    '4000 s',
  ]);
  expect(formatMoment(4_347_780_123)).toBe('4.347780 s');
});

it('shortens Windows paths too', () => {
  expect(shortLocation({ file: 'C:\\work\\train.py', line: 7 })).toBe('train.py:7');
});

it('cuts text to a width, or leaves it out', () => {
  expect(fitText((text) => text.length, 'forward modeling.py:53', 12)).toBe('forward…:53');
  expect([20, 6, 2].map((width) => fitText((text) => text.length, 'aten::linear', width))).toEqual([
    'aten::linear',
    'aten:…',
    '',
  ]);
});

it('keeps a name that looks like a formula as text in CSV, and a negative number as a number', () => {
  expect(
    toCsv({
      columns: ['name', 'device'],
      rows: [
        ['=SUM(1,2)', -1],
        [null, 0],
      ],
    }),
  ).toBe(`name,device\n"'=SUM(1,2)",-1\n,0`);
});
