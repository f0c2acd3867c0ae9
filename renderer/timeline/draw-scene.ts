import { peakOf, sameDevice } from '../state/devices.ts';
import { spanOf } from '../state/time-window.ts';
import { type Context } from '../ui/canvas.ts';
import { formatTime } from '../ui/format.ts';
import { drawBlocks } from './draw-blocks.ts';
import { drawFinding } from './draw-finding.ts';
import { drawLevels, sharedTop } from './draw-levels.ts';
import { drawMatches, drawOperations, drawWaits } from './draw-operations.ts';
import { drawRanges } from './draw-ranges.ts';
import { LABELLED_HEIGHT, stayingHeight } from './rows.ts';
import { clampedX, rowBox, xOf, type Scene, type Track } from './scene.ts';
import { fillPolygon } from './shapes.ts';
import { timeTicks } from './ticks.ts';

/** In pixels. Narrower folds are marked on the ruler alone. */
const SHADED_FOLD = 16;

function drawTrack(context: Context, scene: Scene, { row, lane, levels, usage, ranges, matches }: Track): void {
  const { palette, overview } = scene;
  const box = rowBox(scene, row);
  if (row.type === 'ranges' || row.type === 'activities') return drawRanges(context, scene, row, ranges ?? []);
  if (row.type === 'lane') {
    if (lane && row.lane.blocks > 0) drawBlocks(context, scene, row, lane);
    if (lane && row.lane.operations > 0) drawOperations(context, scene, row, lane.operations);
    if (matches) drawMatches(context, scene, row, matches);
    return;
  }
  const { device } = row;
  if (row.type === 'hidden' || (row.type === 'process' && row.open)) return;
  if (!device || !peakOf(device)?.bytes) {
    context.font = `11px ${palette.font}`;
    context.fillStyle = palette['text-faint'];
    return context.fillText('The trace shows no memory in use here', 10, box.y + box.height / 2);
  }
  const ooms = overview.ooms.filter((oom) => sameDevice(oom, device));
  const x = (time: number) => clampedX(scene, time);
  const top = sharedTop(overview, device);
  drawLevels(
    context,
    { box, device, top, ooms, palette, x, labelled: box.height >= LABELLED_HEIGHT },
    levels,
    usage && scene.bandColours && { usage, colours: scene.bandColours },
  );
}

/** The instant's line runs behind what a row draws, since the blocks that make a peak may be no wider than it. */
function drawRows(context: Context, scene: Scene, tracks: Track[]): void {
  const { palette, state } = scene;
  const ticks = timeTicks(state.window, scene.width, state.axis).times.map((time) => Math.round(xOf(scene, time)));
  const instant = Math.round(clampedX(scene, scene.instant));
  for (const track of tracks) {
    const { type } = track.row;
    const box = rowBox(scene, track.row);
    const isGroup = type === 'process' || type === 'device';
    context.fillStyle = palette[isGroup ? 'surface-sunken' : 'surface'];
    context.fillRect(0, box.y, box.width, box.height);
    context.fillStyle = palette.border;
    context.fillRect(0, box.y + box.height, box.width, 1);
    context.globalAlpha = 0.55;
    for (const x of ticks) context.fillRect(x, box.y, 1, box.height);
    context.globalAlpha = 1;
    context.fillStyle = palette.text;
    if (!scene.spotlight) context.fillRect(instant, box.y, 1, box.height + 1);
    drawTrack(context, scene, track);
    if (scene.spotlight || !(track.levels ?? track.lane?.blocks.length)) continue;
    context.fillStyle = palette.text;
    const [x, y] = [instant + 0.5, box.y + box.height + 1];
    fillPolygon(context, [x - 4, y], [x + 4, y], [x, y - 3]);
  }
}

function drawFolds(context: Context, scene: Scene): void {
  const { palette, state } = scene;
  context.font = `11px ${palette.font}`;
  for (const fold of state.axis.folds) {
    const [from, to] = [clampedX(scene, fold.from), clampedX(scene, fold.to)];
    if (to - from < SHADED_FOLD) continue;
    context.fillStyle = palette.surface;
    context.globalAlpha = 0.3;
    context.fillRect(from + 1, 0, to - from - 2, scene.height);
    context.globalAlpha = 1;
    const text = `${formatTime(spanOf(fold))} idle`;
    const { width } = context.measureText(text);
    context.fillStyle = palette['text-muted'];
    if (to - from > width + 8) context.fillText(text, (from + to - width) / 2, 10);
  }
}

export function drawScene(context: Context, scene: Scene): void {
  const { tracks } = scene;
  const { staying = [], scrolling = [] } = Object.groupBy(tracks, ({ row }) => (row.stays ? 'staying' : 'scrolling'));
  drawRows(context, scene, scrolling);
  drawRows(context, scene, staying);
  context.fillStyle = scene.palette['border-strong'];
  if (staying.length > 0) context.fillRect(0, stayingHeight(scene.rows) - 1, scene.width, 1);
  if (!scene.spotlight) drawFolds(context, scene);
  for (const { row, lane } of tracks) if (row.type === 'lane' && lane) drawWaits(context, scene, row, lane.operations);
  if (scene.finding) drawFinding(context, scene, scene.finding);
}
