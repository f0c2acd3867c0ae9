// Which rows the timeline has, and how high each is.
import { sum } from 'd3';
import type { DeviceView, FindingSideView, Lane, Overview, ProcessView } from '../../db/queries/trace-source.ts';
import { deviceKey, isHost, mainDevice, peakOf, sameDevice } from '../state/devices.ts';

export const RANGE_HEIGHT = 16;
export const MOST_RANGE_ROWS = 6;
/** The top of a lane, where its stream's operations are marked. */
export const OPERATIONS_HEIGHT = 20;

const FOLDED_HEIGHT = 34;
const CURVE_HEIGHT = 72;
const LANE_HEIGHT = 46;
const COMPACT_LANE_HEIGHT = 42;
const BARE_LANE_HEIGHT = 26;
/** Beyond this many devices, all but the main one start folded. */
const MOST_OPEN_DEVICES = 3;

type RowContent =
  | { type: 'process'; process: ProcessView; device: DeviceView | undefined; open: boolean }
  | { type: 'ranges'; process: ProcessView }
  | { type: 'device'; device: DeviceView; open: boolean; lanes: number }
  | { type: 'lane'; lane: Lane; tall: boolean };

export type Row = RowContent & { key: string; top: number; height: number };
export type LaneRow = Extract<Row, { type: 'lane' }>;

export interface RowOptions {
  /** The height to fill, where the rows need less. */
  height: number;
  /** Groups that the user has opened or folded, and lanes made tall, by row key. */
  toggled: Record<string, boolean | undefined>;
  /** Shows these lanes alone. */
  only?: Lane[];
  /** Those among `only` that get most of the height. */
  tenants?: (number | undefined)[];
}

export const processKey = (process: number): string => `process:${process}`;
export const laneKey = (lane: number): string => `lane:${lane}`;

export const operationsHeight = (lane: Lane): number => (lane.operations > 0 ? OPERATIONS_HEIGHT : 0);

/** The lane that holds a stream's operations. */
export function laneOfStream(lanes: Lane[], stream: number | null): Lane | undefined {
  const candidates = stream === null ? [] : lanes.filter((lane) => lane.stream === stream);
  return candidates.find((lane) => lane.operations > 0) ?? candidates[0];
}

/** The lanes of the sides' streams and blocks. */
export function lanesOfSides(lanes: Lane[], sides: FindingSideView[]): Lane[] {
  const ids = sides.flatMap((side) => [laneOfStream(lanes, side.streamId)?.id, side.block?.lane]);
  return lanes.filter((lane) => ids.includes(lane.id));
}

/** `stretch` is a row's claim on spare height. */
type Draft = RowContent & { key: string; height: number; stretch: number };

function draftLane(lane: Lane, { toggled, height, only, tenants }: RowOptions, tallestBytes: number): Draft {
  const key = laneKey(lane.id);
  if (lane.blocks === 0) {
    return { type: 'lane', key, lane, tall: false, height: only ? COMPACT_LANE_HEIGHT : BARE_LANE_HEIGHT, stretch: 0 };
  }
  const tall = toggled[key] ?? false;
  const least = only ? COMPACT_LANE_HEIGHT : LANE_HEIGHT + operationsHeight(lane);
  const stretch = only ? (tenants?.includes(lane.id) ? 1 : 0.25) : Math.sqrt(lane.heightBytes / tallestBytes);
  return { type: 'lane', key, lane, tall, height: tall ? Math.max(height - CURVE_HEIGHT, 4 * least) : least, stretch };
}

function draftRows(overview: Overview, options: RowOptions): Draft[] {
  const { toggled, only } = options;
  const tallestBytes = overview.lanes.reduce((most, lane) => Math.max(most, lane.heightBytes), 1);
  if (only) return only.map((lane) => draftLane(lane, options, tallestBytes));

  const main = mainDevice(overview);
  const several = overview.processes.length > 1;
  const lanesByDevice = Map.groupBy(overview.lanes, deviceKey);
  return overview.processes.flatMap((process) => {
    const devices = overview.devices
      .filter((device) => device.process === process.id)
      .toSorted((a, b) => Number(isHost(a)) - Number(isHost(b)) || a.device - b.device);
    const rows: Draft[] = [];
    if (several) {
      const key = processKey(process.id);
      const open = toggled[key] ?? (overview.processes.length <= 2 || process.id === main?.process);
      const device = devices.find((candidate) => peakOf(candidate)?.bytes);
      rows.push({ type: 'process', key, process, device, open, height: open ? 26 : FOLDED_HEIGHT, stretch: 0 });
      if (!open) return rows;
    }
    if (process.rangeRows > 0) {
      const height = Math.min(process.rangeRows, MOST_RANGE_ROWS) * RANGE_HEIGHT + 6;
      rows.push({ type: 'ranges', key: `ranges:${process.id}`, process, height, stretch: 0 });
    }
    for (const device of devices) {
      const key = deviceKey(device);
      const lanes = lanesByDevice.get(key) ?? [];
      const isMain = main !== undefined && sameDevice(device, main);
      const open = toggled[key] ?? (devices.length <= MOST_OPEN_DEVICES || isMain);
      const charted = open && Boolean(peakOf(device)?.bytes);
      const height = charted ? CURVE_HEIGHT : FOLDED_HEIGHT;
      const stretch = charted ? (isMain ? 0.3 : 0.05) : 0;
      rows.push({ type: 'device', key, device, open, lanes: lanes.length, height, stretch });
      if (open) rows.push(...lanes.map((lane) => draftLane(lane, options, tallestBytes)));
    }
    return rows;
  });
}

export function layOutRows(overview: Overview, options: RowOptions): Row[] {
  const drafts = draftRows(overview, options);
  const spare = Math.max(options.height - sum(drafts, (row) => row.height), 0);
  const claims = sum(drafts, (row) => row.stretch) || 1;
  let top = 0;
  return drafts.map(({ stretch, ...draft }) => {
    const row = { ...draft, top, height: draft.height + Math.floor((spare * stretch) / claims) };
    top += row.height;
    return row;
  });
}

export function visibleRows(rows: Row[], scrollTop: number, height: number): Row[] {
  return rows.filter((row) => row.top + row.height > scrollTop && row.top < scrollTop + height);
}
