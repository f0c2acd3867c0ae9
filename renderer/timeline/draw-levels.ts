// The curves of one device, with its peak and its out-of-memory events.
import { area, curveStepAfter, range, scaleLinear } from 'd3';
import type { DeviceView, LevelSeries, OomView } from '../../db/queries/trace-source.ts';
import { peakOf } from '../state/devices.ts';
import { hatch, type Box, type Context } from '../ui/canvas.ts';
import { formatBytes } from '../ui/format.ts';
import type { Palette } from '../ui/palette.ts';
import { drawPill, fillPolygon, pillWidth } from './shapes.ts';

export interface Chart {
  box: Box;
  device: DeviceView;
  ooms: OomView[];
  palette: Palette;
  x(time: number): number;
  /** Whether it has room for a scale and for labels. */
  labelled: boolean;
}

/** The level that stands for memory in use: a source may know only one of the two. */
export const usedLevel = ({ peaks }: DeviceView) => (peaks.allocated ? 'allocated' : 'requested');

function yScale({ box, device: { peaks }, labelled }: Chart) {
  const top = Math.max(1, ...Object.values(peaks).map((peak) => peak?.bytes ?? 0));
  return scaleLinear([0, top], [box.y + box.height, box.y + (labelled ? 18 : 4)]).clamp(true);
}

function drawCurves(context: Context, chart: Chart, series: LevelSeries): void {
  const { device, palette, box } = chart;
  const y = yScale(chart);
  const last = series.times.length - 1;
  // One more point carries the last value to the right edge.
  const points = range(last + 2);
  const trace = (upper: (index: number) => number, lower?: (index: number) => number, stroke = false) => {
    const shape = area<number>()
      .curve(curveStepAfter)
      .x((index) => (index > last ? box.x + box.width : chart.x(series.times[index]!)))
      .y1((index) => y(upper(Math.min(index, last))))
      .y0((index) => y(lower?.(Math.min(index, last)) ?? 0))
      .context(context);
    context.beginPath();
    (stroke ? shape.lineY1().context(context) : shape)(points);
    if (stroke) context.stroke();
    else context.fill();
  };
  const used = (index: number) => series[usedLevel(device)][index]!;
  const reserved = (index: number) => series.reserved[index]!;

  context.lineWidth = 1;
  if (device.peaks.reserved) {
    context.fillStyle = context.strokeStyle = palette['level-reserved'];
    context.globalAlpha = 0.14;
    trace(reserved);
    context.globalAlpha = 1;
    trace(reserved, undefined, true);
  }
  if (device.peaks.pendingFree?.bytes) {
    // The two may have had their highs at different moments of one bucket.
    const ceiling = device.peaks.reserved ? reserved : () => Infinity;
    context.fillStyle = hatch(context, palette['level-pending']);
    trace((index) => Math.max(Math.min(used(index) + series.pendingFree[index]!, ceiling(index)), used(index)), used);
  }
  context.fillStyle = palette['level-allocated'];
  context.globalAlpha = 0.62;
  trace(used);
  context.globalAlpha = 1;
  if (device.pooled && device.peaks.outOfPool?.bytes) {
    context.strokeStyle = palette['level-out-of-pool'];
    trace((index) => series.outOfPool[index]!, undefined, true);
  }
}

/** Round numbers of binary units, as many as the height has room for. */
function drawScale(context: Context, chart: Chart): void {
  const { box, palette } = chart;
  const y = yScale(chart);
  const top = y.domain()[1]!;
  const unit = 1024 ** Math.floor(Math.log2(top) / 10);
  const ticks = scaleLinear([0, top / unit], [0, 1]).ticks(Math.max(box.height / 45, 1.6));
  for (const tick of ticks.filter((value) => value > 0)) {
    const level = Math.round(y(tick * unit));
    context.fillStyle = palette['text-faint'];
    context.globalAlpha = 0.18;
    context.fillRect(box.x, level, box.width, 1);
    context.globalAlpha = 1;
    context.fillStyle = palette['text-muted'];
    context.fillText(formatBytes(tick * unit), box.x + 5, level - 6);
  }
}

function drawMarks(context: Context, chart: Chart): void {
  const { box, palette, labelled } = chart;
  const inSight = (x: number) => x >= box.x && x <= box.x + box.width;
  const taken: [number, number][] = [];
  const label = (text: string, x: number, y: number, ground: string, ink: string) => {
    const width = pillWidth(context, text);
    const free = (left: number) =>
      left > box.x + 50 &&
      left + width < box.x + box.width &&
      taken.every(([from, to]) => left > to || left + width < from);
    const left = [x + 6, x - 6 - width, x + 60].find(free);
    if (!labelled || left === undefined) return;
    taken.push([left, left + width]);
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

export function drawLevels(context: Context, chart: Chart, series: LevelSeries | undefined): void {
  context.font = `10px ${chart.palette.font}`;
  if (series?.times.length) drawCurves(context, chart, series);
  if (chart.labelled) drawScale(context, chart);
  context.font = `500 11px ${chart.palette.font}`;
  drawMarks(context, chart);
}
