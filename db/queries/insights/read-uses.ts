// Reads when one device's blocks were accessed.
import { firstIndex } from '../../../analysis/allocator/history.ts';
import type { History } from '../../../analysis/explain/call-sites.ts';
import { Uses, type UsingCall } from '../../../analysis/explain/savings/uses.ts';
import type { UnseenKind } from '../../../analysis/records.ts';
import { idRange } from '../../ids.ts';
import { type PackedAccess, unpackAccess } from '../../packed-accesses.ts';
import type { StoredTrace } from '../stored-trace.ts';
import type { DeviceRef } from '../trace-source.ts';
import { readSightings } from './read-sightings.ts';

const PAGE_ROWS = 20_000;

type OperationRow = [id: number, time: number, call: number, accesses: PackedAccess[]];

export function unseenKinds({ driver }: StoredTrace, process: number): UnseenKind[] {
  return driver
    .all<{ kind: UnseenKind }>('SELECT DISTINCT kind FROM _unseen WHERE id BETWEEN ? AND ?', ...idRange(process))
    .map(({ kind }) => kind);
}

/** Null for a trace without accesses. */
export function readUses(trace: StoredTrace, device: DeviceRef, history: History): Uses | null {
  const { blocks, sees } = history;
  const { process } = device;
  if (!sees.accesses) return null;
  const { driver } = trace;
  const [idBase, lastId] = idRange(process);
  const { offset } = trace.clock(process);
  const uses = new Uses(history, unseenKinds(trace, process));
  readSightings(trace, device, blocks, uses.sightings);
  const indexOf = (id: number) => {
    const index = firstIndex(blocks.count, (i) => blocks.id[i]! >= id);
    return blocks.id[index] === id ? index : -1;
  };

  /** Each page's rows as one JSON array, from the last row to the first. */
  function* backwards<Row extends [number, ...unknown[]]>(table: string, columns: string): Generator<Row> {
    for (let before = lastId + 1; ;) {
      const [row] = driver.all<{ page: string | null }>(
        `SELECT group_concat('[' || concat_ws(',', id - ?, ${columns}) || ']') AS page
         FROM (SELECT * FROM ${table} WHERE id >= ? AND id < ? ORDER BY id DESC LIMIT ${PAGE_ROWS})`,
        idBase,
        idBase,
        before,
      );
      if (!row?.page) return;
      const rows = JSON.parse(`[${row.page}]`) as Row[];
      yield* rows;
      before = Math.min(before - 1, idBase + rows.at(-1)![0]);
    }
  }

  const byId = <Row extends { id: number }>(table: string, columns: string) => {
    const rows = driver.all<Row>(`SELECT id, ${columns} FROM ${table} WHERE id BETWEEN ? AND ?`, idBase, lastId);
    return new Map(rows.map((row) => [row.id - idBase, row]));
  };

  const classes = byId<{ id: number; freeStack: number; managed: number }>(
    '_block_class',
    `ifnull(free_stack, 0) AS freeStack, registration = 'managed' AS managed`,
  );
  for (const [id, classId] of backwards<[number, number]>('_block', 'class')) {
    const [block, shared] = [indexOf(id), classes.get(classId)];
    if (block < 0 || !shared) continue;
    uses.freeStack[block] = shared.freeStack;
    uses.managed[block] = shared.managed;
  }

  const calls = byId<UsingCall & { id: number }>(
    '_call',
    `ifnull(stack, 0) AS stack, ifnull(stream, 0) AS stream, ifnull(operator, '') AS operator, forward_stack NOTNULL AS backward`,
  );
  for (const [, time, callId, stored] of backwards<OperationRow>('_operation', `time, call, ifnull(accesses, '[]')`)) {
    const call = calls.get(callId);
    if (!call || stored.length === 0) continue;
    const accesses = stored.map(unpackAccess);
    for (const access of accesses) access.block = indexOf(access.block);
    uses.addEarlier(
      time + offset,
      call,
      accesses.filter(({ block }) => block >= 0),
    );
  }
  return uses.finish();
}
