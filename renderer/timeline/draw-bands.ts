// The usage curve, stacked by call site or role.
import { sum } from 'd3';
import type { StackedUsage } from '../../db/queries/insights/insights.ts';
import type { Box, Context } from '../ui/canvas.ts';
import type { Palette } from '../ui/palette.ts';
import type { BandColours } from './useBandColours.ts';

export interface Bands {
  usage: StackedUsage;
  colours: BandColours;
}

interface BandChart {
  box: Box;
  palette: Palette;
  x(time: number): number;
  y(bytes: number): number;
}

const LABEL_HEIGHT = 12;
/** The scale's labels lie left of this. */
const LABELS_FROM = 60;

/** For each pixel, the index of its fullest moment, or -1 before the first. */
function fullestByPixel({ box: { width }, x }: BandChart, { times, bands }: StackedUsage): Int32Array {
  const shown = new Int32Array(width).fill(-1);
  const most = new Float64Array(width).fill(-1);
  const column = (time: number) => Math.floor(x(time));
  times.forEach((time, index) => {
    const total = sum(bands, ({ bytes }) => bytes[index]);
    const from = column(time);
    const to = Math.min(index + 1 < times.length ? Math.max(column(times[index + 1]!), from + 1) : width, width);
    for (let at = Math.max(from, 0); at < to; at++) if (total > most[at]!) [most[at], shown[at]] = [total, index];
  });
  return shown;
}

/** The middle of the widest rectangle within a band that is high enough for a line of text. */
function roomForLabel(tops: Int32Array, bottoms: Int32Array): { x: number; y: number; width: number } {
  let best = { x: 0, y: 0, width: 0 };
  for (let from = LABELS_FROM; from < tops.length;) {
    let [top, bottom, to] = [-Infinity, Infinity, from];
    while (to < tops.length && Math.min(bottom, bottoms[to]!) - Math.max(top, tops[to]!) >= LABEL_HEIGHT) {
      [top, bottom] = [Math.max(top, tops[to]!), Math.min(bottom, bottoms[to]!)];
      to++;
    }
    if (to - from > best.width) best = { x: (from + to) / 2, y: (top + bottom) / 2, width: to - from };
    from = Math.max(to, from + 1);
  }
  return best;
}

export function drawBands(context: Context, chart: BandChart, { usage, colours }: Bands): void {
  const { palette, y } = chart;
  const shown = fullestByPixel(chart, usage);
  const stacked = new Float64Array(shown.length);
  let bottoms = new Int32Array(shown.length).fill(Math.round(y(0)));
  for (const band of usage.bands) {
    const tops = shown.map((index, at) => Math.round(y((stacked[at]! += band.bytes[index] ?? 0))));
    context.fillStyle = colours.get(band.name) ?? palette['series-other'];
    for (let from = 0, to = 1; from < tops.length; to++) {
      if (tops[to] === tops[from] && bottoms[to] === bottoms[from]) continue;
      if (tops[from]! < bottoms[from]!) context.fillRect(from, tops[from]!, to - from, bottoms[from]! - tops[from]!);
      from = to;
    }
    const room = roomForLabel(tops, bottoms);
    const { width } = context.measureText(band.name);
    context.fillStyle = palette['on-series'];
    if (room.width > width + 6) context.fillText(band.name, room.x - width / 2, room.y + 0.5);
    bottoms = tops;
  }
}
