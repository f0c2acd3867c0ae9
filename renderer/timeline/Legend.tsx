import { useLayoutEffect, useRef, useState } from 'react';
import type { Levels } from '../../db/queries/trace-source.ts';
import { BlockLegend } from '../blocks/Colours.tsx';
import { useTrace, useWorkspace } from '../state/context.ts';
import { Swatch } from '../ui/Badge.tsx';
import { LinkButton } from '../ui/Button.tsx';
import { isCurve, isStackable, type Row } from './rows.ts';
import type { BandColours } from './useBandColours.ts';

interface LegendProps {
  /** It explains only what these draw. */
  rows: Row[];
  bandColours: BandColours | undefined;
}

function Bands({ rows, bandColours }: LegendProps) {
  const by = useWorkspace((state) => state.stacking);
  return (
    <ul className="legend" aria-label="Bands">
      <li className="legend-title">{by === 'site' ? 'Call sites' : 'Roles'}</li>
      {!rows.some(isStackable) ? (
        <li>Unfold a row to stack its curve</li>
      ) : !bandColours ? (
        <li>Reading every block…</li>
      ) : (
        [...bandColours].map(([name, colour]) => (
          <li key={name}>
            <Swatch colour={colour} />
            {name}
          </li>
        ))
      )}
    </ul>
  );
}

function Entry({ label, shape, colour }: { label: string; shape: string; colour: string }) {
  return (
    <li>
      <span className={`glyph glyph-${shape}`} style={{ color: `var(--${colour})` }} aria-hidden />
      {label}
    </li>
  );
}

function Curves({ curves }: { curves: Row[] }) {
  const { devices } = useTrace().overview;
  const stacked = useWorkspace((state) => state.stacking !== null);
  const has = (level: keyof Levels) => devices.some((device) => device.peaks[level]?.bytes);
  return (
    <>
      <li className="legend-title">Curves</li>
      {!(stacked && curves.every(isStackable)) && (
        <Entry label={has('allocated') ? 'Allocated' : 'Requested'} shape="area" colour="level-curve" />
      )}
      {stacked && curves.some(isStackable) && <Entry label="The rest" shape="area" colour="series-other" />}
      {has('pendingFree') && (
        <li>
          <Swatch colour="var(--level-pending)" hatched />
          Pending free
        </li>
      )}
      {has('reserved') && <Entry label="Reserved" shape="line" colour="level-reserved" />}
      {has('outOfPool') && <Entry label="Outside pools" shape="line" colour="level-out-of-pool" />}
    </>
  );
}

function Shapes({ rows }: { rows: Row[] }) {
  const [finding] = useTrace().findings;
  const lanes = rows.flatMap((row) => (row.type === 'lane' ? row.lane : []));
  const hasCalls = lanes.some((lane) => lane.operations > 0);
  const curves = rows.filter(isCurve);
  return (
    <ul className="legend" aria-label="Legend">
      {curves.length > 0 && <Curves curves={curves} />}
      {lanes.some((lane) => lane.blocks > 0) && (
        <>
          <li className="legend-title">Blocks</li>
          <BlockLegend />
          {hasCalls && <Entry label="After last use" shape="line" colour="text" />}
        </>
      )}
      {hasCalls && (
        <>
          <li className="legend-title">Calls</li>
          <Entry label="Launch" shape="tick" colour="text-faint" />
          <Entry label="Copy or set" shape="square" colour="accent" />
          <Entry label="Event or wait" shape="diamond" colour="ok" />
        </>
      )}
      {finding && (
        <>
          <li className="legend-title">Overview</li>
          <Entry label="Finding" shape="dot" colour={finding.severity === 'advice' ? 'accent' : finding.severity} />
        </>
      )}
      <li className="legend-hint" aria-hidden>
        Ctrl + wheel or W and S zoom; drag pans
      </li>
    </ul>
  );
}

function wraps(list: Element): boolean {
  const entries = [...list.querySelectorAll<HTMLElement>(':scope > :not(.legend-hint)')];
  return entries.some(({ offsetTop }) => offsetTop > entries[0]!.offsetTop);
}

/** Each list keeps to one line until the user asks for more, so that what it holds never moves the lanes. */
export function Legend({ stacked, ...props }: LegendProps & { stacked: boolean }) {
  const lists = useRef<HTMLDivElement>(null);
  const [isWhole, setWhole] = useState(false);
  const [isLong, setLong] = useState(false);
  // Whatever changes the lists' width or entries also renders the timeline.
  useLayoutEffect(() => setLong([...lists.current!.children].some(wraps)), [stacked, props]);
  return (
    <div className={isWhole ? 'legends' : 'legends legends-cut'}>
      <div ref={lists}>
        {stacked && <Bands {...props} />}
        <Shapes rows={props.rows} />
      </div>
      <LinkButton
        aria-label="Whole legend"
        aria-expanded={isWhole}
        style={{ visibility: isLong ? undefined : 'hidden' }}
        onClick={() => setWhole(!isWhole)}
      >
        {isWhole ? 'Less' : 'More'}
      </LinkButton>
    </div>
  );
}
