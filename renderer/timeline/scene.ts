// Everything that one frame of the timeline is drawn from, and where its parts lie on the canvas.
import type { StackedUsage } from '../../db/queries/insights/insights.ts';
import type {
  ActivityView,
  BlockSpan,
  FindingView,
  LaneWindow,
  LevelSeries,
  OperationView,
  Overview,
  RangeView,
  TimeWindow,
} from '../../db/queries/trace-source.ts';
import type { ColourScheme } from '../blocks/colouring.ts';
import type { WorkspaceState } from '../state/store.ts';
import { spanOf, type ByteRange } from '../state/time-window.ts';
import type { Box } from '../ui/canvas.ts';
import type { Palette } from '../ui/palette.ts';
import { laneOfStream, OPERATIONS_HEIGHT, operationsHeight, RANGE_HEIGHT, type LaneRow, type Row } from './rows.ts';
import type { BandColours } from './useBandColours.ts';

/** The part that React lays out. The rest changes with every pan, and is read from the store. */
export interface Stage {
  overview: Overview;
  revision: number;
  rows: Row[];
  scrollTop: number;
  width: number;
  height: number;
  palette: Palette;
  colours: ColourScheme;
  bandColours: BandColours | undefined;
  finding: FindingView | undefined;
  selectedOperation: OperationView | null | undefined;
  /** Fades all blocks but the finding's. */
  spotlight: boolean;
}

export interface Track {
  row: Row;
  lane?: LaneWindow;
  levels?: LevelSeries;
  usage?: StackedUsage;
  ranges?: (RangeView | ActivityView)[];
  /** The times of a lane's operations that the search finds. */
  matches?: number[];
}

export interface Scene extends Stage {
  state: WorkspaceState;
  filtering: boolean;
  /** The moment that `state.instant` stands for. */
  instant: number;
  /** The rows in sight, with such data as has arrived. */
  tracks: Track[];
  /** The name of a stack's blamed frame, once known. */
  siteName(stack: number): string | undefined;
  /** The time of a block's last access, once known. */
  idleSince(block: number): number | null;
}

/** How far outside the canvas coordinates may lie. A deep zoom would otherwise give ones too large to draw. */
const OVERHANG = 4;

const clamp = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);

export function xOf({ state: { axis, view }, width }: Scene, time: number): number {
  return ((axis.positionOf(time) - view.from) / spanOf(view)) * width;
}

export const clampedX = (scene: Scene, time: number): number =>
  clamp(xOf(scene, time), -OVERHANG, scene.width + OVERHANG);

export function timeAt({ state: { axis, view }, width }: Scene, x: number): number {
  return axis.timeAt(view.from + (x / width) * spanOf(view));
}

export const inWindow = ({ state: { window } }: Scene, from: number, to = from): boolean =>
  to >= window.from && from <= window.to;

const topOf = (scene: Scene, row: Row): number => row.top - (row.stays ? 0 : scene.scrollTop);

export function rowBox(scene: Scene, row: Row): Box {
  return { x: 0, y: topOf(scene, row), width: scene.width, height: row.height - 1 };
}

export interface LaneArea extends Box {
  bytes: ByteRange;
}

/** The part of a lane that holds blocks. */
export function laneArea(scene: Scene, row: LaneRow): LaneArea {
  const box = rowBox(scene, row);
  // A finding's flags need the strip even in a lane without operations.
  const inset = (scene.spotlight ? OPERATIONS_HEIGHT : operationsHeight(row.lane)) + 3;
  const bytes = scene.state.laneBytes[row.lane.id] ?? { from: 0, to: Math.max(row.lane.heightBytes, 1) };
  return { ...box, y: box.y + inset, height: box.height - inset - 2, bytes };
}

/** A rectangle of time and bytes, at least a pixel each way; null when it is out of sight. */
export function extentBox(scene: Scene, area: LaneArea, from: number, to: number, offset: number, size: number) {
  const { bytes } = area;
  if (!inWindow(scene, from, to) || offset >= bytes.to || offset + size <= bytes.from) return null;
  const scale = area.height / spanOf(bytes);
  const bottom = Math.max(Math.round(area.height - Math.max(offset - bytes.from, 0) * scale), 1);
  const top = clamp(Math.round(area.height - (offset + size - bytes.from) * scale), 0, bottom - 1);
  const x = Math.round(clampedX(scene, from));
  return { x, y: area.y + top, width: Math.max(Math.round(clampedX(scene, to)) - x, 1), height: bottom - top };
}

export const isLiveAt = ({ allocTime, reusableTime }: BlockSpan, time: number): boolean =>
  allocTime <= time && time < (reusableTime ?? Infinity);

/** From a block's allocation until it can be reused. */
export function blockBox(scene: Scene, area: LaneArea, block: BlockSpan): Box | null {
  return extentBox(scene, area, block.allocTime, block.reusableTime ?? Infinity, block.offset, block.size);
}

export function rangeBox(scene: Scene, row: Row, range: TimeWindow & { depth: number }): Box {
  const x = clampedX(scene, range.from);
  const y = topOf(scene, row) + 3 + range.depth * RANGE_HEIGHT;
  return { x, y, width: Math.max(clampedX(scene, range.to) - x - 1, 1.5), height: RANGE_HEIGHT - 1 };
}

export function findLaneRow(scene: Scene, lane: number | undefined): LaneRow | undefined {
  return scene.rows.find((row): row is LaneRow => row.type === 'lane' && row.lane.id === lane);
}

export const operationsY = (scene: Scene, row: Row): number => topOf(scene, row) + OPERATIONS_HEIGHT / 2 + 2;

/** The height of a stream's operation marks, even when scrolled out of sight; undefined when its lane is folded away. */
export function streamY(scene: Scene, stream: number | null): number | undefined {
  const row = findLaneRow(scene, laneOfStream(scene.overview.lanes, stream)?.id);
  return row && operationsY(scene, row);
}
