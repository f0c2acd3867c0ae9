import { useTrace, useWorkspace } from '../state/context.ts';
import { deviceKey, deviceName, peakOf } from '../state/devices.ts';
import { formatBytes } from './format.ts';

/** Chooses the workspace's device, at its peak. */
export function DevicePicker() {
  const { overview, store } = useTrace();
  const chosen = useWorkspace((state) => state.device);
  if (!chosen) return null;
  if (overview.devices.length === 1) return <span>{deviceName(overview, chosen)}</span>;
  return (
    <select
      aria-label="Device"
      value={deviceKey(chosen)}
      onChange={(event) => store.getState().setInstant(null, overview.devices[event.target.selectedIndex])}
    >
      {overview.devices.map((device) => (
        <option key={deviceKey(device)} value={deviceKey(device)}>
          {deviceName(overview, device)} ({formatBytes(peakOf(device)?.bytes ?? 0)})
        </option>
      ))}
    </select>
  );
}
