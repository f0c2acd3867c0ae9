// Which rows the timeline has, and how high each is.
import { sum } from 'd3';
import type {
  ActivityTrack,
  DeviceView,
  FindingSideView,
  Lane,
  Overview,
  ProcessView,
} from '../../db/queries/trace-source.ts';
import { deviceKey, fullestDevice, highestLevel, isHost, mainDevice, peakOf, sameDevice } from '../state/devices.ts';

export const RANGE_HEIGHT = 16;
export const MOST_RANGE_ROWS = 6;
/** Until the track is made tall. */
export const MOST_ACTIVITY_ROWS = 2;
/** The top of a lane, where its stream's operations are marked. */
export const OPERATIONS_HEIGHT = 20;

const FOLDED_HEIGHT = 34;
export const GROUP_HEIGHT = 26;
const RANK_HEIGHT = 44;
export const CURVE_HEIGHT = 72;
/** A curve at least this high has a scale and labels. */
export const LABELLED_HEIGHT = 60;
const LANE_HEIGHT = 46;
const COMPACT_LANE_HEIGHT = 42;
const BARE_LANE_HEIGHT = 26;
/** Beyond this many devices, all but the main one start folded. */
const MOST_OPEN_DEVICES = 3;
/** Beyond this many on a device, and with several processes, streams without blocks start hidden. */
const MOST_BARE_LANES = 4;
/** Host memory that is less than this share of the GPU's starts folded. */
const LEAST_HOST_SHARE = 0.001;
/** Pinned rows that take more of the height than this scroll with the rest. */
const MOST_PINNED_SHARE = 0.7;

type RowContent =
  | { type: 'process'; process: ProcessView; device: DeviceView | undefined; open: boolean }
  | { type: 'ranges'; process: ProcessView }
  | { type: 'activities'; track: ActivityTrack; tall: boolean }
  | { type: 'device'; device: DeviceView; open: boolean; lanes: number }
  | { type: 'lane'; lane: Lane; tall: boolean }
  | { type: 'hidden'; device: DeviceView; lanes: Lane[] };

/** A row that `stays` does not scroll. */
export type Row = RowContent & { key: string; top: number; height: number; pinned?: boolean; stays: boolean };
export type LaneRow = Extract<Row, { type: 'lane' }>;

export interface RowOptions {
  /** The height to fill, where the rows need less. */
  height: number;
  /** Groups that the user has opened or folded, and lanes made tall, by row key. */
  toggled: Record<string, boolean | undefined>;
  hidden?: Record<string, boolean | undefined>;
  pinned?: string[];
  /** Stacked curves need more height. */
  stacked?: boolean;
  /** Shows these lanes alone. */
  only?: Lane[];
  /** The lanes of a finding's blocks. Among `only` they get most of the height. */
  tenants?: (number | undefined)[];
}

export const processKey = (process: number): string => `process:${process}`;
export const rangesKey = (process: number): string => `ranges:${process}`;
export const activitiesKey = (track: number): string => `activities:${track}`;
export const laneKey = (lane: number): string => `lane:${lane}`;

export const operationsHeight = (lane: Lane): number => (lane.operations > 0 ? OPERATIONS_HEIGHT : 0);

export const isCurve = (row: Row): boolean =>
  (row.type === 'device' || (row.type === 'process' && !row.open)) && Boolean(row.device && peakOf(row.device)?.bytes);

export const isStackable = (row: Row): boolean => isCurve(row) && row.height > LABELLED_HEIGHT;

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
type Draft = RowContent & { key: string; height: number; stretch: number; pinned?: boolean };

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

function draftActivities(track: ActivityTrack, { toggled }: RowOptions): Draft {
  const key = activitiesKey(track.id);
  const tall = toggled[key] ?? false;
  const height = Math.max(Math.min(track.rows, tall ? Infinity : MOST_ACTIVITY_ROWS) * RANGE_HEIGHT + 6, GROUP_HEIGHT);
  return { type: 'activities', key, track, tall, height, stretch: 0 };
}

/** How many rows of ranges fit in a row of the timeline. */
export const depthsIn = ({ height }: Row): number => Math.floor((height - 6) / RANGE_HEIGHT);

function draftDevice(device: DeviceView, open: boolean, lanes: Lane[], isMain: boolean, options: RowOptions): Draft {
  const charted = open && Boolean(peakOf(device)?.bytes);
  const height = charted ? CURVE_HEIGHT * (isMain && options.stacked && options.height > 500 ? 2.5 : 1) : FOLDED_HEIGHT;
  const stretch = charted ? (isMain ? (options.stacked ? 0.6 : 0.3) : 0.05) : 0;
  return { type: 'device', key: deviceKey(device), device, open, lanes: lanes.length, height, stretch };
}

