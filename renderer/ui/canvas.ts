// Drawing that the timeline and the address map share.
import { splitAtLineNumber } from './format.ts';

export type Context = CanvasRenderingContext2D;

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** Sizes a canvas for the screen's density, clears it, and gives a context that draws in CSS pixels. */
export function beginFrame(canvas: HTMLCanvasElement, width: number, height: number): Context {
  const [deviceWidth, deviceHeight] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  if (canvas.width !== deviceWidth) canvas.width = deviceWidth;
  if (canvas.height !== deviceHeight) canvas.height = deviceHeight;
  const context = canvas.getContext('2d')!;
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.textBaseline = 'middle';
  return context;
}

const HATCH_SIZE = 6;
const hatches = new Map<string, CanvasPattern>();

/** Diagonal stripes, which stand for memory that is freed but not yet reusable. */
export function hatch(context: Context, colour: string): CanvasPattern {
  let pattern = hatches.get(colour);
  if (!pattern) {
    const tile = new OffscreenCanvas(HATCH_SIZE, HATCH_SIZE);
    const pen = tile.getContext('2d')!;
    pen.fillStyle = colour;
    pen.globalAlpha = 0.2;
    pen.fillRect(0, 0, HATCH_SIZE, HATCH_SIZE);
    pen.globalAlpha = 1;
    for (let x = 0; x < HATCH_SIZE; x++)
      for (const y of [0, 1]) pen.fillRect(x, (HATCH_SIZE - x + y) % HATCH_SIZE, 1, 1);
    pattern = context.createPattern(tile, 'repeat')!;
    hatches.set(colour, pattern);
  }
  return pattern;
}

/** The text, or as much of it as fits with an ellipsis and any line number that ends it; empty if too little does. */
export function fitText(measure: (text: string) => number, text: string, width: number): string {
  const full = measure(text);
  if (full <= width) return text;
  const [start, line] = splitAtLineNumber(text);
  const cut = (length: number) => `${start.slice(0, length).trimEnd()}…${line}`;
  let length = Math.floor((text.length * width) / full);
  while (length >= 3 && measure(cut(length)) > width) length -= Math.ceil(length / 20);
  return length < 3 ? '' : cut(length);
}

export function fillFitted(context: Context, text: string, x: number, y: number, width: number): void {
  context.fillText(
    fitText((part) => context.measureText(part).width, text, width),
    x,
    y,
  );
}

export function outline(context: Context, box: Box, colour: string, lineWidth = 2): void {
  context.strokeStyle = colour;
  context.lineWidth = lineWidth;
  context.strokeRect(box.x, box.y, box.width, box.height);
}
