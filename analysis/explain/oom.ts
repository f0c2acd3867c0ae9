// Why a request failed: where the memory was, what refused to grow, and what would have made room.
import { firstIndex, type RecordedOom } from '../allocator/history.ts';
import type { StatedMemory } from '../events.ts';
import { sumOf } from '../sum.ts';
import type {
  BatchFit,
  CardExplanation,
  Growth,
  MemoryBreakdown,
  OomExplanation,
  OutsidePart,
  PeakBuffer,
  PinnedSegment,
} from './answers.ts';
import { type CallSites, type History } from './call-sites.ts';
import { layoutAt, type OccupiedSegment, tenantsAt } from './layout.ts';
import { causeOf, limitOf } from './oom-cause.ts';
import { concludeOom } from './oom-conclusion.ts';

const LISTED = { failures: 5, owners: 6, segments: 8, pins: 3 };
/** Gaps narrower than this share of a segment are too small to draw. */
const FINEST_GAP = 1 / 600;

export interface OomContext {
  /** The least that the pool is known to have been allowed to reserve. */
  allowedBytes: number;
  /** A setting under which the allocator model serves every failed request; undefined if it was not asked. */
  cure: string | null | undefined;
  leaks: Growth[];
  /** Both are for the first failure. */
  largestBatch: BatchFit | null;
  card: CardExplanation | null;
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

/** One for each line, from the first failure's. The last failure may be the fatal one, so its cause is always among them. */
export function explainOoms(sites: CallSites, failures: RecordedOom[], context: OomContext): OomExplanation[] {
  const last = failures.at(-1);
  if (!last) return [];
  const explained = (group: RecordedOom[]) =>
    explain(sites, group, group[0] === failures[0] ? context : { ...context, largestBatch: null, card: null });
  const groups = [...Map.groupBy(failures, (oom) => sites.origin(oom.stack, oom.pool).key).values()];
  let final = groups.find((group) => group.at(-1) === last)!;
  if (final.length > 1 && explained([last]).cause !== explained(final).cause) final = [final.pop()!];
  if (final === groups[0]) return groups.slice(0, LISTED.failures).map(explained);
  return [...groups.filter((group) => group !== final).slice(0, LISTED.failures - 1), final].map(explained);
}

function explain(sites: CallSites, group: RecordedOom[], context: OomContext): OomExplanation {
  const { history } = sites;
  const oom = group[0]!;
  const { stated, deviceFreeBytes } = oom;
  const { ordinary, ...seen } = memoryInBlocks(sites, oom);
  const { reserved, idleInGraphs, ...parts } = stated ? memoryAsStated(stated) : seen;
  const outOfPoolBytes =
    history.totalBytes !== null && deviceFreeBytes !== null && reserved !== null
      ? Math.max(0, history.totalBytes - deviceFreeBytes - reserved)
      : parts.outOfPoolBytes;
  const memory = { ...parts, outOfPoolBytes, deviceFreeBytes };
  // Holes are known only where the listed blocks account for all of the pool.
  const whole = seen.cachedBytes !== null && seen.cachedBytes === parts.cachedBytes;
  const segments = whole ? ordinary : [];

  const limit = limitOf(oom, reserved, history);
  const allowed = stated?.limitBytes ?? context.allowedBytes;
  const usage = sites.usageAt(oom.time);
  const facts = {
    time: oom.time,
    count: group.length,
    requestBytes: oom.size,
    request: sites.callSite([sites.origin(oom.stack, oom.pool)]),
    cause: causeOf(oom, memory, { limit, reserved, allowed, idleInGraphs }, history),
    limit,
    ...memory,
    outsideParts: outsideParts(outOfPoolBytes, seen.outOfPoolBytes),
    largestHoleBytes: whole ? segments.reduce((most, one) => Math.max(most, one.largestHole), 0) : null,
    owners: sites.owners(usage).slice(0, LISTED.owners),
    pinnedSegments: segments
      .filter((segment) => segment.freeBytes > 0 && segment.tenants.length > 0)
      .sort((a, b) => b.freeBytes - a.freeBytes)
      .slice(0, LISTED.segments)
      .map((segment) => describeSegment(sites, segment)),
    otherProcesses: stated?.otherProcesses ?? [],
    plannedBytes: stated?.plannedBytes ?? null,
    peakBuffers: peakBuffers(sites, stated),
    largestBatch: context.largestBatch,
  };
  const onOtherStreams = sumOf(segments, (one) => (oom.stream && one.stream !== oom.stream ? one.freeBytes : 0));
  const allocator = history.pools.get(oom.pool)?.allocator ?? null;
  const { totalBytes } = history;
  return {
    ...concludeOom(facts, { usage, reserved, onOtherStreams, allocator, totalBytes, stated, ...context }),
    ...facts,
  };
}

function outsideParts(all: number | null, direct: number | null): OutsidePart[] {
  // Managed memory can be more than the card holds of it.
  if (direct === null || all === null || direct > all) {
    return [{ kind: 'rest-of-card', name: 'Contexts, libraries and other processes', bytes: all }];
  }
  return [
    { kind: 'direct', name: 'Outside pools', bytes: direct },
    { kind: 'rest-of-card', name: 'Contexts and other processes', bytes: all - direct || null },
  ];
}

interface PoolMemory extends Omit<MemoryBreakdown, 'deviceFreeBytes'> {
  reserved: number | null;
  idleInGraphs: number;
}

function memoryInBlocks(sites: CallSites, oom: RecordedOom): PoolMemory & { ordinary: OccupiedSegment[] } {
  const { history } = sites;
  const { size, freeTime, pool } = history.blocks;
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
  const hidesCache = cachedBytes === null && oom.pool !== 0 && !history.sees.reservedSizes;
  return {
    liveBytes,
    pendingFreeBytes: hidesCache ? null : pendingFreeBytes,
    cachedBytes,
    graphPoolBytes: hidesCache ? null : graphPoolBytes,
    outOfPoolBytes: sumOf(everything, (i) => (sites.holding(i) === 'outOfPool' ? size[i]! : 0)) || null,
    reserved: hidesCache ? null : liveBytes + pendingFreeBytes + (cachedBytes ?? 0) + graphPoolBytes,
    idleInGraphs: sumOf(graphs, (segment) => segment.freeBytes),
    ordinary,
  };
}

function memoryAsStated(stated: StatedMemory): PoolMemory {
  const { liveBytes = null, cachedBytes = null, idleInPrivatePoolsBytes: idle } = stated;
  return {
    liveBytes,
    pendingFreeBytes: null,
    cachedBytes,
    graphPoolBytes: idle ?? null,
    outOfPoolBytes: null,
    reserved: liveBytes === null || cachedBytes === null ? null : liveBytes + cachedBytes + (idle ?? 0),
    idleInGraphs: idle ?? 0,
  };
}

function peakBuffers(sites: CallSites, stated: StatedMemory | undefined): PeakBuffer[] {
  return (stated?.peakBuffers ?? [])
    .map(({ bytes, shape, label, stack }) => {
      const callSite = sites.callSite([sites.origin(stack)]);
      return { ...callSite, name: callSite.site ? callSite.name : (label ?? callSite.name), bytes, shape };
    })
    .sort((a, b) => b.bytes - a.bytes);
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
        const { name, site } = sites.callSite([sites.ofBlock(i)]);
        return { block: idBase + blocks.id[i]!, size: blocks.size[i]!, name, site };
      }),
    occupied,
  };
}
