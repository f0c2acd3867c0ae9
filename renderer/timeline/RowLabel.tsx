import {
  ChevronDown,
  ChevronRight,
  ChevronsDownUp,
  ChevronsUpDown,
  EyeOff,
  Pin,
  PinOff,
  ZoomIn,
  ZoomOut,
} from 'lucide-react';
import type { KeyboardEvent } from 'react';
import type { DeviceView } from '../../db/queries/trace-source.ts';
import { panBytes, zoomBytes } from '../state/commands.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import { deviceName, isHost, peakOf, shortDeviceName } from '../state/devices.ts';
import { spanOf } from '../state/time-window.ts';
import { IconButton, LinkButton } from '../ui/Button.tsx';
import { formatBytes, plural } from '../ui/format.ts';
import {
  CURVE_HEIGHT,
  LABELLED_HEIGHT,
  laneKey,
  MOST_ACTIVITY_ROWS,
  MOST_RANGE_ROWS,
  type LaneRow,
  type Row,
} from './rows.ts';

interface LabelProps<R extends Row = Row> {
  row: R;
  /** The row is shown without its device above it. */
  alone: boolean;
  toggle(row: Row, on: boolean): void;
}

function peakText(device: DeviceView | undefined): string | undefined {
  const bytes = device && peakOf(device)?.bytes;
  return bytes ? formatBytes(bytes) : undefined;
}

function GroupLabel({ row, toggle }: LabelProps<Extract<Row, { open: boolean }>>) {
  const name = row.type === 'process' ? row.process.name : shortDeviceName(row.device);
  const foldable = row.type === 'process' || row.lanes > 0;
  const Chevron = row.open ? ChevronDown : ChevronRight;
  const { device } = row;
  const peak = peakText(device);
  const reserved = device?.peaks.reserved?.bytes ? formatBytes(device.peaks.reserved.bytes) : undefined;
  const hasNotes = peak !== undefined && row.height > 40;
  const [level, bytes] = reserved && !hasNotes && row.type === 'process' ? ['Reserved', reserved] : ['Peak', peak];
  const chosen = useWorkspace((state) => row.type === 'process' && state.device?.process === row.process.id);
  return (
    <>
      <button
        type="button"
        className="row-toggle"
        aria-label={name}
        aria-expanded={row.open}
        aria-current={chosen}
        title={name}
        onClick={() => toggle(row, !row.open)}
      >
        <Chevron size={13} aria-hidden opacity={foldable ? 1 : 0.5} />
        <span className="ellipsis">{name}</span>
        {peak && row.height < LABELLED_HEIGHT && (
          <span className="row-peak" title={`${level} ${bytes}`}>
            <span>{bytes}</span> <span>{level}</span>
          </span>
        )}
      </button>
      {hasNotes && (
        <div className="row-notes">
          {row.height >= CURVE_HEIGHT && device?.name && <span title={device.name}>{device.name}</span>}
          {row.height >= LABELLED_HEIGHT && <span>Peak {peak}</span>}
          {reserved && <span title="The most that was reserved">Reserved {reserved}</span>}
        </div>
      )}
    </>
  );
}

function HiddenLabel({ row: { lanes } }: { row: Extract<Row, { type: 'hidden' }> }) {
  const { store } = useTrace();
  const shown = Object.fromEntries(lanes.map(({ id }) => [laneKey(id), false]));
  const noun = lanes.every(({ blocks }) => blocks === 0) ? 'empty stream' : 'hidden lane';
  return (
    <div className="row-name">
      <LinkButton
        title={noun === 'empty stream' ? 'They have calls, but no blocks of their own' : undefined}
        onClick={() => store.setState(({ hidden }) => ({ hidden: { ...hidden, ...shown } }))}
      >
        Show {plural(lanes.length, noun)}
      </LinkButton>
    </div>
  );
}

