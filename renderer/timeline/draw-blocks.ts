import type { BlockSpan, LaneWindow } from '../../db/queries/trace-source.ts';
import { spanOf } from '../state/time-window.ts';
import { fillFitted, hatch, outline, type Box, type Context } from '../ui/canvas.ts';
import { formatBytes } from '../ui/format.ts';
import type { LaneRow } from './rows.ts';
import { blockBox, clampedX, extentBox, isLiveAt, laneArea, type LaneArea, type Scene } from './scene.ts';

const FADED = 0.22;
/** Blocks larger than this many pixels give one up as a gap. */
const GAP_FROM = 3;
/** Blocks too thin for a gap between them are told apart by their shade. */
const SHADES = [1, 0.8, 0.9];

/** In pixels. Each tail takes a query, so small blocks go without. */
const TAIL_FROM = { width: 16, height: 6 };
const TAIL_HEIGHT = 2;

/** Fills a block's rectangle, hatched from its free on. Gives the solid part. */
export function fillBlock(context: Context, scene: Scene, box: Box, block: BlockSpan, colour: string): Box {
  const width = box.width > GAP_FROM ? box.width - 1 : box.width;
  const height = box.height > GAP_FROM ? box.height - 1 : box.height;
  const freed = block.freeTime === null ? Infinity : Math.round(clampedX(scene, block.freeTime)) - box.x;
  const solid = width - freed < 2 ? width : Math.max(freed, 1);
  context.fillStyle = colour;
  context.fillRect(box.x, box.y, solid, height);
  if (solid < width) {
    context.fillStyle = hatch(context, colour);
    context.fillRect(box.x + solid, box.y, width - solid, height);
  }
  return { ...box, width: solid, height };
}

export function labelBlock(context: Context, scene: Scene, box: Box, block: BlockSpan, ink: string, title?: string) {
  if (box.height < 12 || box.width < 44) return;
  const site = box.width > 130 ? scene.siteName(block.stack) : undefined;
  const x = Math.max(box.x, 0) + 5;
  context.fillStyle = ink;
  const room = box.x + box.width - x - 3;
  const text = [title, formatBytes(block.size), site].filter(Boolean).join(' · ');
  // Half a size would mislead.
  if (context.measureText(title ?? formatBytes(block.size)).width > room) return;
  fillFitted(context, text, x, box.y + Math.min(box.height / 2 + 0.5, 11), room);
}

/** Underlines a block from its last access until its free. */
function drawIdleTail(context: Context, scene: Scene, solid: Box, block: BlockSpan): void {
  if (solid.width < TAIL_FROM.width || solid.height < TAIL_FROM.height) return;
  const since = scene.idleSince(block.id);
  if (since === null) return;
  const [from, to] = [Math.max(Math.round(clampedX(scene, since)), solid.x), solid.x + solid.width];
  context.fillStyle = scene.palette.text;
  if (from < to) context.fillRect(from, solid.y + solid.height - TAIL_HEIGHT, to - from, TAIL_HEIGHT);
}

/** Shows which part of a lane is in sight, as a scroll bar would. */
function drawByteRange(context: Context, scene: Scene, area: LaneArea, heightBytes: number): void {
  const height = Math.max((spanOf(area.bytes) / heightBytes) * area.height, 6);
  const below = (area.bytes.from / (heightBytes - spanOf(area.bytes))) * (area.height - height);
  context.fillStyle = scene.palette['surface-hover'];
  context.fillRect(0, area.y, 3, area.height);
  context.fillStyle = scene.palette.text;
  context.fillRect(0, area.y + area.height - below - height, 3, height);
}

export function drawBlocks(context: Context, scene: Scene, row: LaneRow, { blocks, clusters }: LaneWindow): void {
  const { colours, palette, state } = scene;
  const area = laneArea(scene, row);
  const stacks = state.callSite && new Set(state.callSite.stacks);
  const opacity = (stack: number) => (scene.spotlight || (stacks && !stacks.has(stack)) ? FADED : 1);
  let drawn = 0;
  context.font = `11px ${palette.font}`;

  for (const cluster of clusters) {
    const box = extentBox(scene, area, cluster.from, cluster.to, cluster.offset, cluster.size);
    if (!box) continue;
    drawn++;
    context.globalAlpha = opacity(cluster.stack) * (0.3 + 0.65 * cluster.density);
    context.fillStyle = colours.colourOf({ ...cluster, allocTime: cluster.from, freeTime: cluster.to });
    context.fillRect(box.x, box.y, box.width, box.height);
    if (box.height < 24 || box.width < 240) continue;
    context.globalAlpha = 1;
    context.fillStyle = palette.text;
    context.fillText('Many small or brief blocks: zoom in', Math.max(box.x, 0) + 5, box.y + 11);
  }

  let selected: Box | undefined;
  // Tenants of one address may share a pixel, and then the one that holds it at the instant shows.
  const { live = [], other = [] } = Object.groupBy(blocks, (block) =>
    isLiveAt(block, scene.instant) ? 'live' : 'other',
  );
  for (const block of other.concat(live)) {
    const box = blockBox(scene, area, block);
    if (!box) continue;
    drawn++;
    const alpha = opacity(block.stack);
    context.globalAlpha = alpha * (box.height > GAP_FROM ? 1 : SHADES[block.id % SHADES.length]!);
    const solid = fillBlock(context, scene, box, block, colours.colourOf(block));
    if (row.lane.operations > 0) drawIdleTail(context, scene, solid, block);
    context.globalAlpha = 1;
    labelBlock(context, scene, solid, block, alpha < 1 ? palette['text-muted'] : palette['on-series']);
    if (state.selection?.type === 'block' && state.selection.id === block.id) selected = box;
  }
  context.globalAlpha = 1;

  if (selected) outline(context, selected, palette.text);
  if (state.laneBytes[row.lane.id]) drawByteRange(context, scene, area, row.lane.heightBytes);
  if (drawn === 0 && !scene.spotlight) {
    context.fillStyle = palette['text-faint'];
    const text = scene.filtering ? 'No blocks here match the filter' : 'No blocks in this window';
    context.fillText(text, 10, area.y + area.height / 2);
  }
}
