// Why a request failed: where the memory was, what refused to grow, and what would have made room.
import { firstIndex, type RecordedOom } from '../allocator/history.ts';
import { cardHadRoom } from '../allocator/releases.ts';
import { recordedSettings } from '../allocator/settings.ts';
import type { Growth, MemoryBreakdown, OomCause, OomExplanation, OomLimit, PinnedSegment } from './answers.ts';
import { type CallSites, type History, sumOf } from './call-sites.ts';
import { layoutAt, type OccupiedSegment, tenantsAt } from './layout.ts';
import { concludeOom } from './oom-conclusion.ts';

const LISTED = { failures: 5, owners: 6, segments: 8, pins: 3 };
/** Gaps narrower than this share of a segment are too small to draw. */
const FINEST_GAP = 1 / 600;
/** Waste below this share of the pool is the normal price of caching, even if it exceeds a small request. */
const NOTABLE_WASTE = 0.05;
/** Contexts and libraries always take some of a card. */
const NOTABLE_OUTSIDE = 0.2;

export interface OomContext {
  /** The least that the pool is known to have been allowed to reserve. */
  allowedBytes: number;
  /** A setting under which the allocator model serves every failed request; undefined if it was not asked. */
  cure: string | null | undefined;
  leaks: Growth[];
}

/** A pool survives a failed driver call by emptying its cache, so that is no failure of the program's. */
export function realFailures({ ooms, pooled, segments, blocks }: History): RecordedOom[] {
  if (!pooled || ooms.every((oom) => oom.pool !== 0)) return ooms;
  const pooledTimes = blocks.allocTime.filter((_, i) => blocks.pool[i] !== 0);
  const growths = [
    ...segments.map((segment) => (segment.continued ? 0 : segment.addTime)),
    ...ooms.map((oom) => (oom.pool === 0 ? 0 : oom.time)),
  ].sort((a, b) => a - b);
  const poolReacts = ({ time }: RecordedOom) => {
    const next = pooledTimes[firstIndex(pooledTimes.length, (i) => pooledTimes[i]! > time)];
    const reaction = growths[firstIndex(growths.length, (i) => growths[i]! > time)];
    return reaction !== undefined && reaction <= (next ?? Infinity);
  };
  return ooms.filter((oom) => oom.pool !== 0 || !poolReacts(oom));
}

export function explainOoms(sites: CallSites, failures: RecordedOom[], context: OomContext): OomExplanation[] {
  const bySite = Map.groupBy(failures, (oom) => sites.origin(oom.stack, oom.pool).key);
  return [...bySite.values()].slice(0, LISTED.failures).map((group) => explain(sites, group, context));
}

function explain(sites: CallSites, group: RecordedOom[], context: OomContext): OomExplanation {
  const { history } = sites;
  const { size, freeTime, pool } = history.blocks;
  const oom = group[0]!;
  const isPrivate = (id: number) => history.pools.get(id)?.graphPrivate === true;
  const everything = tenantsAt(history, oom.time);
  const tenants = everything.filter((i) => sites.counts(i));
  const ordinaryTenants = tenants.filter((i) => !isPrivate(pool[i]!));
  const layout = layoutAt(history, oom.time, tenants);
  const ordinary = layout.filter((segment) => !isPrivate(segment.pool));
  const graphs = layout.filter((segment) => isPrivate(segment.pool));

  const liveBytes = sumOf(ordinaryTenants, (i) => (freeTime[i]! > oom.time ? size[i]! : 0));
  const pendingFreeBytes = sumOf(ordinaryTenants, (i) => size[i]!) - liveBytes;
  const cachedBytes = layout.length > 0 ? sumOf(ordinary, (segment) => segment.freeBytes) : null;
  const graphPoolBytes = sumOf(graphs, (segment) => segment.size);
  const reserved = liveBytes + pendingFreeBytes + (cachedBytes ?? 0) + graphPoolBytes;
  const { deviceFreeBytes } = oom;
  const outOfPoolBytes =
    history.totalBytes !== null && deviceFreeBytes !== null
      ? Math.max(0, history.totalBytes - deviceFreeBytes - reserved)
      : sumOf(everything, (i) => (sites.counts(i) ? 0 : size[i]!)) || null;
  const memory = { liveBytes, pendingFreeBytes, cachedBytes, graphPoolBytes, outOfPoolBytes, deviceFreeBytes };

  const limit = limitOf(oom, history);
  const room = limit === 'card-full' ? (deviceFreeBytes ?? 0) : Math.max(0, context.allowedBytes - reserved);
  const usage = sites.usageAt(oom.time);
  const pinning = ordinary.filter((segment) => segment.freeBytes > 0 && segment.tenants.length > 0);
  const facts = {
    time: oom.time,
    count: group.length,
    requestBytes: oom.size,
    request: sites.callSite([sites.origin(oom.stack, oom.pool)]),
    cause: causeOf(oom.size, memory, { limit, reserved, room, idleInGraphs: sumOf(graphs, (one) => one.freeBytes) }),
    limit,
    ...memory,
    largestHoleBytes: layout.length > 0 ? ordinary.reduce((most, one) => Math.max(most, one.largestHole), 0) : null,
    owners: sites.owners(usage).slice(0, LISTED.owners),
    pinnedSegments: pinning
      .sort((a, b) => b.freeBytes - a.freeBytes)
      .slice(0, LISTED.segments)
      .map((segment) => describeSegment(sites, segment)),
  };
  const onOtherStreams = sumOf(ordinary, (one) => (oom.stream && one.stream !== oom.stream ? one.freeBytes : 0));
  const allocator = history.pools.get(oom.pool)?.allocator ?? null;
  return { ...concludeOom(facts, { usage, reserved, onOtherStreams, allocator, ...context }), ...facts };
}

