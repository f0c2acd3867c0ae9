import { HOST } from '../../../analysis/events.ts';
import type { History } from '../../../analysis/explain/call-sites.ts';
import { ID_SPAN } from '../../ids.ts';
import { overview } from '../overview.ts';
import { perTrace, type StoredTrace } from '../stored-trace.ts';
import type { DeviceView, Peak } from '../trace-source.ts';
import { readHistory } from './read-history.ts';

export function gpus(trace: StoredTrace): DeviceView[] {
  return overview(trace).devices.filter(({ device }) => device !== HOST);
}

/** Each process's host memory, where all of it is known to be pinned. Profilers also log ordinary CPU allocators. */
export const pinnedHosts = perTrace((trace): DeviceView[] => {
  const rows = trace.driver.all<{ process: number }>(
    `SELECT id / ${ID_SPAN} AS process FROM (
       SELECT c.id, c.registration FROM _block_class c JOIN _lane l ON l.id = c.id - c.id % ${ID_SPAN} + c.lane
       WHERE l.device = ${HOST}
       UNION ALL SELECT id, registration FROM _segment WHERE device = ${HOST})
     GROUP BY process HAVING NOT max(registration IS 'pageable')`,
  );
  const pinned = new Set(rows.map(({ process }) => process));
  return overview(trace).devices.filter(({ device, process }) => device === HOST && pinned.has(process));
});

/** Those that ever held some. */
export const hosts = (trace: StoredTrace): DeviceView[] => pinnedHosts(trace).filter((one) => livePeak(one)?.bytes);

export function livePeak({ peaks }: DeviceView): Peak | null {
  return peaks.allocated ?? peaks.requested;
}

const lastRead = perTrace((): { device?: DeviceView; history?: History } => ({}));

/** Only the last one is kept, so that memory does not grow with the number of ranks. */
export function historyOf(trace: StoredTrace, device: DeviceView): History {
  const last = lastRead(trace);
  if (last.device !== device) Object.assign(last, { device, history: undefined });
  return (last.history ??= readHistory(trace, device));
}

/** The one with the highest live peak; of equals, the first. */
export function fullestOf(devices: DeviceView[]): DeviceView | undefined {
  const bytes = (device: DeviceView) => livePeak(device)?.bytes ?? 0;
  return devices.length > 0 ? devices.reduce((a, b) => (bytes(b) > bytes(a) ? b : a)) : undefined;
}
