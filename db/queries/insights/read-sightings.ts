// Reads what the agent found to hold one device's blocks.
import { type BlockColumns, firstIndex } from '../../../analysis/allocator/history.ts';
import type { Sighting, Sightings } from '../../../analysis/explain/savings/sightings.ts';
import { globalId, idRange } from '../../ids.ts';
import type { StoredTrace } from '../stored-trace.ts';
import type { DeviceRef } from '../trace-source.ts';

type Row = Omit<Sighting, 'throughGraph' | 'scope'> & { address: string; throughGraph: number; stack: number | null };

export function readSightings(trace: StoredTrace, ref: DeviceRef, blocks: BlockColumns, into: Sightings): void {
  const rows = trace.driver.all<Row>(
    `SELECT time + ? AS time, address, place, through_graph AS throughGraph, path, keeper, tensor_bytes AS tensorBytes, stack
     FROM _holder WHERE id BETWEEN ? AND ? AND device = ? ORDER BY id`,
    trace.clock(ref.process).offset,
    ...idRange(ref.process),
    ref.device,
  );
  const byAddress = Map.groupBy(rows, ({ address }) => Number(address));
  for (let block = 0; block < blocks.count && rows.length > 0; block++) {
    const there = byAddress.get(blocks.address[block]!);
    if (!there) continue;
    const after = (time: number) => firstIndex(there.length, (i) => there[i]!.time > time);
    const found = there.slice(after(blocks.allocTime[block]!), after(blocks.freeTime[block]!));
    if (found.length === 0) continue;
    into.set(
      block,
      found.map((row) => ({
        ...row,
        throughGraph: row.throughGraph === 1,
        scope: trace.stacks.stack(row.stack && globalId(ref.process, row.stack))[0],
      })),
    );
  }
}
