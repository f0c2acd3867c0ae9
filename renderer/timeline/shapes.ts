import type { Context } from '../ui/canvas.ts';

export interface Point {
  x: number;
  y: number;
}

export function fillPolygon(context: Context, ...corners: [number, number][]): void {
  context.beginPath();
  for (const [x, y] of corners) context.lineTo(x, y);
  context.fill();
}

/** A straight arrow in the current stroke, which stops just short of the mark that it points at. */
export function drawArrow(context: Context, from: Point, to: Point): void {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  context.save();
  context.translate(to.x, to.y);
  context.rotate(Math.atan2(to.y - from.y, to.x - from.x));
  context.fillStyle = context.strokeStyle;
  context.fillRect(-length, -context.lineWidth / 2, length - 9, context.lineWidth);
  fillPolygon(context, [-4, 0], [-11, -3], [-11, 3]);
  context.restore();
}

/** An S-shaped arrow in the current stroke, arriving from the left. */
export function drawCurvedArrow(context: Context, from: Point, to: Point): void {
  const head = 7;
  const reach = Math.min(Math.max(Math.abs(to.x - from.x) / 2, 14), 160);
  context.beginPath();
  context.moveTo(from.x, from.y);
  context.bezierCurveTo(from.x + reach, from.y, to.x - head - reach, to.y, to.x - head, to.y);
  context.stroke();
  context.fillStyle = context.strokeStyle;
  fillPolygon(context, [to.x, to.y], [to.x - head - 1, to.y - head * 0.6], [to.x - head - 1, to.y + head * 0.6]);
}

const PILL_HEIGHT = 16;

export const pillWidth = (context: Context, text: string): number => context.measureText(text).width + 10;

/** A label on a rounded ground, with its left edge at `x`. */
export function drawPill(context: Context, text: string, { x, y }: Point, ground: string, ink: string): void {
  context.fillStyle = ground;
  context.beginPath();
  context.roundRect(x, y - PILL_HEIGHT / 2, pillWidth(context, text), PILL_HEIGHT, 4);
  context.fill();
  context.fillStyle = ink;
  context.fillText(text, x + 5, y + 0.5);
}
