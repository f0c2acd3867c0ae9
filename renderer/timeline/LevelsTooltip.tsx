import type { StackedUsage } from '../../db/queries/insights/insights.ts';
import type { Levels } from '../../db/queries/trace-source.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import { deviceName } from '../state/devices.ts';
import { Swatch } from '../ui/Badge.tsx';
import { Facts } from '../ui/Facts.tsx';
import { formatBytes, formatMoment } from '../ui/format.ts';
import { usePalette } from '../ui/palette.ts';
import { useQuery } from '../ui/useQuery.ts';
import type { LevelsHit } from './hit-test.ts';
import type { BandColours } from './useBandColours.ts';

interface BandsProps {
  usage: StackedUsage;
  colours: BandColours;
  total: number;
  pointed: number;
}

/** From the top down, as they are drawn. The one at `pointed` bytes stands out. */
function Bands({ usage, colours, total, pointed }: BandsProps) {
  const palette = usePalette();
  const rows = [];
  let below = 0;
  for (const band of usage.bands) {
    const bytes = band.bytes.at(-1) ?? 0;
    rows.push({ name: band.name, colour: colours.get(band.name) ?? palette['series-other'], bytes, below });
    below += bytes;
  }
  rows.push({ name: 'The rest', colour: palette['series-other'], bytes: total - below, below });
  return (
    <ul className="tooltip-bands">
      {rows.toReversed().map(
        ({ name, colour, bytes, below }, index) =>
          bytes > 0 && (
            <li key={index} aria-current={below <= pointed && pointed < below + bytes}>
              <Swatch colour={colour} />
              <span className="ellipsis">{name}</span>
              <span className="number">{formatBytes(bytes)}</span>
            </li>
          ),
      )}
    </ul>
  );
}

/** The time and the levels come in one answer, so that they belong together. */
export function LevelsTooltip({ hit, colours }: { hit: LevelsHit; colours?: BandColours }) {
  const { source, insights, overview } = useTrace();
  const by = useWorkspace((state) => state.stacking);
  const { data } = useQuery(async () => {
    const { process, device } = hit.device;
    const levels = await source.highestLevels({ process, device, ...hit.window });
    const moment = { process, device, from: levels.time, to: levels.time, pixels: 1 };
    return { hit, levels, usage: hit.stacked && by ? await insights.stackedUsage({ ...moment, by }) : undefined };
  }, [source, insights, hit.device, hit.window.from, hit.window.to, hit.stacked, by]);
  if (!data) return <strong>{deviceName(overview, hit.device)}</strong>;
  const { levels, usage } = data;
  const { device, atPeak, oom } = data.hit;
  const known = (level: keyof Levels) => {
    const peak = device.peaks[level];
    return Boolean(peak?.bytes) && formatBytes(peak?.time === levels.time ? peak.bytes : levels[level]);
  };
  return (
    <>
      <strong>
        {deviceName(overview, device)} {atPeak ? 'at its peak,' : levels.exact ? 'at' : 'near'}{' '}
        {formatMoment(levels.time)}
      </strong>
      <Facts
        facts={[
          ['Failed request', oom && formatBytes(oom.size)],
          ['Requested', known('requested')],
          ['Allocated', known('allocated')],
          ['Pending free', known('pendingFree')],
          ['Reserved', known('reserved')],
          ['Outside pools', known('outOfPool')],
        ]}
      />
      {usage && colours && (
        <Bands
          usage={usage}
          colours={colours}
          total={device.peaks.allocated ? levels.allocated : levels.requested}
          pointed={hit.bytes}
        />
      )}
      <span className="muted">Double-click to see what holds memory here.</span>
    </>
  );
}
