// Chooses what refused a request and what would have made room. Neither rests on a figure that the source lacks.
import type { RecordedOom } from '../allocator/history.ts';
import { cardHadRoom } from '../allocator/releases.ts';
import { recordedSettings } from '../allocator/settings.ts';
import { sumOf } from '../sum.ts';
import type { MemoryBreakdown, OomCause, OomLimit } from './answers.ts';
import { type History } from './call-sites.ts';

/** Waste below this share of the pool is the normal price of caching, even if it exceeds a small request. */
const NOTABLE_WASTE = 0.05;
/** Contexts and libraries always take some of a card. */
const NOTABLE_OUTSIDE = 0.2;
/** A request of this many times all that is in use stands out, whatever the card's size. */
const DWARFING = 4;

export interface Capacity {
  limit: OomLimit;
  reserved: number | null;
  /** The least that the pool is known to have been allowed to reserve. */
  allowed: number;
  idleInGraphs: number;
}

export function limitOf(oom: RecordedOom, reserved: number | null, { pools, conf }: History): OomLimit {
  const limitBytes = oom.stated?.limitBytes;
  const withinLimit = limitBytes === null || (reserved ?? Infinity) + oom.size <= (limitBytes ?? 0);
  if (pools.get(oom.pool)?.allocator === 'bfc') return withinLimit ? 'card-full' : 'pool-limit';
  if (oom.deviceFreeBytes === null) return oom.pool === 0 ? 'card-full' : 'unknown';
  if (oom.pool === 0 || !cardHadRoom(oom, recordedSettings(conf))) return 'card-full';
  return withinLimit || (oom.stated && limitBytes === undefined) ? 'unknown' : 'per-process-limit';
}

/** The largest kind of waste, if the request would have fitted without waste; else live memory. */
export function causeOf(oom: RecordedOom, memory: MemoryBreakdown, capacity: Capacity, history: History): OomCause {
  const { size: request } = oom;
  const { liveBytes, deviceFreeBytes } = memory;
  const { limit, reserved, allowed, idleInGraphs } = capacity;
  if (request > (history.totalBytes ?? Infinity)) return 'request-size';
  // Where the card had room and no limit was met, no figure explains the refusal.
  if (liveBytes === null || (limit === 'unknown' && deviceFreeBytes !== null)) return 'unknown';
  if (reserved === null) return causeWithoutCache(request, liveBytes, history.totalBytes);
  const room = limit === 'card-full' ? (deviceFreeBytes ?? 0) : Math.max(0, allowed - reserved);
  const shortfall = request - room;
  const outside = limit === 'card-full' ? (memory.outOfPoolBytes ?? 0) : 0;
  const wastes: [OomCause, number][] = [
    ['fragmentation', memory.cachedBytes ?? 0],
    ['pending-free', memory.pendingFreeBytes ?? 0],
    ['graph-pool', idleInGraphs],
  ];
  const wasted = sumOf(wastes, ([, bytes]) => bytes);
  const crowdedOut = outside >= shortfall && outside > NOTABLE_OUTSIDE * (outside + reserved + room);
  if (wasted >= shortfall && wasted >= NOTABLE_WASTE * reserved && wasted > 0 && !(crowdedOut && outside > reserved)) {
    return wastes.reduce((most, next) => (next[1] > most[1] ? next : most))[0];
  }
  if (crowdedOut) return 'out-of-pool';
  const knowsLimit = limit === 'pool-limit' || (limit === 'per-process-limit' && oom.stated !== undefined);
  if (limit === 'per-process-limit' && !knowsLimit && request > DWARFING * allowed) return 'request-size';
  const ceiling = reserved + (knowsLimit ? room : (deviceFreeBytes ?? Infinity));
  return request > ceiling ? 'request-size' : 'live-memory';
}

/** With the cache unknown, only a request or live memory that stands out is blamed. */
function causeWithoutCache(request: number, live: number, totalBytes: number | null): OomCause {
  if (totalBytes !== null) return live + request > (1 - NOTABLE_OUTSIDE) * totalBytes ? 'live-memory' : 'unknown';
  if (live > 0 && request > DWARFING * live) return 'request-size';
  return request <= live ? 'live-memory' : 'unknown';
}
