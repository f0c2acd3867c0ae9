import { formatAddress } from '../../analysis/units.ts';
import { referenced } from '../ids.ts';
import { BLOCK_COLUMNS, toBlock, type BlockRow } from './records.ts';
import type { StoredTrace } from './stored-trace.ts';
import type { BlockView } from './trace-source.ts';

export function blockRow(trace: StoredTrace, id: number): BlockRow | undefined {
  return trace.driver.all<BlockRow>(`SELECT ${BLOCK_COLUMNS} FROM _block WHERE id = ?`, id)[0];
}

export function toBlockView(trace: StoredTrace, row: BlockRow): BlockView {
  const block = toBlock(trace, row);
  const { process, lane } = trace.classes.get(referenced(row.id, row.class));
  return {
    id: block.id,
    process,
    device: block.device,
    lane,
    offset: trace.extents(lane).offsetOf(row.position),
    address: block.address === null ? null : formatAddress(block.address),
    size: block.size,
    requestedSize: block.requestedSize,
    allocTime: block.allocTime,
    freeTime: block.freeTime,
    reusableTime: block.reusableTime,
    registration: block.registration,
    pool: block.pool,
    stream: block.stream,
    label: block.label,
    preexisting: block.preexisting,
    deferred: block.deferred,
    stack: block.allocStack,
    site: trace.stacks.site(block.allocStack),
  };
}

/** Null for an unknown id, or a block that a reduced copy left out. */
export function blockView(trace: StoredTrace, id: number | null): BlockView | null {
  const row = id === null ? undefined : blockRow(trace, id);
  return row ? toBlockView(trace, row) : null;
}

export function blockViews(trace: StoredTrace, ids: number[]): BlockView[] {
  return ids.flatMap((id) => blockView(trace, id) ?? []);
}
