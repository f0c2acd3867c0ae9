// Printing to a terminal. Text from a trace is untrusted, so it goes through `printable`.

// Control characters, line separators, and the marks that reorder text.
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

const unicodeEscape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line that cannot move the cursor or change the terminal. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) =>
    character < ' ' ? JSON.stringify(character).slice(1, -1) : unicodeEscape(character),
  );
}

/** JSON with exact integers for `bigint`s, and as safe to print as `printable` text. */
export function toJson(value: unknown, indent = 0): string {
  const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };
  const json = JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? rawJSON(String(item)) : item), indent);
  return json.replace(UNPRINTABLE, (character) => (character === '\n' ? character : unicodeEscape(character)));
}

export function printJson(value: unknown): void {
  console.log(toJson(value, 2));
}

export type TableCell = string | number | bigint | null;

export interface TableOptions {
  head?: string[];
  /** The indexes of the columns to align right. */
  right?: number[];
  indent?: number;
}

/** Aligned columns without borders. Cells are made printable, and null is a dash. */
export function formatTable(rows: TableCell[][], { head, right = [], indent = 0 }: TableOptions = {}): string {
  const lines = (head ? [head, ...rows] : rows).map((row) => row.map((cell) => printable(String(cell ?? '-'))));
  const widths: number[] = [];
  for (const line of lines)
    line.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  const pad = (cell: string, column: number) => cell[right.includes(column) ? 'padStart' : 'padEnd'](widths[column]!);
  return lines.map((line) => (' '.repeat(indent) + line.map(pad).join('  ')).trimEnd()).join('\n');
}
