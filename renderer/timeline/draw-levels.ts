// The curves of one device, with its peak and its out-of-memory events.
import { scaleLinear } from 'd3';
import type { DeviceView, LevelSeries, OomView, Overview } from '../../db/queries/trace-source.ts';
import { highestLevel, isHost, peakOf } from '../state/devices.ts';
import { hatch, type Box, type Context } from '../ui/canvas.ts';
import { formatBytes } from '../ui/format.ts';
import type { Palette } from '../ui/palette.ts';
import { drawBands, type Bands } from './draw-bands.ts';
import { drawPill, fillPolygon, pillWidth } from './shapes.ts';
import { byteTicks } from './ticks.ts';

export interface Chart {
  box: Box;
  device: DeviceView;
  /** The bytes at the top of its scale. */
  top: number;
  ooms: OomView[];
  palette: Palette;
  x(time: number): number;
  /** Whether it has room for a scale and for labels. */
  labelled: boolean;
}

/** The level that stands for memory in use: a source may know only one of the two. */
const usedLevel = ({ peaks }: DeviceView) => (peaks.allocated ? 'allocated' : 'requested');

/** All GPUs share one scale, and all host memory another, so that ranks compare by eye. */
export const sharedTop = ({ devices }: Overview, device: DeviceView): number =>
  devices.reduce((top, other) => (isHost(other) === isHost(device) ? Math.max(top, highestLevel(other)) : top), 1);

export function yScale({ box, top, labelled }: Pick<Chart, 'box' | 'top' | 'labelled'>) {
  return scaleLinear([0, top], [box.y + box.height, box.y + (labelled ? 18 : 4)]).clamp(true);
}

/** A stretch of whole pixels over which a curve is level. */
interface Run {
  x: number;
  width: number;
  y: number;
}

/** A curve as rectangles, which a canvas without a GPU fills far faster than a path. A pixel shows its highest value. */
function runsOf(chart: Chart, times: number[], bytesAt: (index: number) => number): Run[] {
  const y = yScale(chart);
  const { width } = chart.box;
  const bytes = new Float64Array(width).fill(-1);
  const column = (time: number) => Math.floor(chart.x(time));
  times.forEach((time, index) => {
    const from = column(time);
    const to = Math.min(index + 1 < times.length ? Math.max(column(times[index + 1]!), from + 1) : width, width);
    for (let x = Math.max(from, 0); x < to; x++) bytes[x] = Math.max(bytes[x]!, bytesAt(index));
  });
  const runs: Run[] = [];
  bytes.forEach((value, x) => {
    if (value < 0) return;
    const [last, top] = [runs.at(-1), Math.round(y(value))];
    if (last?.y === top) last.width++;
    else runs.push({ x, width: 1, y: top });
  });
  return runs;
}

function drawCurves(context: Context, chart: Chart, series: LevelSeries, bands?: Bands): void {
  const { device, palette, box } = chart;
  const fill = (runs: Run[], style: string | CanvasPattern) => {
    context.fillStyle = style;
    for (const { x, y, width } of runs) context.fillRect(x, y, width, box.y + box.height - y);
  };
  const line = (runs: Run[], colour: string) => {
    context.fillStyle = colour;
    runs.forEach(({ x, y, width }, index) => {
      const before = runs[index - 1]?.y ?? y;
      context.fillRect(x, Math.min(y, before) - 1, 1, Math.abs(y - before) + 1);
      context.fillRect(x, y - 1, width, 1);
    });
  };
  const runs = (bytesAt: (index: number) => number) => runsOf(chart, series.times, bytesAt);
  const used = (index: number) => series[usedLevel(device)][index]!;
  const reserved = (index: number) => series.reserved[index]!;

  if (device.peaks.reserved) {
    const top = runs(reserved);
    context.globalAlpha = 0.14;
    fill(top, palette['level-reserved']);
    context.globalAlpha = 1;
    line(top, palette['level-reserved']);
  }
  if (device.peaks.pendingFree?.bytes) {
    // The two may have had their highs at different moments of one bucket.
    const ceiling = device.peaks.reserved ? reserved : () => Infinity;
    const withPending = runs((index) => Math.min(used(index) + series.pendingFree[index]!, ceiling(index)));
    fill(withPending, hatch(context, palette['level-pending']));
  }
  fill(runs(used), palette[bands ? 'series-other' : 'level-curve']);
  if (bands) drawBands(context, { ...chart, y: yScale(chart) }, bands);
  if (device.pooled && device.peaks.outOfPool?.bytes) {
    line(
      runs((index) => series.outOfPool[index]!),
      palette['level-out-of-pool'],
    );
  }
}

/** Round numbers of binary units, as many as the height has room for. */
function drawScale(context: Context, chart: Chart): void {
  const { box, palette } = chart;
  const y = yScale(chart);
  for (const tick of byteTicks(chart.top, Math.max(box.height / 36, 2))) {
    const level = Math.round(y(tick));
    context.fillStyle = palette['text-faint'];
    context.globalAlpha = 0.18;
    context.fillRect(box.x, level, box.width, 1);
    const label = formatBytes(tick);
    context.globalAlpha = 0.85;
    context.fillStyle = palette['surface-sunken'];
    context.fillRect(box.x, level - 12, context.measureText(label).width + 8, 12);
    context.globalAlpha = 1;
    context.fillStyle = palette['text-muted'];
    context.fillText(label, box.x + 4, level - 5.5);
  }
}

const LABEL_HEIGHT = 16;

function drawMarks(context: Context, chart: Chart): void {
  const { box, palette, labelled } = chart;
  const inSight = (x: number) => x >= box.x && x <= box.x + box.width;
  const taken: { from: number; to: number; y: number }[] = [];
  const label = (text: string, x: number, y: number, ground: string, ink: string) => {
    const width = pillWidth(context, text);
    const free = (left: number) =>
      left > box.x + 50 &&
      left + width < box.x + box.width &&
      taken.every((other) => left > other.to || left + width < other.from || Math.abs(y - other.y) > LABEL_HEIGHT);
    const left = [x + 6, x - 6 - width, x + 60].find(free);
    if (!labelled || left === undefined) return;
    taken.push({ from: left, to: left + width, y });
    drawPill(context, text, { x: left, y }, ground, ink);
  };

  for (const oom of chart.ooms) {
    const x = chart.x(oom.time);
    if (!inSight(x)) continue;
    context.fillStyle = oom.fromPool ? palette.error : palette.warning;
    context.fillRect(x - 1, box.y, 2, box.height);
    const text = `${oom.fromPool ? 'Out of memory' : 'Driver refused'}: ${formatBytes(oom.size)}`;
    label(text, x, box.y + 9, context.fillStyle, palette.surface);
  }
  const peak = peakOf(chart.device);
  if (!peak?.bytes || !inSight(chart.x(peak.time))) return;
  const [x, y] = [chart.x(peak.time), yScale(chart)(peak.bytes)];
  context.fillStyle = palette.text;
  fillPolygon(context, [x, y], [x - 4, y - 6], [x + 4, y - 6]);
  label(`Peak ${formatBytes(peak.bytes)}`, x, y - 9, palette.surface, palette.text);
}

export function drawLevels(context: Context, chart: Chart, series?: LevelSeries, bands?: Bands): void {
  context.font = `10px ${chart.palette.font}`;
  if (series?.times.length) drawCurves(context, chart, series, bands);
  if (chart.labelled) drawScale(context, chart);
  context.font = `500 11px ${chart.palette.font}`;
  drawMarks(context, chart);
}
