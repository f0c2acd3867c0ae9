import { globalId, idRange, localId } from '../ids.ts';
import type { Records } from '../tiles/layout.ts';
import type { BlockTest } from '../tiles/summaries.ts';
import type { Tile } from '../tiles/tile-reader.ts';
import { overview } from './overview.ts';
import { perTrace, type BlockClass, type StoredLane, type StoredTrace } from './stored-trace.ts';
import type { BlockFilter, StackFrame } from './trace-source.ts';

export interface LaneFilter {
  /** Undefined when all of the lane's blocks pass. */
  accepts: BlockTest | undefined;
  rejectsAll: boolean;
  /** The first zoomed-out window reads every block in it. The summaries that it leaves here serve all later ones. */
  summaries: Map<Tile, Records>;
}

const FILTERS_REMEMBERED = 4;

const limitsSize = ({ minSize, maxSize }: BlockFilter) => (minSize ?? 0) > 0 || (maxSize ?? Infinity) < Infinity;

/** A test of a process's blocks by local class id and size; undefined when the filter is empty. */
export function blockTest(trace: StoredTrace, process: number, filter: BlockFilter = {}): BlockTest | undefined {
  const { registrations, streams } = filter;
  const minSize = filter.minSize ?? 0;
  const maxSize = filter.maxSize ?? Infinity;
  const text = filter.stackText?.toLowerCase() ?? '';
  if (!limitsSize(filter) && !registrations && !streams && !text) return undefined;

  const mentions = (value: string | null) => value?.toLowerCase().includes(text) ?? false;
  const inFrame = (frame: StackFrame) => mentions(`${frame.file}:${frame.line ?? ''}`) || mentions(frame.function);
  const matches = ({ registration, stream, label, allocStack }: BlockClass) =>
    (!registrations || registrations.includes(registration)) &&
    (!streams || (stream !== null && streams.includes(stream))) &&
    (!text || mentions(label) || trace.stacks.stack(allocStack).some(inFrame));
  const verdicts: boolean[] = [];
  return (blockClass, size) =>
    size >= minSize &&
    size <= maxSize &&
    (verdicts[blockClass] ??= matches(trace.classes.get(globalId(process, blockClass))));
}

/** A filter by kind or stream mostly takes or leaves a lane whole, which its classes tell without its blocks. */
function createLaneFilter(trace: StoredTrace, lane: StoredLane, filter: BlockFilter): LaneFilter {
  const accepts = blockTest(trace, lane.process, filter);
  const summaries = new Map<Tile, Records>();
  // A reduced copy lacks some classes.
  if (!accepts || overview(trace).omitted.length > 0) return { accepts, rejectsAll: false, summaries };
  const verdicts = trace.driver
    .all<{ id: number }>(
      'SELECT id FROM _block_class WHERE id BETWEEN ? AND ? AND lane = ?',
      ...idRange(lane.process),
      localId(lane.id),
    )
    .map(({ id }) => accepts(localId(id), filter.minSize ?? 0));
  const acceptsAll = !limitsSize(filter) && !verdicts.includes(false);
  return { accepts: acceptsAll ? undefined : accepts, rejectsAll: !verdicts.includes(true), summaries };
}

const recentFilters = perTrace(() => new Map<string, Map<StoredLane, LaneFilter>>());

export function laneFilter(trace: StoredTrace, lane: StoredLane, filter: BlockFilter = {}): LaneFilter {
  const recent = recentFilters(trace);
  const key = JSON.stringify(filter);
  const byLane = recent.get(key) ?? new Map<StoredLane, LaneFilter>();
  recent.delete(key);
  recent.set(key, byLane);
  if (recent.size > FILTERS_REMEMBERED) recent.delete(recent.keys().next().value!);
  if (!byLane.has(lane)) byLane.set(lane, createLaneFilter(trace, lane, filter));
  return byLane.get(lane)!;
}
