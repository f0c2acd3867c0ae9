// SVG neither wraps nor shortens text, so it is measured here.
import { fitText } from '../ui/canvas.ts';

export interface Font {
  fontFamily: string;
  fontSize: number;
  fontWeight?: number;
}

let ruler: OffscreenCanvasRenderingContext2D | undefined;

export function textWidth(text: string, { fontFamily, fontSize, fontWeight = 400 }: Font): number {
  ruler ??= new OffscreenCanvas(1, 1).getContext('2d')!;
  ruler.font = `${fontWeight} ${fontSize}px ${fontFamily}`;
  return ruler.measureText(text).width;
}

export const shorten = (text: string, font: Font, width: number): string =>
  fitText((part) => textWidth(part, font), text, width);

/** Breaks text between words; the last allowed line is shortened if the rest does not fit. */
export function wrap(text: string, font: Font, width: number, mostLines: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(' ')) {
    const longer = `${lines.at(-1)} ${word}`;
    const joins = lines.length > 0 && (lines.length === mostLines || textWidth(longer, font) <= width);
    if (joins) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines.map((line) => shorten(line, font, width));
}
