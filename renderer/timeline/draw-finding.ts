// Marks a finding on the lanes: its tenants, its two operations and the link between them.
import type { FindingSideView, FindingView } from '../../db/queries/trace-source.ts';
import { KINDS, SIDES, tenantName } from '../finding/kinds.ts';
import { fitText, outline, type Context } from '../ui/canvas.ts';
import { fillBlock, labelBlock } from './draw-blocks.ts';
import { blockBox, findLaneRow, laneArea, operationsY, streamY, xOf, type Scene } from './scene.ts';
import { drawCurvedArrow, drawPill, pillWidth, type Point } from './shapes.ts';

const BADGE_RADIUS = 8;

function drawTenants(context: Context, scene: Scene, finding: FindingView): void {
  for (const side of SIDES) {
    const { block } = finding[side];
    const row = findLaneRow(scene, block?.lane);
    if (!block || !row || (side === 'later' && block.id === finding.earlier.block?.id)) continue;
    const box = blockBox(scene, laneArea(scene, row), block);
    if (!box) continue;
    context.fillStyle = scene.palette.surface;
    context.fillRect(box.x, box.y, box.width, box.height);
    const solid = fillBlock(context, scene, box, block, scene.colours.colourOf(block));
    labelBlock(context, scene, solid, block, scene.palette['on-series'], tenantName(finding, side));
    outline(context, box, scene.palette[side]);
  }
}

/** On the side's stream; a host call sits on the lane of its block. */
function anchorOf(scene: Scene, side: FindingSideView, other: FindingSideView): Point | undefined {
  if (side.time === null) return undefined;
  const row = findLaneRow(scene, (side.block ?? other.block)?.lane);
  const y = streamY(scene, side.streamId) ?? (side.streamId === null && row ? operationsY(scene, row) : undefined);
  const x = Math.min(Math.max(xOf(scene, side.time), -4 * scene.width), 5 * scene.width);
  return y === undefined ? undefined : { x, y };
}

export function drawFinding(context: Context, scene: Scene, finding: FindingView): void {
  const { palette } = scene;
  context.font = `600 11px ${palette.font}`;
  drawTenants(context, scene, finding);

  const from = anchorOf(scene, finding.earlier, finding.later);
  const to = anchorOf(scene, finding.later, finding.earlier);
  // Where one call is both sides, both numbers still show.
  if (from && to && from.y === to.y) from.x = Math.min(from.x, to.x - 2 * BADGE_RADIUS);
  const apart = from && to && Math.hypot(to.x - from.x, to.y - from.y) > 3 * BADGE_RADIUS;
  if (apart) {
    const draw = (colour: string, width: number) => {
      context.strokeStyle = colour;
      context.lineWidth = width;
      drawCurvedArrow(context, { ...from, x: from.x + BADGE_RADIUS }, { ...to, x: to.x - BADGE_RADIUS - 1 });
    };
    // A plain casing keeps it clear of blocks of any colour.
    context.setLineDash([6, 4]);
    draw(palette.surface, 4);
    const colour = finding.severity === 'advice' ? palette.accent : palette.error;
    draw(colour, 2);
    context.setLineDash([]);
    const { link } = KINDS[finding.kind];
    const width = pillWidth(context, link);
    const middle = { x: (from.x + to.x - width) / 2, y: (from.y + to.y) / 2 };
    if (to.x - from.x > width + 40) drawPill(context, link, middle, colour, palette.surface);
  }

  SIDES.forEach((side, index) => {
    const at = [from, to][index];
    if (!at) return;
    context.fillStyle = palette[side];
    context.fillRect(Math.round(at.x), 0, 1, scene.height);
    const room = Math.min((side === 'earlier' ? at.x : scene.width - at.x) - 28, 260);
    const name = fitText((text) => context.measureText(text).width, finding[side].operation, room);
    const x = side === 'earlier' ? at.x - BADGE_RADIUS - 3 - pillWidth(context, name) : at.x + BADGE_RADIUS + 3;
    if (name) drawPill(context, name, { x, y: at.y }, palette[`${side}-soft`], palette[side]);
    context.fillStyle = palette[side];
    context.beginPath();
    context.arc(at.x, at.y, BADGE_RADIUS, 0, 2 * Math.PI);
    context.fill();
    context.fillStyle = palette.surface;
    context.textAlign = 'center';
    context.fillText(String(index + 1), at.x, at.y + 0.5);
    context.textAlign = 'start';
  });
}
