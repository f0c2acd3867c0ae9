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

/** A word that is too long for a line of its own, such as a path, is broken anywhere. */
function piecesOf(word: string, font: Font, width: number): string[] {
  if (textWidth(word, font) <= width) return [word];
  const pieces = [''];
  for (const character of word) {
    if (textWidth(pieces.at(-1) + character, font) > width) pieces.push(character);
    else pieces[pieces.length - 1] += character;
  }
  return pieces;
}

/** Breaks text between words; the last allowed line is shortened if the rest does not fit. */
export function wrap(text: string, font: Font, width: number, mostLines: number): string[] {
  const lines: string[] = [];
  // No character is narrower than a pixel.
  const words = text.slice(0, width * mostLines).split(' ');
  for (const piece of words.flatMap((word) => piecesOf(word, font, width))) {
    const longer = `${lines.at(-1)} ${piece}`;
    const joins = lines.length > 0 && (lines.length === mostLines || textWidth(longer, font) <= width);
    if (joins) lines[lines.length - 1] = longer;
    else lines.push(piece);
  }
  return lines.map((line) => shorten(line, font, width));
}
