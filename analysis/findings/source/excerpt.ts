// Parses the source around a frame. An excerpt may begin anywhere, even inside a string, and end in mid-statement.
import type { SyntaxNode, Tree } from '@lezer/common';
import type { Catalog } from '../../catalog.ts';
import type { Frame } from '../../events.ts';

const LINES_BEFORE = 60;
const LINES_AFTER = 10;
const LINE_LENGTH = 400;
/** Of the lines before, and again of those after. */
const CHARACTERS = 3000;
const ATTEMPTS = 8;

/** A name that a fix may quote from the user's code, and that a stripped report therefore has to find again. */
export const NAME = String.raw`[A-Za-z_]\w*(?:(?:\.|->)\w+|\[(?:\w+|"\w+"|'\w+')\])*`;
const ONLY_NAME = new RegExp(`^${NAME}$`);

export interface Grammar {
  /** Goes before the excerpt, on its first line. */
  opening: string;
  parse(text: string): Tree;
}

export class Excerpt {
  readonly text: string;
  readonly tree: Tree;
  /** Where the code on the frame's line lies in `text`. */
  readonly from: number;
  readonly to: number;
  readonly #firstLine: number;

  constructor({ opening, parse }: Grammar, lines: string[], firstLine: number, line: number) {
    const own = lines[line - firstLine]!;
    this.#firstLine = firstLine;
    this.text = `${opening}${lines.join('\n')}\n`;
    this.tree = parse(this.text);
    this.to = opening.length + lines.slice(0, line - firstLine + 1).join('\n').length;
    this.from = this.to - own.trimStart().length;
  }

  lineAt(position: number): number {
    return this.#firstLine + this.text.slice(0, position).split('\n').length - 1;
  }

  textOf({ from, to }: SyntaxNode): string {
    return this.text.slice(from, to);
  }

  /** The node's text, if that is a name which a fix can quote. */
  nameOf(node: SyntaxNode | null | undefined): string | undefined {
    return node && ONLY_NAME.test(this.textOf(node)) ? this.textOf(node) : undefined;
  }

  isOnLine({ from, to }: SyntaxNode): boolean {
    return from < this.to && to > this.from;
  }

  /** Outermost first. */
  nodesOnLine(): SyntaxNode[] {
    const nodes: SyntaxNode[] = [];
    this.tree.iterate({ from: this.from, to: this.to, enter: ({ node }) => void nodes.push(node) });
    return nodes.filter((node) => this.isOnLine(node));
  }

  /** The last line before the frame's that the parser misread, if any. */
  lastMisreadLine(): number | undefined {
    // A line that ran is not all inside a string, so what closes one was taken to open it.
    const holder = this.tree.resolveInner(this.from, 0);
    if (holder.name.endsWith('String') && holder.to >= this.to) return this.lineAt(holder.from);
    const lineStart = this.text.lastIndexOf('\n', this.from - 1);
    let last: number | undefined;
    this.tree.iterate({ to: lineStart, enter: ({ type, from }) => void (type.isError && (last = from)) });
    return last === undefined || lineStart < 0 ? undefined : this.lineAt(last);
  }
}

export function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) {
    if (!child.type.isSkipped) children.push(child);
  }
  return children;
}

/** Each argument's parts, such as a keyword, its `=` and its value. */
export function argumentsIn(list: SyntaxNode | null): SyntaxNode[][] {
  const groups: SyntaxNode[][] = [[]];
  for (const child of list ? childrenOf(list) : []) {
    if (child.name === ',') groups.push([]);
    else if (child.name !== '(' && child.name !== ')') groups.at(-1)!.push(child);
  }
  return groups.filter((group) => group.length > 0);
}

/** Takes in as many of the earlier lines as parse. Null if the trace does not hold the frame's line. */
export function parseAround(
  catalog: Pick<Catalog, 'sourceLine'>,
  { file, line }: Frame,
  grammar: Grammar,
): Excerpt | null {
  const textOf = (number: number) => catalog.sourceLine(file, number)?.slice(0, LINE_LENGTH);
  if (!line || !textOf(line)?.trim()) return null;
  const reach = (step: number, most: number): number => {
    let [count, room] = [0, CHARACTERS];
    while (count < most && (room -= textOf(line + (count + 1) * step)?.length ?? Infinity) >= 0) count++;
    return line + count * step;
  };
  let first = reach(-1, LINES_BEFORE);
  const last = reach(1, LINES_AFTER);
  for (let attempt = 1; ; attempt++) {
    const lines = Array.from({ length: last - first + 1 }, (_, index) => textOf(first + index)!);
    const excerpt = new Excerpt(grammar, lines, first, line);
    const misread = excerpt.lastMisreadLine();
    if (misread === undefined || first === line) return excerpt;
    first = attempt < ATTEMPTS ? Math.min(misread + 1, line) : line;
  }
}
