import { ChevronDown, ChevronRight, ChevronsDownUp, ChevronsUpDown, ZoomIn, ZoomOut } from 'lucide-react';
import type { KeyboardEvent } from 'react';
import type { DeviceView } from '../../db/queries/trace-source.ts';
import { panBytes, zoomBytes } from '../state/commands.ts';
import { useTrace, useWorkspace } from '../state/context.ts';
import { deviceName, peakOf, shortDeviceName } from '../state/devices.ts';
import { spanOf } from '../state/time-window.ts';
import { IconButton, LinkButton } from '../ui/Button.tsx';
import { formatBytes, plural } from '../ui/format.ts';
import { MOST_RANGE_ROWS, type LaneRow, type Row } from './rows.ts';

interface LabelProps<R extends Row = Row> {
  row: R;
  /** The row is shown without its device above it. */
  alone: boolean;
  toggle(key: string, on: boolean): void;
}

function peakText(device: DeviceView | undefined): string | undefined {
  const bytes = device && peakOf(device)?.bytes;
  return bytes ? formatBytes(bytes) : undefined;
}

function GroupLabel({ row, toggle }: LabelProps<Extract<Row, { open: boolean }>>) {
  const name = row.type === 'process' ? row.process.name : shortDeviceName(row.device);
  const foldable = row.type === 'process' || row.lanes > 0;
  const Chevron = row.open ? ChevronDown : ChevronRight;
  const device = row.type === 'device' && row.open ? row.device : undefined;
  const reserved = device?.peaks.reserved?.bytes;
  return (
    <>
      <button
        type="button"
        className="row-toggle"
        aria-label={name}
        aria-expanded={row.open}
        title={name}
        onClick={() => toggle(row.key, !row.open)}
      >
        <Chevron size={13} aria-hidden opacity={foldable ? 1 : 0.5} />
        <span className="ellipsis">{name}</span>
        {!row.open && (
          <span className="row-peak" title="Peak">
            {peakText(row.device)}
          </span>
        )}
      </button>
      {peakText(device) && (
        <div className="row-notes">
          {device?.name && <span title={device.name}>{device.name}</span>}
          <span>Peak {peakText(device)}</span>
          {Boolean(reserved) && <span>Reserved {formatBytes(reserved!)}</span>}
        </div>
      )}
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
            <span>{alone ? deviceName(trace.overview, lane) : counts.filter(Boolean).join(' · ')}</span>
          )}
          {bytes && (
            <LinkButton title="Show the whole lane" onClick={() => trace.store.getState().setLaneBytes(lane.id, null)}>
              {formatBytes(spanOf(bytes))} of {formatBytes(lane.heightBytes)}
            </LinkButton>
          )}
          {!bytes && lane.blocks > 0 && row.height > 52 && <span>{formatBytes(lane.heightBytes)} of addresses</span>}
        </div>
      )}
      {lane.blocks > 0 && (
        <div className="row-tools" onKeyDown={onKeyDown}>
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
            onClick={() => toggle(row.key, !tall)}
          />
        </div>
      )}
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
