import type { Levels } from '../../db/queries/trace-source.ts';
import { BlockLegend } from '../blocks/Colours.tsx';
import { useTrace, useWorkspace } from '../state/context.ts';
import { Swatch } from '../ui/Badge.tsx';
import type { BandColours } from './useBandColours.ts';

/** It keeps to one line, so that the bands' arrival moves nothing. */
export function BandLegend({ colours }: { colours: BandColours | undefined }) {
  const by = useWorkspace((state) => state.stacking);
  if (!by) return null;
  return (
    <ul className="legend legend-bands" aria-label="Bands">
      <li className="legend-title">{by === 'site' ? 'Call sites' : 'Roles'}</li>
      {!colours && <li>Reading every block…</li>}
      {[...(colours ?? [])].map(([name, colour]) => (
        <li key={name}>
          <Swatch colour={colour} />
          {name}
        </li>
      ))}
    </ul>
  );
}

export function Legend({ curves }: { curves: boolean }) {
  const {
    overview: { devices, lanes },
    findings,
  } = useTrace();
  const stacked = useWorkspace((state) => state.stacking !== null);
  const has = (level: keyof Levels) => devices.some((device) => device.peaks[level]?.bytes);
  const entry = (label: string, shape: string, colour: string) => (
    <li>
      <span className={`glyph glyph-${shape}`} style={{ color: `var(--${colour})` }} aria-hidden />
      {label}
    </li>
  );
  return (
    <ul className="legend" aria-label="Legend">
      {lanes.some((lane) => lane.blocks > 0) && (
        <>
          <li className="legend-title">Blocks</li>
          <BlockLegend />
          {lanes.some((lane) => lane.operations > 0) && entry('After last use', 'line', 'text')}
        </>
      )}
      {lanes.some((lane) => lane.operations > 0) && (
        <>
          <li className="legend-title">Calls</li>
          {entry('Launch', 'tick', 'text-faint')}
          {entry('Copy or set', 'square', 'accent')}
          {entry('Event or wait', 'diamond', 'ok')}
        </>
      )}
      {curves && (
        <>
          <li className="legend-title">Curves</li>
          {stacked
            ? entry('The rest', 'area', 'series-other')
            : entry(has('allocated') ? 'Allocated' : 'Requested', 'area', 'level-curve')}
          {has('pendingFree') && (
            <li>
              <Swatch colour="var(--level-pending)" hatched />
              Pending free
            </li>
          )}
          {has('reserved') && entry('Reserved', 'line', 'level-reserved')}
          {has('outOfPool') && entry('Outside pools', 'line', 'level-out-of-pool')}
        </>
      )}
      {findings[0] && (
        <>
          <li className="legend-title">Overview</li>
          {entry('Finding', 'dot', findings[0].severity === 'advice' ? 'accent' : findings[0].severity)}
        </>
      )}
      <li className="legend-hint" aria-hidden>
        Ctrl + wheel or W and S zoom; drag pans
      </li>
    </ul>
  );
}
