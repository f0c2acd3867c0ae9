import type { RangeView } from '../../db/queries/trace-source.ts';
import { peakOf, sameDevice } from '../state/devices.ts';
import { resolveInstant } from '../state/store.ts';
import { fillFitted, type Context } from '../ui/canvas.ts';
import { drawBlocks } from './draw-blocks.ts';
import { drawFinding } from './draw-finding.ts';
import { drawLevels } from './draw-levels.ts';
import { drawOperations, drawWaits } from './draw-operations.ts';
import { MOST_RANGE_ROWS, type Row } from './rows.ts';
import { clampedX, inWindow, rangeBox, rowBox, xOf, type Scene, type Track } from './scene.ts';
import { timeTicks } from './ticks.ts';

/** A curve at least this high has a scale and labels. */
const LABELLED_HEIGHT = 60;

function drawRanges(context: Context, scene: Scene, row: Row, ranges: RangeView[]): void {
  const { palette } = scene;
  context.font = `11px ${palette.font}`;
  for (const range of ranges) {
    if (range.depth >= MOST_RANGE_ROWS || !inWindow(scene, range.from, range.to)) continue;
    const box = rangeBox(scene, row, range);
    context.globalAlpha = box.width < 4 ? 0.6 : 0.3;
    context.fillStyle = palette.series[7]!;
    context.fillRect(box.x, box.y, box.width, box.height);
    context.globalAlpha = 1;
    context.fillStyle = palette.text;
    const x = Math.max(box.x, 0) + 4;
    if (box.width > 30) fillFitted(context, range.name, x, box.y + box.height / 2 + 0.5, box.x + box.width - x - 3);
  }
}

function drawTrack(context: Context, scene: Scene, { row, lane, levels, ranges }: Track): void {
  const { palette, overview } = scene;
  const box = rowBox(scene, row);
  if (row.type === 'ranges') return drawRanges(context, scene, row, ranges ?? []);
  if (row.type === 'lane') {
    if (lane && row.lane.blocks > 0) drawBlocks(context, scene, row, lane);
    if (lane && row.lane.operations > 0) drawOperations(context, scene, row, lane.operations);
    return;
  }
  const { device } = row;
  if (row.type === 'process' && row.open) return;
  if (!device || !peakOf(device)?.bytes) {
    context.font = `11px ${palette.font}`;
    context.fillStyle = palette['text-faint'];
    return context.fillText('The trace shows no memory in use here', 10, box.y + box.height / 2);
  }
  const ooms = overview.ooms.filter((oom) => sameDevice(oom, device));
  const x = (time: number) => clampedX(scene, time);
  drawLevels(context, { box, device, ooms, palette, x, labelled: box.height >= LABELLED_HEIGHT }, levels);
}

export function drawScene(context: Context, scene: Scene): void {
  const { palette, state, tracks } = scene;
  for (const { row } of tracks) {
    const box = rowBox(scene, row);
    context.fillStyle = palette['surface-sunken'];
    if (row.type === 'process' || row.type === 'device') context.fillRect(0, box.y, box.width, box.height);
    context.fillStyle = palette.border;
    context.fillRect(0, box.y + box.height, box.width, 1);
  }
  context.globalAlpha = 0.55;
  for (const tick of timeTicks(state.window, scene.width).times) {
    context.fillRect(Math.round(xOf(scene, tick)), 0, 1, scene.height);
  }
  context.globalAlpha = 1;

  for (const track of tracks) drawTrack(context, scene, track);
  for (const { row, lane } of tracks) if (row.type === 'lane' && lane) drawWaits(context, scene, row, lane.operations);
  if (scene.finding) drawFinding(context, scene, scene.finding);

  if (scene.spotlight) return;
  context.fillStyle = palette.text;
  const instant = resolveInstant(scene.overview, state.device, state.instant);
  context.fillRect(Math.round(clampedX(scene, instant)), 0, 1, scene.height);
}
