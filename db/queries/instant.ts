// What held memory at one instant. A block does so from its allocation until it is reusable.
import { type Holding, holdingOf } from '../../analysis/memory/holding.ts';
import { sumOf } from '../../analysis/sum.ts';
import { baseName, formatAddress } from '../../analysis/units.ts';
import { globalId } from '../ids.ts';
import { SPAN } from '../tiles/layout.ts';
import type { BlockTest } from '../tiles/summaries.ts';
import type { Tile } from '../tiles/tile-reader.ts';
import { blockTest } from './block-filter.ts';
import { blockRow, blockViews, toBlockView } from './blocks.ts';
import { overview } from './overview.ts';
import { segmentById } from './records.ts';
import type { BlockClass, StoredTrace } from './stored-trace.ts';
import type {
  BlockFilter,
  BlockGroup,
  BlockPage,
  BlockPageRequest,
  DeviceRef,
  DeviceView,
  Instant,
  SegmentView,
  StackUsage,
} from './trace-source.ts';

interface LiveSpan {
  id: number;
  /** A local id. */
  class: number;
  /** Sorts as the address does, and differs from a neighbour's by as much. Negative without an address. */
  position: number;
  size: number;
  allocTime: number;
  /** Infinity if it is never freed. */
  freeTime: number;
}

export interface LiveBlock extends LiveSpan {
  shared: BlockClass;
  held: Holding;
}

function spansAt(trace: StoredTrace, roots: Tile[], { process, time }: Instant, accepts?: BlockTest): LiveSpan[] {
  const { offset } = trace.clock(process);
  const now = time - offset;
  const live: LiveSpan[] = [];
  for (const leaf of trace.tiles.leaves(roots, (tile) => tile.start <= now && now < tile.end)) {
    const spans = trace.tiles.read(leaf);
    for (let i = 0; i < spans.length; i += SPAN.width) {
      if (spans[i + SPAN.start]! > now || spans[i + SPAN.end]! <= now) continue;
      if (accepts && !accepts(spans[i + SPAN.class]!, spans[i + SPAN.size]!)) continue;
      live.push({
        id: globalId(process, spans[i + SPAN.id]!),
        class: spans[i + SPAN.class]!,
        position: spans[i + SPAN.position]!,
        size: spans[i + SPAN.size]!,
        allocTime: spans[i + SPAN.start]! + offset,
        freeTime: spans[i + SPAN.free]! + offset,
      });
    }
  }
  return live;
}

const deviceView = (trace: StoredTrace, { process, device }: DeviceRef): DeviceView | undefined =>
  overview(trace).devices.find((candidate) => candidate.process === process && candidate.device === device);

export function blocksAt(trace: StoredTrace, request: Instant & { filter?: BlockFilter }): LiveBlock[] {
  const { process, time } = request;
  const device = deviceView(trace, request);
  if (!device) return [];
  return spansAt(trace, trace.blockRoots(request), request, blockTest(trace, process, request.filter)).map((span) => {
    const shared = trace.classes.get(globalId(process, span.class));
    const live = holdingOf(shared, device.pooled);
    // Without an allocated level the requested one stands in, and that counts a block until it is reusable.
    const held = live === 'allocated' && device.peaks.allocated && span.freeTime <= time ? 'pendingFree' : live;
    return Object.assign(span, { shared, held });
  });
}

const groupOf = ({ shared, held }: LiveBlock): BlockGroup => ({
  stackId: shared.allocStack,
  label: shared.label,
  held,
});
const groupKey = ({ stackId, label, held }: BlockGroup): string => `${stackId} ${held} ${label ?? ''}`;

export const totalSize = (spans: { size: number }[]): number => sumOf(spans, ({ size }) => size);

/** Largest first. */
export function usageByStack(trace: StoredTrace, request: Instant & { filter?: BlockFilter }): StackUsage[] {
  const groups = Map.groupBy(blocksAt(trace, request), (block) => groupKey(groupOf(block)));
  return [...groups.values()]
    .map((blocks) => {
      const group = groupOf(blocks[0]!);
      const [stack, site] = [trace.stacks.stack(group.stackId), trace.stacks.site(group.stackId)];
      return { ...group, stack, site, bytes: totalSize(blocks), blocks: blocks.length };
    })
    .sort((a, b) => b.bytes - a.bytes || a.stackId - b.stackId);
}

