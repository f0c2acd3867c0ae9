import { gradeOf } from '../../analysis/evidence/grade.ts';
import { processOf, referenced } from '../ids.ts';
import { unpackAccesses } from '../packed-accesses.ts';
import { blockView } from './blocks.ts';
import type { StoredTrace } from './stored-trace.ts';
import type { AccessView, OperationDetail, OperationView } from './trace-source.ts';

interface OperationRow {
  time: number;
  call: number;
  accesses: string | null;
  target_stream: number | null;
  target_time: number;
}

export interface StoredOperation {
  view: OperationView;
  stack: number;
  forwardStack: number;
  /** With global block ids. */
  accesses: (AccessView & { block: number })[];
}

export function storedOperation(trace: StoredTrace, id: number): StoredOperation | null {
  const [row] = trace.driver.all<OperationRow>(
    `SELECT o.time, call, accesses, target_stream, target_time
     FROM _operation o LEFT JOIN _wait USING (id) WHERE o.id = ?`,
    id,
  );
  if (!row) return null;
  const process = processOf(id);
  const { offset } = trace.clock(process);
  const { stack, forwardStack, ...call } = trace.calls.get(referenced(id, row.call));
  const target = referenced(id, row.target_stream);
  const waitsFor = target === null ? null : { stream: target, time: row.target_time + offset };
  return {
    view: { id, process, time: row.time + offset, ...call, site: trace.stacks.site(stack), waitsFor },
    stack,
    forwardStack,
    accesses: unpackAccesses(row.accesses).map((access) => ({
      ...access,
      block: referenced(id, access.block),
      known: gradeOf(access, call.kind === 'collective'),
    })),
  };
}

export function operationDetail(trace: StoredTrace, id: number): OperationDetail | null {
  const operation = storedOperation(trace, id);
  if (!operation) return null;
  return {
    ...operation.view,
    stack: trace.stacks.stack(operation.stack),
    forwardStack: trace.stacks.stack(operation.forwardStack),
    accesses: operation.accesses.flatMap((access) => {
      const block = blockView(trace, access.block);
      return block ? [{ ...access, block }] : [];
    }),
  };
}
