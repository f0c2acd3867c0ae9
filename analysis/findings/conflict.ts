import type { Catalog } from '../catalog.ts';
import type { StreamId } from '../events.ts';
import type { Block, Operation } from '../records.ts';
import type { Report } from './report.ts';

const MOST_KEPT = 8;

export const holdOf = ({ remedy }: Report): Block | undefined => (remedy.type === 'order' ? remedy.hold : undefined);

/** All the reports of one kind at one pair of lines. */
export class Conflict {
  /** The first of the most severe. */
  report: Report;
  count = 0;
  readonly streamPairs: { earlier: StreamId; later: StreamId | null }[] = [];
  /** One block for each line that allocated those in conflict. */
  readonly buffers = new Map<string, Block>();
  /** Where both sides write, the first operation to read the result. */
  nextReader?: Pick<Operation, 'stack' | 'forwardStack'>;
  readonly key: string;

  constructor(key: string, report: Report) {
    this.key = key;
    this.report = report;
  }

  add(catalog: Catalog, report: Report): void {
    if (report.severity === 'error' && this.report.severity !== 'error') this.report = report;
    const { streamPairs, buffers } = this;
    const [earlier, later] = [report.earlier.stream, report.later.stream];
    const isNew = !streamPairs.some((pair) => pair.earlier === earlier && pair.later === later);
    if (earlier !== null && isNew && streamPairs.length < MOST_KEPT) streamPairs.push({ earlier, later });
    const block = (report.earlier.access ?? report.later.access)?.block;
    if (block === undefined || buffers.size >= MOST_KEPT) return;
    const line = catalog.lineKey(block.allocStack);
    if (!buffers.has(line)) buffers.set(line, block);
  }
}

/** Conflicts that one pass takes to have one cause. Release 0.1.0 reported these as its findings. */
export interface Cluster {
  report: Report;
  /** The report from which its fix is worded. */
  cure: Report;
  count: number;
  /** The first is `report`'s. */
  conflicts: Conflict[];
}