function ActivitiesLabel({ row, toggle }: LabelProps<Extract<Row, { type: 'activities' }>>) {
  const { track, tall } = row;
  const [name, title] = isHost(track)
    ? [`Operators · ${track.queue}`, `Operators of thread ${track.queue}`]
    : [`GPU time · stream ${track.queue}`, `When GPU ${track.device} ran the work of stream ${track.queue}`];
  return (
    <>
      <div className="row-name muted">
        <span className="ellipsis" title={title}>
          {name}
        </span>
      </div>
      {track.rows > MOST_ACTIVITY_ROWS && (
        <div className="row-notes">
          <LinkButton onClick={() => toggle(row, !tall)}>
            {tall ? 'Show fewer rows' : `Show all ${track.rows} rows`}
          </LinkButton>
        </div>
      )}
    </>
  );
}

function Placement({ row: { key, pinned: isPinned } }: { row: Row }) {
  const { store } = useTrace();
  const others = () => store.getState().pinned.filter((other) => other !== key);
  return (
    <>
      <IconButton
        icon={isPinned ? PinOff : Pin}
        label={isPinned ? 'Unpin lane' : 'Pin lane to the top'}
        onClick={() => store.setState({ pinned: isPinned ? others() : [...others(), key] })}
      />
      <IconButton
        icon={EyeOff}
        label="Hide lane"
        onClick={() => store.setState(({ hidden }) => ({ hidden: { ...hidden, [key]: true }, pinned: others() }))}
      />
    </>
  );
}

function LaneLabel({ row, alone, toggle }: LabelProps<LaneRow>) {
  const trace = useTrace();
  const { lane, tall } = row;
  const bytes = useWorkspace((state) => state.laneBytes[lane.id]);
  const counts = [
    lane.blocks > 0 && plural(lane.blocks, 'block'),
    lane.operations > 0 && plural(lane.operations, 'op'),
  ];

  function onKeyDown(event: KeyboardEvent) {
    const share = { ArrowUp: 0.25, ArrowDown: -0.25 }[event.key];
    if (!share || !bytes) return;
    event.preventDefault();
    panBytes(trace, lane.id, share);
  }

  return (
    <>
      <div className="row-name">
        <span className="ellipsis" title={lane.name}>
          {lane.name}
        </span>
      </div>
      {row.height > 40 && (
        <div className="row-notes">
          {(!bytes || row.height > 52) && (
            <span>{alone || row.pinned ? deviceName(trace.overview, lane) : counts.filter(Boolean).join(' · ')}</span>
          )}
          {bytes && (
            <LinkButton title="Show the whole lane" onClick={() => trace.store.getState().setLaneBytes(lane.id, null)}>
              {formatBytes(spanOf(bytes))} of {formatBytes(lane.heightBytes)}
            </LinkButton>
          )}
          {!bytes && lane.blocks > 0 && row.height > 52 && <span>{formatBytes(lane.heightBytes)} of addresses</span>}
        </div>
      )}
      <div className="row-tools" onKeyDown={onKeyDown}>
        {lane.blocks > 0 && (
          <>
            <IconButton
              icon={ZoomIn}
              label="Zoom in on addresses"
              keys="E"
              onClick={() => zoomBytes(trace, lane.id, 4)}
            />
            <IconButton
              icon={ZoomOut}
              label="Zoom out of addresses"
              keys="Q"
              onClick={() => zoomBytes(trace, lane.id, 1 / 4)}
            />
            <IconButton
              icon={tall ? ChevronsDownUp : ChevronsUpDown}
              label={tall ? 'Shrink lane' : 'Expand lane'}
              onClick={() => toggle(row, !tall)}
            />
          </>
        )}
        {!alone && <Placement row={row} />}
      </div>
    </>
  );
}

export function RowLabel({ row, ...rest }: LabelProps) {
  return (
    <div
      role="group"
      aria-label={row.type === 'lane' ? row.lane.name : undefined}
      className={`row-label row-${row.type}`}
      style={{ top: row.top, height: row.height }}
    >
      {row.type === 'lane' ? (
        <LaneLabel row={row} {...rest} />
      ) : row.type === 'activities' ? (
        <ActivitiesLabel row={row} {...rest} />
      ) : row.type === 'hidden' ? (
        <HiddenLabel row={row} />
      ) : row.type === 'ranges' ? (
        <div className="row-name muted">
          Ranges
          {row.process.rangeRows > MOST_RANGE_ROWS && ` (top ${MOST_RANGE_ROWS} of ${row.process.rangeRows} rows)`}
        </div>
      ) : (
        <GroupLabel row={row} {...rest} />
      )}
    </div>
  );
}
