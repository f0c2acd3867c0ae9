import type { Frame } from '../../analysis/events.ts';
import { idRange, processOf, referenced } from '../ids.ts';
import type { Driver } from './driver.ts';
import { RecentProcesses } from './recent-processes.ts';
import { RowCache } from './row-cache.ts';
import type { SourceExcerpt, Stack, StackFrame } from './trace-source.ts';

interface StackNode {
  id: number;
  frame: number;
  parent: number | null;
  site: number;
}

const EXCERPT_CONTEXT_LINES = 3;
const ANY_PROCESS = -1;

/** Stacks, frames and source text. A stack id of 0 or null means none. */
export class Stacks {
  private readonly driver: Driver;
  private readonly nodes: RowCache<StackNode, StackNode>;
  private readonly frames: RowCache<Frame & { id: number; library: number; class_name: string | null }, StackFrame>;
  private readonly linesByFile = new RecentProcesses(() => new Map<string, Map<number, string>>());

  constructor(driver: Driver) {
    this.driver = driver;
    this.nodes = new RowCache(driver, '_stack', ({ id, frame, parent, site }) => ({
      id,
      frame: referenced(id, frame),
      // Callers always come first, which rules out a cycle.
      parent: parent !== null && referenced(id, parent) < id ? referenced(id, parent) : null,
      site: referenced(id, site),
    }));
    this.frames = new RowCache(driver, '_frame', ({ id, library, class_name: className, ...frame }) => ({
      ...frame,
      ...(className && { className }),
      library: library === 1,
      source: frame.line === null ? null : (this.lines(frame.file, processOf(id)).get(frame.line) ?? null),
    }));
  }

  /** Innermost first. The frames are shared between calls: do not change them. */
  stack(id: number | null): Stack {
    const stack: Stack = [];
    for (let node = this.node(id); node; node = this.node(node.parent)) stack.push(this.frames.get(node.frame));
    return stack;
  }

  /** The frame that is blamed. */
  site(id: number | null): StackFrame | null {
    const node = this.node(id);
    return node ? this.frames.get(node.site) : null;
  }

  /** The lines around one, from the given process's copy of the file or else from any. */
  excerpt(file: string, line: number, process: number | null = null): SourceExcerpt | null {
    const known = this.lines(file, process);
    if (!known.has(line)) return null;
    let firstLine = line;
    while (firstLine > line - EXCERPT_CONTEXT_LINES && known.has(firstLine - 1)) firstLine--;
    const lines: string[] = [];
    for (let at = firstLine; at <= line + EXCERPT_CONTEXT_LINES && known.has(at); at++) lines.push(known.get(at)!);
    return { file, firstLine, lines };
  }

  sourceLine(file: string, line: number, process: number): string | undefined {
    return this.lines(file, process).get(line);
  }

  private node(id: number | null): StackNode | undefined {
    return id ? this.nodes.find(id) : undefined;
  }

  private lines(file: string, process: number | null): Map<number, string> {
    const byFile = this.linesByFile.of(process ?? ANY_PROCESS);
    let known = byFile.get(file);
    if (!known) {
      byFile.set(file, (known = new Map()));
      const parts = this.driver.all<{ first_line: number; lines: string }>(
        'SELECT first_line, lines FROM _source WHERE file = ? AND id BETWEEN ? AND ?',
        file,
        ...(process === null ? [0, Number.MAX_SAFE_INTEGER] : idRange(process)),
      );
      for (const part of parts) {
        (JSON.parse(part.lines) as string[]).forEach((text, index) => known!.set(part.first_line + index, text));
      }
    }
    return known;
  }
}
