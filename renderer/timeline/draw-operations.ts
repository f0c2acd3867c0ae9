// The marks of a stream's launches, copies and waits.
import { sum } from 'd3';
import type { OperationMark } from '../../db/queries/trace-source.ts';
import { SIDES } from '../finding/kinds.ts';
import { fillFitted, outline, type Context } from '../ui/canvas.ts';
import { plural } from '../ui/format.ts';
import type { LaneRow } from './rows.ts';
import { inWindow, operationsY, streamY, xOf, type Scene } from './scene.ts';
import { drawArrow, fillPolygon } from './shapes.ts';

/** With fewer pixels for each of a lane's waits, arrows would hide the blocks; the marks of the waits remain. */
const ARROW_ROOM = 40;
/** Marks nearer than this to the next are drawn as plain ticks. */
const SHAPE_ROOM = 3;
/** Names this near to one of a finding's operations would run into its flag. */
const FLAG_ROOM = 300;

function drawMark(context: Context, { palette }: Scene, mark: OperationMark, x: number, y: number, room: number) {
  switch (mark.kind) {
    case 'copy':
    case 'memset':
    case 'collective':
      context.fillStyle = palette.accent;
      return context.fillRect(x, y - 3, room > 6 ? 5 : 1, 6);
    case 'event-record':
    case 'event-wait':
    case 'host-sync':
      context.fillStyle = palette.ok;
      if (room < SHAPE_ROOM || mark.count > 1) return context.fillRect(x, y - 4, 1, 8);
      return fillPolygon(context, [x - 4, y], [x, y - 4], [x + 4, y], [x, y + 4]);
    case 'failed-release':
      context.fillStyle = palette.error;
      return fillPolygon(context, [x - 5, y + 5], [x, y - 5], [x + 5, y + 5]);
    default:
      context.fillStyle = palette['text-faint'];
      return context.fillRect(x, y - 5, room > 6 ? 2 : 1, 10);
  }
}

export function drawOperations(context: Context, scene: Scene, row: LaneRow, operations: OperationMark[]): void {
  const { palette } = scene;
  const y = operationsY(scene, row);
  context.fillStyle = palette.border;
  context.fillRect(0, y, scene.width, 1);
  context.font = `10px ${palette.font}`;
  const flags = SIDES.flatMap((side) => {
    const { streamId, time = null } = scene.finding?.[side] ?? {};
    return streamId === row.lane.stream && time !== null ? xOf(scene, time) : [];
  });
  /** The calls of this mark and of those that run into it, which a label beside them seems to count. */
  let inClump = 0;
  operations.forEach((mark, index) => {
    if (!inWindow(scene, mark.time)) return;
    const x = Math.round(xOf(scene, mark.time));
    const room = Math.min(xOf(scene, operations[index + 1]?.time ?? Infinity), scene.width) - x;
    inClump += mark.count;
    if (room > 60 && !flags.some((flag) => Math.abs(flag - x) < FLAG_ROOM)) {
      const name = inClump > 1 ? plural(inClump, 'operation') : mark.name;
      const width = Math.min(room - 16, 240);
      context.fillStyle = palette.surface;
      context.fillRect(x, y, Math.min(context.measureText(name).width, width) + 11, 1);
      context.fillStyle = palette['text-muted'];
      fillFitted(context, name, x + 8, y + 0.5, width);
    }
    drawMark(context, scene, mark, x, y, room);
    if (room >= SHAPE_ROOM) inClump = 0;
  });
  // It may share its pixel with others, and so have no mark of its own.
  const selected = scene.selectedOperation;
  if (selected?.process === row.lane.process && selected.stream === row.lane.stream && inWindow(scene, selected.time)) {
    outline(context, { x: Math.round(xOf(scene, selected.time)) - 5, y: y - 8, width: 12, height: 16 }, palette.text);
  }
}

export function drawMatches(context: Context, scene: Scene, row: LaneRow, times: number[]): void {
  const y = operationsY(scene, row);
  context.fillStyle = scene.palette.series[1]!;
  for (const time of times) context.fillRect(Math.round(xOf(scene, time)) - 1, y - 8, 3, 16);
}

/** An arrow to each wait from the moment of the other stream that it waits for. */
export function drawWaits(context: Context, scene: Scene, row: LaneRow, operations: OperationMark[]): void {
  const waits = operations.filter(
    ({ waitsFor, time }) => waitsFor && waitsFor.stream !== row.lane.stream && inWindow(scene, time),
  );
  // A mark that stands for several calls may hold more waits, and a few arrows would pass for all.
  if (sum(waits, ({ count }) => count) > scene.width / ARROW_ROOM) return;
  context.strokeStyle = scene.palette.ok;
  context.lineWidth = 1.25;
  for (const { waitsFor, time } of waits) {
    const y = streamY(scene, waitsFor!.stream);
    if (y === undefined) continue;
    const from = { x: Math.max(xOf(scene, waitsFor!.time), -4 * scene.width), y };
    drawArrow(context, from, { x: xOf(scene, time), y: operationsY(scene, row) });
  }
}
