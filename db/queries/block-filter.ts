import { globalId, idRange, localId } from '../ids.ts';
import type { Records } from '../tiles/layout.ts';
import type { BlockTest } from '../tiles/summaries.ts';
import type { Tile } from '../tiles/tile-reader.ts';
import { overview } from './overview.ts';
import { hasWords, readSearchText } from './search-text.ts';
import { perTrace, type BlockClass, type StoredLane, type StoredTrace } from './stored-trace.ts';
import type { BlockFilter, Registration, StackFrame } from './trace-source.ts';

export interface LaneFilter {
  /** Undefined when all of the lane's blocks pass. */
  accepts: BlockTest | undefined;
  rejectsAll: boolean;
  /** The first zoomed-out window reads every block in it. The summaries that it leaves here serve all later ones. */
  summaries: Map<Tile, Records>;
}

const FILTERS_REMEMBERED = 4;

const PINNED: Registration[] = ['host-allocated', 'host-registered'];

function sizeBounds({ minSize = 0, maxSize = Infinity, stackText }: BlockFilter): { minSize: number; maxSize: number } {
  const { least = 0, most = Infinity } = readSearchText(stackText).sizes ?? {};
  return { minSize: Math.max(minSize, least), maxSize: Math.min(maxSize, most) };
}

const limitsSize = ({ minSize, maxSize }: ReturnType<typeof sizeBounds>) => minSize > 0 || maxSize < Infinity;

/** The words have to meet in one frame, but for those that name the block's kind or label. */
function isDescribedBy(
  trace: StoredTrace,
  { registration, label, allocStack, preexisting }: BlockClass,
  words: string[],
) {
  const rest = words.filter((word) => word !== registration && !(word === 'pinned' && PINNED.includes(registration)));
  const unplaced = `${preexisting ? 'before the trace' : 'backward pass'} (no stack) recorded`;
  const inFrame = (frame: StackFrame) =>
    hasWords(`${frame.function} ${frame.file}:${frame.line ?? ''} ${label ?? ''}`, rest);
  const isUnplaced = allocStack === 0 && rest.join(' ').includes('no stack') && hasWords(unplaced, rest);
  return isUnplaced || hasWords(label ?? '', rest) || trace.stacks.stack(allocStack).some(inFrame);
}

/** A test of a process's blocks by local class id and size; undefined when the filter is empty. */
export function blockTest(trace: StoredTrace, process: number, filter: BlockFilter = {}): BlockTest | undefined {
  const { registrations, streams } = filter;
  const { minSize, maxSize } = sizeBounds(filter);
  const { words } = readSearchText(filter.stackText);
  if (!limitsSize({ minSize, maxSize }) && !registrations && !streams && words.length === 0) return undefined;

  const matches = (shared: BlockClass) =>
    (!registrations || registrations.includes(shared.registration)) &&
    (!streams || (shared.stream !== null && streams.includes(shared.stream))) &&
    isDescribedBy(trace, shared, words);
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
  const bounds = sizeBounds(filter);
  const verdicts = trace.driver
    .all<{ id: number }>(
      'SELECT id FROM _block_class WHERE id BETWEEN ? AND ? AND lane = ?',
      ...idRange(lane.process),
      localId(lane.id),
    )
    .map(({ id }) => accepts(localId(id), bounds.minSize));
  const acceptsAll = !limitsSize(bounds) && !verdicts.includes(false);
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