function limitOf(oom: RecordedOom, { pools, conf }: History): OomLimit {
  const allocator = pools.get(oom.pool)?.allocator;
  if (allocator === 'bfc') return 'pool-limit';
  if (oom.deviceFreeBytes === null) return oom.pool === 0 ? 'card-full' : 'unknown';
  return oom.pool !== 0 && cardHadRoom(oom, recordedSettings(conf)) ? 'per-process-limit' : 'card-full';
}

interface Capacity {
  limit: OomLimit;
  reserved: number;
  /** How much more the pool could have reserved. */
  room: number;
  idleInGraphs: number;
}

/** The largest kind of waste, if the request would have fitted without waste; else live memory. */
function causeOf(
  request: number,
  memory: MemoryBreakdown,
  { limit, reserved, room, idleInGraphs }: Capacity,
): OomCause {
  const shortfall = request - room;
  const outside = limit === 'card-full' ? (memory.outOfPoolBytes ?? 0) : 0;
  const wastes: [OomCause, number][] = [
    ['fragmentation', memory.cachedBytes ?? 0],
    ['pending-free', memory.pendingFreeBytes],
    ['graph-pool', idleInGraphs],
  ];
  const wasted = sumOf(wastes, ([, bytes]) => bytes);
  if (wasted >= shortfall && wasted >= NOTABLE_WASTE * reserved && wasted > 0) {
    return wastes.reduce((most, next) => (next[1] > most[1] ? next : most))[0];
  }
  if (outside >= shortfall && outside > NOTABLE_OUTSIDE * (outside + reserved + room)) return 'out-of-pool';
  const ceiling = limit === 'pool-limit' ? reserved + room : reserved + (memory.deviceFreeBytes ?? Infinity);
  return request > ceiling ? 'request-size' : 'live-memory';
}

function describeSegment(sites: CallSites, segment: OccupiedSegment): PinnedSegment {
  const { blocks, idBase } = sites.history;
  const occupied: PinnedSegment['occupied'] = [];
  for (const i of segment.tenants) {
    const [offset, last] = [blocks.address[i]! - segment.address, occupied.at(-1)];
    const close = last && offset - last.offset - last.size < segment.size * FINEST_GAP;
    if (close) last.size = offset + blocks.size[i]! - last.offset;
    else occupied.push({ offset, size: blocks.size[i]! });
  }
  return {
    address: segment.hexAddress,
    size: segment.size,
    freeBytes: segment.freeBytes,
    blockCount: segment.tenants.length,
    pins: segment.tenants
      .toSorted((a, b) => blocks.size[b]! - blocks.size[a]!)
      .slice(0, LISTED.pins)
      .map((i) => {
        const { name, site } = sites.ofBlock(i);
        return { block: idBase + blocks.id[i]!, size: blocks.size[i]!, name, site };
      }),
    occupied,
  };
}
