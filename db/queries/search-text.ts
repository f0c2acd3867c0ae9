// What the text in the search box means. It takes whatever the app prints for a line, a name or a size.
import { sizesShownAs } from '../../analysis/units.ts';

/** These join a function to its place, or qualify a line, and are in no frame. */
const JOINING = /(?<=\S\s)(?:in|at|·)(?=\s+\S)|(?<=:\d+)\s+\(backward pass\)/g;
const SIZE = /(?<!\S)\d[\d,.]{0,24}\s*(?:[kmgt]i?)?b(?:\s*\([\d,]{1,24} b\))?(?!\S)/;
export const LINE_NUMBER = /:\d+$/;

export interface SearchText {
  /** In lower case. */
  words: string[];
  /** From a size among the words, which only blocks have. */
  sizes: { least: number; most: number } | null;
}

export function readSearchText(text = ''): SearchText {
  let rest = text.toLowerCase().replace(/\s+/g, ' ');
  let sizes = null;
  try {
    const size = SIZE.exec(rest)?.[0];
    if (size) [sizes, rest] = [sizesShownAs(size), rest.replace(size, '')];
  } catch {
    // Digits and commas that make no size are words like any other.
  }
  const words = rest.replace(JOINING, '').split(' ');
  return { words: words.map((word) => word.replace(/,$/, '')).filter((word) => word !== '' && word !== '·'), sizes };
}

/** Whether a text has every word. One that ends in a line number does not match a longer number. */
export function hasWords(text: string, words: string[]): boolean {
  const lower = `${text.toLowerCase()} `;
  return words.every((word) => lower.includes(LINE_NUMBER.test(word) ? `${word} ` : word));
}

/** For operations, ranges and activities, which are found by their names alone. */
export const findsName = ({ words, sizes }: SearchText, name: string): boolean =>
  sizes === null && words.length > 0 && hasWords(name, words);
