import type { FootprintEvent, GraphLaunchEvent, TraceEvent, WorkEvent } from '../events.ts';

/** A launch that waits for more events than this is analysed without its footprint. */
const MOST_HELD_EVENTS = 1 << 20;

type Launch = WorkEvent | GraphLaunchEvent;

const isWatched = (event: TraceEvent, type = event.type): event is Launch =>
  (type === 'work' || type === 'graph-launch') && (event as Launch).watched === true;

/** A footprint arrives once its launch has run. Events are held from the launch until then, to keep their order. */
export class FootprintJoin {
  readonly #deliver: (event: TraceEvent) => void;
  readonly #awaited = new Map<number | undefined, Launch>();
  #held: TraceEvent[] = [];
  #next = 0;

  constructor(deliver: (event: TraceEvent) => void) {
    this.#deliver = deliver;
  }

  push(event: TraceEvent): void {
    // Events have many shapes, so each load of a field is a search.
    const { type } = event;
    if (type === 'footprint') {
      this.#join(event);
    } else if (isWatched(event, type)) {
      const launch = { ...event };
      this.#awaited.set(launch.launch, launch);
      this.#held.push(launch);
    } else if (this.#held.length > 0) {
      this.#held.push(event);
    } else {
      return this.#deliver(event);
    }
    this.#release(MOST_HELD_EVENTS);
  }

  /** No more footprints will come. */
  flush(): void {
    this.#release(0);
  }

  #join({ launch, kernels }: FootprintEvent): void {
    const event = this.#awaited.get(launch);
    if (event !== undefined) event.footprints = kernels;
  }

  #release(mostHeld: number): void {
    for (let event; (event = this.#held[this.#next]); this.#next++) {
      if (isWatched(event)) {
        if (event.footprints === undefined && this.#held.length - this.#next <= mostHeld) break;
        this.#awaited.delete(event.launch);
      }
      this.#deliver(event);
    }
    if (2 * this.#next < this.#held.length) return;
    this.#held = this.#held.slice(this.#next);
    this.#next = 0;
  }
}
