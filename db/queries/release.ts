// What ended the wait of a block that was freed while another stream might still use it.
import { idRange, localId, referenced } from '../ids.ts';
import { blockView } from './blocks.ts';
import { lastUpTo } from './last-up-to.ts';
import { storedOperation } from './operations.ts';
import { overview } from './overview.ts';
import type { BlockRow } from './records.ts';
import type { StoredTrace } from './stored-trace.ts';
import type { BlockDetail } from './trace-source.ts';

const WAITS_SEARCHED = 1000;
/** A pool that takes a block back for an allocation makes that within so many nanoseconds. */
const SAME_CALL = 1_000_000;

const UNKNOWN = { releasedBy: null, releasedDuring: null };

export function releaseOf(trace: StoredTrace, row: BlockRow): Pick<BlockDetail, 'releasedBy' | 'releasedDuring'> {
  const { process, device, deferred, heldFor } = trace.classes.get(referenced(row.id, row.class));
  const { processes, omitted } = overview(trace);
  const { free_time: freed, reusable_time: reusable } = row;
  // A reduced copy may lack the very row, and would offer another.
  if (!deferred || freed === null || reusable === null || omitted.length > 0) return UNKNOWN;

  if (!processes.find(({ id }) => id === process)?.sees.accesses) {
    const next = blockView(trace, lastUpTo(trace, '_block', process, reusable) + 1);
    const isSameCall = next?.device === device && next.allocTime - trace.clock(process).offset - reusable < SAME_CALL;
    return isSameCall ? { ...UNKNOWN, releasedDuring: next } : UNKNOWN;
  }
  const held = heldFor && localId(heldFor.stream);
  // A wait with no target is for a whole context.
  const waits = trace.driver.all<{ id: number }>(
    `SELECT id FROM (SELECT * FROM _wait WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT ${WAITS_SEARCHED})
     WHERE time >= ? AND (? ISNULL OR ifnull(target_stream, ?) = ?) ORDER BY id DESC`,
    idRange(process)[0],
    lastUpTo(trace, '_wait', process, reusable),
    freed,
    ...[held, held, held],
  );
  for (const { id } of waits) {
    const wait = storedOperation(trace, id)?.view;
    if (wait?.kind === 'host-sync') return { ...UNKNOWN, releasedBy: wait };
  }
  return UNKNOWN;
}
