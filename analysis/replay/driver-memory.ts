import { type AcquireEvent, NO_STACK, type ReleaseEvent, type Time } from '../events.ts';
import type { Checker } from '../hazards/checker.ts';
import type { Acquisition } from '../memory/address-space.ts';
import { isHostAccessible } from '../memory/host-accessible.ts';
import type { Lifetimes } from '../memory/lifetimes.ts';
import type { Cursor, Ordering } from '../ordering/ordering.ts';

const STREAM_ORDERED = ['stream-ordered', 'graph-private'];

/** Places the driver's allocations and releases in the order of the streams. */
export class DriverMemory {
  readonly #lifetimes: Lifetimes;
  readonly #ordering: Ordering;
  readonly #checker: Checker;

  constructor(lifetimes: Lifetimes, ordering: Ordering, checker: Checker) {
    this.#lifetimes = lifetimes;
    this.#ordering = ordering;
    this.#checker = checker;
  }

  acquire(event: AcquireEvent, time: Time, cursor = this.#cursorOf(event)): void {
    const acquisition = this.#lifetimes.acquire(event, time);
    this.#checker.acquired(acquisition, cursor && !event.preexisting ? this.#ordering.advance(cursor) : null);
  }

  release(event: ReleaseEvent, time: Time, cursor = event.error === null ? this.#cursorOf(event) : null): void {
    if (event.address === 0n) return;
    const { acquisitions } = this.#lifetimes;
    const named = acquisitions.overlapping(event.address, event.address + BigInt(event.size || 1));
    const call = { ...event, kind: 'release' as const, name: event.call, operator: null, time, forwardStack: NO_STACK };
    for (const acquisition of named.length > 0 ? named : [undefined]) {
      const released = event.error === null ? acquisition : undefined;
      this.#checker.hostWaiting(event.stack);
      if (released) this.#waitAsTheDriverDoes(event, released);
      this.#checker.releasing({ event, call, acquisition, clock: cursor?.clock ?? this.#ordering.host });
      if (released) this.#lifetimes.release(released, time, event.stack);
    }
  }

  #cursorOf({ stream }: AcquireEvent | ReleaseEvent): Cursor | null {
    return stream === null ? null : this.#ordering.enqueue(stream);
  }

  /** CUDA does not promise these waits, but it makes them, and `empty_cache()` relies on them. */
  #waitAsTheDriverDoes({ method, context }: ReleaseEvent, { event }: Acquisition): void {
    const { device, registration } = event;
    if (method === 'free-async' || method === 'unmap' || STREAM_ORDERED.includes(registration)) return;
    const ordering = this.#ordering;
    if (isHostAccessible(event)) {
      ordering.hostWait(ordering.everything);
      return;
    }
    for (const id of [context, ...ordering.contextsOn(device)]) ordering.hostWait(ordering.snapshot({ context: id }));
  }
}
