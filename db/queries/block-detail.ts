import { sumOf } from '../../analysis/sum.ts';
import { referenced } from '../ids.ts';
import { type AccessList, unpackAccessList } from '../packed-accesses.ts';
import { blockRow, blockViews, toBlockView } from './blocks.ts';
import { findingsOfBlock } from './findings.ts';
import { neighbours } from './neighbours.ts';
import { storedOperation } from './operations.ts';
import { releaseOf } from './release.ts';
import type { StoredTrace } from './stored-trace.ts';
import type { BlockDetail } from './trace-source.ts';

export function accessLists(trace: StoredTrace, id: number): AccessList[] {
  return trace.driver
    .all<{ packed: string | null }>(
      'SELECT touches AS packed FROM _block WHERE id = ? UNION ALL SELECT touches FROM _late_touches WHERE id = ?',
      id,
      id,
    )
    .map(({ packed }) => unpackAccessList(packed));
}

function accessesOf(trace: StoredTrace, id: number): Pick<BlockDetail, 'accesses' | 'accessCount'> {
  const lists = accessLists(trace, id);
  const operations = lists
    .flatMap((list) => list.slice(1))
    .flatMap((operation) => storedOperation(trace, referenced(id, operation)) ?? []);
  return {
    accessCount: sumOf(lists, ([count]) => count),
    accesses: operations.flatMap(({ view, accesses }) =>
      accesses
        .filter(({ block }) => block === id)
        .map(({ offset, size, mode, evidence, known }) => ({ offset, size, mode, evidence, known, operation: view })),
    ),
  };
}

export function blockDetail(trace: StoredTrace, id: number): BlockDetail | null {
  const row = blockRow(trace, id);
  if (!row) return null;
  const { allocStack, freeStack, heldFor } = trace.classes.get(referenced(id, row.class));
  return {
    ...toBlockView(trace, row),
    allocStack: trace.stacks.stack(allocStack),
    freeStack: trace.stacks.stack(freeStack),
    heldFor: heldFor && { stream: heldFor.stream, stack: trace.stacks.stack(heldFor.stack) },
    ...releaseOf(trace, row),
    ...accessesOf(trace, id),
    before: blockViews(trace, neighbours(trace, row, 'before')),
    after: blockViews(trace, neighbours(trace, row, 'after')),
    findings: findingsOfBlock(trace, id),
  };
}
