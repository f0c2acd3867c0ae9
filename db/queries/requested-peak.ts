// Why a requested peak can be above the allocated one, for `memlane summary` and the app.
import { formatBytes } from '../../analysis/units.ts';
import type { DeviceRef, DeviceView, LevelsAt, TimeWindow } from './trace-source.ts';

/** The moment of the requested peak, where that is above the allocated one. */
export function requestedPeakWindow({ process, device, peaks }: DeviceView): (DeviceRef & TimeWindow) | null {
  const { requested, allocated, pendingFree } = peaks;
  if (!requested || !allocated || !pendingFree || requested.bytes <= allocated.bytes) return null;
  return { process, device, from: requested.time, to: requested.time };
}

/** `then` holds the levels at that moment. */
export function requestedPeakNote({ peaks }: DeviceView, then: LevelsAt): string {
  const reason = 'Requested is above allocated because it includes pending frees, which wait for another stream.';
  if (!then.exact) return reason;
  const parts = `${formatBytes(then.allocated)} was allocated and ${formatBytes(then.pendingFree)} was pending free`;
  return `${reason} At its peak of ${formatBytes(peaks.requested!.bytes)}, ${parts}.`;
}