/** The blocks that count in a device's allocated level. */
export function allocatedAt(trace: StoredTrace, device: DeviceView, time: number): LiveBlock[] {
  return blocksAt(trace, { ...device, time }).filter(({ held }) => held === 'allocated');
}

function mayLackBlocks(trace: StoredTrace, { process, device, time }: Instant): boolean {
  if (overview(trace).omitted.length === 0) return false;
  const view = deviceView(trace, { process, device });
  const peak = view?.peaks.allocated;
  if (view && peak?.time === time && totalSize(allocatedAt(trace, view, time)) === peak.bytes) return false;
  const now = time - trace.clock(process).offset;
  return trace
    .blockRoots({ process, device })
    .some(({ track, start, end }) => start <= now && now < end && !trace.tiles.hasLeaves(track));
}

export function liveBlocks(trace: StoredTrace, request: BlockPageRequest): BlockPage {
  const groups = request.groups && new Set(request.groups.map(groupKey));
  const blocks = blocksAt(trace, request).filter((block) => !groups || groups.has(groupKey(groupOf(block))));
  const sortKey = (block: LiveBlock): number | string => {
    switch (request.sortBy) {
      case 'address':
        return block.position;
      case 'registration':
        return block.shared.registration;
      case 'stream':
        return block.shared.stream ?? 0;
      case 'site': {
        const site = trace.stacks.site(block.shared.allocStack);
        return site ? `${baseName(site.file)} ${String(site.line ?? 0).padStart(9)}` : (block.shared.label ?? '');
      }
      default:
        return block[request.sortBy];
    }
  };
  const direction = request.descending ? -1 : 1;
  const page = blocks
    .map((block) => ({ id: block.id, key: sortKey(block) }))
    .sort((a, b) => (a.key === b.key ? a.id - b.id : a.key < b.key ? -direction : direction))
    .slice(request.offset, request.offset + request.limit)
    .map(({ id }) => id);
  return {
    total: blocks.length,
    totalBytes: totalSize(blocks),
    bytesHeld: Object.fromEntries(
      [...Map.groupBy(blocks, ({ held }) => held)].map(([held, alike]) => [held, totalSize(alike)]),
    ),
    blocks: blockViews(trace, page),
    partial: mayLackBlocks(trace, request),
  };
}

/** In address order. Touching parts of an expandable segment are one, and a block outside all segments is its own. */
export function addressMap(trace: StoredTrace, request: Instant): SegmentView[] {
  const byPosition = (a: { position: number }, b: { position: number }) => a.position - b.position;
  const segments: { position: number; view: SegmentView }[] = [];
  const roots = trace.tiles.roots(request.process, 'segments', request.device);
  for (const { id, position } of spansAt(trace, roots, request).sort(byPosition)) {
    const segment = segmentById(trace, id);
    if (!segment) continue;
    const { address, size, pool, stream, registration } = segment;
    const last = segments.at(-1);
    const extendsLast =
      last?.view.registration === 'virtual' &&
      registration === 'virtual' &&
      last.position + last.view.size === position &&
      last.view.pool === pool &&
      last.view.stream === stream;
    if (extendsLast) last.view.size += size;
    else
      segments.push({
        position,
        view: { address: formatAddress(address), size, pool, stream, registration, blocks: [] },
      });
  }

  const loose: typeof segments = [];
  let index = 0;
  for (const block of blocksAt(trace, request).sort(byPosition)) {
    const { id, position, size, shared, held } = block;
    if (position < 0) continue;
    while (index < segments.length && segments[index]!.position + segments[index]!.view.size <= position) index++;
    let home = segments[index];
    if (!home || home.position > position) {
      const row = blockRow(trace, id);
      if (!row) continue;
      const { address, pool, stream, registration } = toBlockView(trace, row);
      const outside = held === 'outOfPool' || held === 'borrowed' ? held : undefined;
      home = { position, view: { address: address!, size, pool, stream, registration, outside, blocks: [] } };
      loose.push(home);
    }
    const pendingFree = block.freeTime <= request.time;
    const times = { allocTime: block.allocTime, freeTime: block.freeTime === Infinity ? null : block.freeTime };
    home.view.blocks.push({
      id,
      offset: position - home.position,
      size,
      pendingFree,
      stack: shared.allocStack,
      ...times,
    });
  }
  return [...segments, ...loose].sort(byPosition).map(({ view }) => view);
}
