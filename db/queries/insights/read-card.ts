import type { CardReading } from '../../../analysis/explain/card.ts';
import { idRange } from '../../ids.ts';
import type { StoredTrace } from '../stored-trace.ts';
import type { DeviceRef } from '../trace-source.ts';

export function readCard(trace: StoredTrace, { process, device }: DeviceRef): CardReading[] {
  return trace.driver
    .all<Omit<CardReading, 'libraries'> & { libraries: string }>(
      `SELECT time + ? AS time, occasion, used_bytes AS usedBytes, process_bytes AS processBytes,
         other_processes AS otherProcesses, libraries
       FROM _card WHERE id BETWEEN ? AND ? AND device = ? ORDER BY id`,
      trace.clock(process).offset,
      ...idRange(process),
      device,
    )
    .map((row) => ({ ...row, libraries: JSON.parse(row.libraries) as CardReading['libraries'] }));
}