function draftRows(overview: Overview, options: RowOptions): Draft[] {
  const { toggled, only, hidden = {}, pinned = [] } = options;
  const tallestBytes = overview.lanes.reduce((most, lane) => Math.max(most, lane.heightBytes), 1);
  const draft = (lane: Lane) => draftLane(lane, options, tallestBytes);
  if (only) return only.map(draft);

  const several = overview.processes.length > 1;
  const lanesByDevice = Map.groupBy(overview.lanes, deviceKey);
  const devicesByProcess = Map.groupBy(overview.devices, ({ process }) => process);

  function rowsOfLanes(device: DeviceView, lanes: Lane[]): Draft[] {
    const hidesBare = several || lanes.filter(({ blocks }) => blocks === 0).length > MOST_BARE_LANES;
    const { shown = [], away } = Object.groupBy(
      lanes.filter(({ id }) => !pinned.includes(laneKey(id))),
      (lane) => ((hidden[laneKey(lane.id)] ?? (hidesBare && lane.blocks === 0)) ? 'away' : 'shown'),
    );
    const key = `hidden:${deviceKey(device)}`;
    const rest: Draft[] = away ? [{ type: 'hidden', key, device, lanes: away, height: GROUP_HEIGHT, stretch: 0 }] : [];
    return [...shown.map(draft), ...rest];
  }

  function rowsOfProcess(process: ProcessView): Draft[] {
    const devices = (devicesByProcess.get(process.id) ?? []).toSorted(
      (a, b) => Number(isHost(a)) - Number(isHost(b)) || a.device - b.device,
    );
    const main = mainDevice({ ...overview, devices, ooms: overview.ooms.filter((oom) => oom.process === process.id) });
    const rows: Draft[] = [];
    if (several) {
      const key = processKey(process.id);
      const open = toggled[key] ?? false;
      const device = fullestDevice(devices) && main;
      const size = open || !device ? { height: GROUP_HEIGHT, stretch: 0 } : { height: RANK_HEIGHT, stretch: 0.3 };
      rows.push({ type: 'process', key, process, device, open, ...size });
      if (!open) return rows;
    }
    if (process.rangeRows > 0) {
      const height = Math.min(process.rangeRows, MOST_RANGE_ROWS) * RANGE_HEIGHT + 6;
      rows.push({ type: 'ranges', key: rangesKey(process.id), process, height, stretch: 0 });
    }
    const tracks = overview.activityTracks.filter((track) => track.process === process.id);
    const drafts = (some: ActivityTrack[]) => some.map((track) => draftActivities(track, options));
    const hasRow = (track: ActivityTrack) => !isHost(track) && devices.some((device) => sameDevice(device, track));
    rows.push(...drafts(tracks.filter((track) => !hasRow(track))));
    for (const device of devices) {
      const ran = drafts(tracks.filter((track) => hasRow(track) && sameDevice(device, track)));
      const lanes = lanesByDevice.get(deviceKey(device)) ?? [];
      const isMain = main !== undefined && sameDevice(device, main);
      const isSlight =
        isHost(device) &&
        highestLevel(device) < LEAST_HOST_SHARE * (main ? highestLevel(main) : 0) &&
        !lanes.some(({ id }) => options.tenants?.includes(id));
      const open = toggled[deviceKey(device)] ?? (isMain || (devices.length <= MOST_OPEN_DEVICES && !isSlight));
      rows.push(
        draftDevice(device, open, lanes, isMain, options),
        ...(open ? [...ran, ...rowsOfLanes(device, lanes)] : []),
      );
    }
    return rows;
  }

  const pinnedLanes = pinned.flatMap((key) => overview.lanes.filter(({ id }) => laneKey(id) === key));
  return [
    ...pinnedLanes.map((lane) => ({ ...draft(lane), pinned: true })),
    ...overview.processes.flatMap(rowsOfProcess),
  ];
}

export function layOutRows(overview: Overview, options: RowOptions): Row[] {
  const drafts = draftRows(overview, options);
  const spare = Math.max(options.height - sum(drafts, (row) => row.height), 0);
  const claims = sum(drafts, (row) => row.stretch) || 1;
  const staying = sum(drafts, (row) => (row.pinned ? row.height : 0)) <= MOST_PINNED_SHARE * options.height;
  let top = 0;
  return drafts.map(({ stretch, ...draft }) => {
    const height = draft.height + Math.floor((spare * stretch) / claims);
    const row = { ...draft, top, height, stays: staying && Boolean(draft.pinned) };
    top += height;
    return row;
  });
}

/** The height of the rows that stay at the top. */
export const stayingHeight = (rows: Row[]): number => rows.find(({ stays }) => !stays)?.top ?? 0;

export function visibleRows(rows: Row[], scrollTop: number, height: number): Row[] {
  const from = scrollTop + stayingHeight(rows);
  return rows.filter((row) => row.stays || (row.top + row.height > from && row.top < scrollTop + height));
}

export function processOfRow(row: Row): number {
  if (row.type === 'lane') return row.lane.process;
  if (row.type === 'activities') return row.track.process;
  return row.type === 'process' || row.type === 'ranges' ? row.process.id : row.device.process;
}
