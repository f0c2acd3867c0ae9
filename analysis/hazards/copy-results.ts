// What becomes of the bytes that a copy delivers. A race on its source does no harm if nothing can have read them.
import { isHandWritten } from '../evidence/kernel-origin.ts';
import { FIRM } from '../evidence/weight.ts';
import type { Address } from '../events.ts';
import { type Range, RangeMap } from '../memory/range-map.ts';
import { Clock, join, precedes, type Stamp } from '../ordering/clock.ts';
import type { Call, PlacedAccess } from './placed-access.ts';
import type { LiveAccess, Rule } from './rule.ts';

export interface CopyResult {
  /** Ordered work replaced all of it before anything could read it. */
  overwritten: boolean;
  /**
   * A block's history lets a read stand for earlier ones of its timeline. This is the tick of the latest of those whose
   * result may count, or 0.
   */
  hiddenRead: number;
  /** Called when it is overwritten. */
  listeners: (() => void)[];
}

interface Delivery extends Range {
  stamp: Stamp;
  result: CopyResult;
}

const isExact = ({ proven, rows, weight }: PlacedAccess): boolean => proven && rows === undefined && weight === FIRM;

const rangeOf = ({ tenant, access }: LiveAccess): Range => ({
  start: tenant.start + BigInt(access.from),
  end: tenant.start + BigInt(access.to),
});

const isToDestination = ({ tenant }: LiveAccess): boolean => tenant.copiedTo;

/** It may read any memory, or tell the host that earlier work is done. */
const isOpaque = (call: Call): boolean =>
  call.kind === 'host-function' || (call.kind === 'kernel' && isHandWritten(call));

export class CopyResults {
  readonly #host: Readonly<Clock>;
  readonly #results = new WeakMap<Call, CopyResult>();
  readonly #unread = new RangeMap<Delivery>();
  readonly #shared = new RangeMap<Range>();
  /** The work that something opaque has followed. */
  readonly #exposed = new Clock();
  /** The earlier reads of the source of the copy that is being queued. */
  #sourceReads: PlacedAccess[] = [];

  constructor(host: Readonly<Clock>) {
    this.#host = host;
  }

  /** Undefined for other work. A graph may hold host nodes, which are out of sight. */
  of(call: Call): CopyResult | undefined {
    if (call.kind !== 'copy' || call.captured) return undefined;
    let result = this.#results.get(call);
    if (!result) this.#results.set(call, (result = { overwritten: false, hiddenRead: 0, listeners: [] }));
    return result;
  }

  readonly rule: Rule = {
    accessed: (live) => {
      if (live.access.call.kind === 'copy' && live.access.mode === 'read') this.#noteEarlierReads(live);
    },

    queued: (work, { call, stamp, clock, accesses }) => {
      if (isOpaque(call)) join(this.#exposed, clock);
      if (call.kind !== 'copy' && !accesses.some(isToDestination)) return;
      const relevant = call.kind === 'copy' ? accesses : accesses.filter(isToDestination);
      // Reads come first: a call may read what it also replaces.
      for (const live of relevant) if (live.access.mode !== 'write') this.#settle(rangeOf(live), null);
      const written = relevant.filter(({ access }) => access.mode === 'write');
      for (const live of written) this.#settle(rangeOf(live), isExact(live.access) ? clock : null);
      const [only] = written;
      const isPlain = work.accesses.length === 2 && written.length === 1 && only && isExact(only.access);
      if (isPlain && only.access.to - only.access.from === only.pointer.size) this.#deliver(only, stamp);
      this.#sourceReads = [];
    },

    hostAccessed: ({ address, size }) => this.#settle(rangeAt(address, size), null),
    shared: ({ address, size }) => this.#shared.overwrite(rangeAt(address, size)),

    retired: (tenant) => {
      if (tenant.copiedTo) this.#settle(tenant, null);
    },
  };

  #noteEarlierReads({ access, occupancy }: LiveAccess): void {
    const isHidden = ({ mode, timeline }: PlacedAccess) => mode === 'read' && timeline === access.timeline;
    const anyAccess = { from: access.from, to: access.to, block: access.block, mode: 'write' } as const;
    for (const read of occupancy.history.conflicting(anyAccess, this.#host, isHidden)) this.#sourceReads.push(read);
  }

  #deliver(live: LiveAccess, stamp: Stamp): void {
    const result = this.of(live.access.call);
    if (!result) return;
    for (const { call, tick } of this.#sourceReads) {
      const earlier = this.#results.get(call);
      result.hiddenRead = Math.max(result.hiddenRead, earlier?.overwritten ? earlier.hiddenRead : tick);
    }
    live.tenant.copiedTo = true;
    this.#unread.overwrite({ ...rangeOf(live), stamp, result });
  }

  /** `writer` is the clock of work that replaces the whole range. Null stands for any other use. */
  #settle({ start, end }: Range, writer: Readonly<Clock> | null): void {
    for (const delivery of [...this.#unread.overlapping(start, end)]) {
      this.#unread.carve(delivery.start, delivery.end);
      const { stamp, result } = delivery;
      const isReplaced = writer && precedes(stamp, writer) && start <= delivery.start && delivery.end <= end;
      // The host's reads are not all seen, but a sound one has to follow a wait for the copy.
      if (!isReplaced || precedes(stamp, this.#host) || precedes(stamp, this.#exposed)) continue;
      if ([...this.#shared.overlapping(delivery.start, delivery.end)].length > 0) continue;
      result.overwritten = true;
      for (const listener of result.listeners.splice(0)) listener();
    }
  }
}

function rangeAt(start: Address, size: number): Range {
  return { start, end: start + BigInt(size) };
}
