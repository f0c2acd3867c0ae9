import { max } from 'd3';
import { requestedPeakNote, requestedPeakWindow } from '../../db/queries/requested-peak.ts';
import type { DeviceView, Levels } from '../../db/queries/trace-source.ts';
import { HOLDINGS } from '../memory/holdings.ts';
import { useTrace } from '../state/context.ts';
import { deviceKey, deviceName, hasBlocks, peakOf } from '../state/devices.ts';
import { Swatch } from '../ui/Badge.tsx';
import { LinkButton } from '../ui/Button.tsx';
import { formatBytes, formatCount } from '../ui/format.ts';
import { useQuery } from '../ui/useQuery.ts';

const LEVELS: { level: keyof Levels; name: string; meaning: string }[] = [
  { level: 'requested', name: 'Requested', meaning: 'What the program asked for, until it is reusable' },
  { level: 'allocated', ...HOLDINGS.allocated },
  { level: 'pendingFree', ...HOLDINGS.pendingFree },
  { level: 'reserved', name: 'Reserved', meaning: 'Taken from the driver by the pools' },
  { level: 'outOfPool', ...HOLDINGS.outOfPool },
];

/** These get a column only where there was some. */
const OCCASIONAL = ['pendingFree', 'outOfPool'];

const used = (device: DeviceView): number => peakOf(device)?.bytes ?? 0;
const reserved = (device: DeviceView): number => Math.max(device.peaks.reserved?.bytes ?? 0, used(device));

/** For the fullest device that needs one. */
function RequestedNote() {
  const { source, overview } = useTrace();
  const [device] = overview.devices.filter(requestedPeakWindow).sort((a, b) => used(b) - used(a));
  const { data: note } = useQuery(
    async () => device && requestedPeakNote(device, await source.highestLevels(requestedPeakWindow(device)!)),
    [source, device],
  );
  return device && note && <p>{`${deviceName(overview, device)}: ${note}`}</p>;
}

export function Peaks() {
  const { overview, store } = useTrace();
  const { devices } = overview;
  const timeless = hasBlocks(overview) && overview.processes.every(({ sees }) => !sees.clock && !sees.lifetimes);
  const most = max(devices, reserved) || 1;
  const levels = LEVELS.filter(
    ({ level }) => !OCCASIONAL.includes(level) || devices.some(({ peaks }) => peaks[level]?.bytes),
  );
  if (devices.length === 0) {
    return (
      <section className="card" aria-label="Peak memory">
        <h2>Peak memory</h2>
        <p className="muted">This source records no allocations.</p>
      </section>
    );
  }
  return (
    <section className="card" aria-label="Peak memory">
      <h2>{timeless ? 'Memory when the snapshot was taken' : 'Peak memory'}</h2>
      <div className="summary-table">
        <table className="table">
          <thead>
            <tr>
              <th>Device</th>
              <th className="number">Allocations</th>
              {levels.map(({ level, name, meaning }) => (
                <th key={level} className="number" title={meaning}>
                  {name}
                </th>
              ))}
              <th className="peak-bar-cell">
                <Swatch colour="var(--level-allocated)" /> In use <Swatch colour="var(--border-strong)" /> Reserved
              </th>
            </tr>
          </thead>
          <tbody>
            {devices.map((device) => (
              <tr key={deviceKey(device)}>
                <th scope="row">
                  <LinkButton
                    title="See what holds its peak"
                    onClick={() => store.getState().showMemoryAt(null, device)}
                  >
                    {deviceName(overview, device)}
                  </LinkButton>
                  <div className="summary-note">
                    {[device.name, device.totalBytes && formatBytes(device.totalBytes)].filter(Boolean).join(', ')}
                  </div>
                </th>
                <td className="number">
                  {device.allocations > 0 ? (
                    formatCount(device.allocations)
                  ) : (
                    <span className="summary-note">not recorded</span>
                  )}
                </td>
                {levels.map(({ level }) => {
                  const peak = device.peaks[level];
                  return (
                    <td key={level} className="number" title={peak ? `${formatCount(peak.bytes)} bytes` : undefined}>
                      {peak ? (
                        formatBytes(peak.bytes)
                      ) : (
                        <span className="summary-note">{OCCASIONAL.includes(level) ? '–' : 'not recorded'}</span>
                      )}
                    </td>
                  );
                })}
                <td className="peak-bar-cell">
                  <div className="peak-bar" style={{ width: `${(100 * reserved(device)) / most}%` }}>
                    <div style={{ width: `${(100 * used(device)) / (reserved(device) || 1)}%` }} />
                  </div>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <RequestedNote />
      <p className="summary-note">
        {!timeless && 'Each figure is that level’s own highest point. '}
        {levels.some(({ level }) => level === 'outOfPool') &&
          `${HOLDINGS.outOfPool.name} is what the process took straight from the driver, without its context or other processes. `}
        Choose a device to see what holds its memory.
      </p>
    </section>
  );
}
