import type { AcquireEvent, Address, FreeEvent, ReleaseEvent, StreamId, TraceEvent } from '../events.ts';
import { type Range, RangeMap } from '../memory/range-map.ts';
import type { HoldEdit, Transformer } from './edit.ts';
import type { Program } from './program.ts';
import { streamWait } from './wait.ts';

/** The blocks keep their recorded addresses and lifetimes, so the memory that holding them would take does not show. */
export function addHold({ allocatedAt, usedAt, stream: number }: HoldEdit, program: Program): Transformer {
  const pooled = new Set<Address>();
  const streamOrdered = new Map<Address, AcquireEvent>();
  const unused = new RangeMap<Range>();
  let releasing: StreamId | undefined;

  function allocated(start: Address, size: number | null): void {
    if (usedAt) unused.overwrite({ start, end: start + BigInt(size || 1) });
  }

  /** Says whether the block at an address had yet to be used, and forgets it. */
  function takeUnused(address: Address): boolean {
    const range = unused.containing(address);
    if (range) unused.remove(range);
    return range !== undefined;
  }

  function holdInPool(free: FreeEvent, stream: StreamId): TraceEvent[] {
    const { time, address, device, stack } = free;
    return [{ type: 'record-stream', time, address, device, stream, stack, assumed: true }, free];
  }

  /** As PyTorch does, on a stream of its own that waits for both, so that neither waits for the other. */
  function releaseAfter(release: ReleaseEvent, { device }: AcquireEvent, streams: StreamId[]): TraceEvent[] {
    const events: TraceEvent[] = [];
    if (releasing === undefined) {
      const { context } = release;
      releasing = program.unusedStreamId();
      events.push({
        type: 'stream',
        id: releasing,
        device,
        context,
        flavor: 'non-blocking',
        handle: null,
        thread: null,
      });
    }
    for (const stream of streams) events.push(...streamWait(releasing, stream, release));
    return [...events, { ...release, stream: releasing }];
  }

  return (event) => {
    const held = program.stream(number);
    if (event.type === 'alloc' && event.address !== null) {
      pooled.delete(event.address);
      if (program.blames(event.stack, allocatedAt)) {
        pooled.add(event.address);
        allocated(event.address, event.size ?? event.requestedSize);
      }
    } else if (event.type === 'work') {
      const isUse = usedAt && (program.blames(event.stack, usedAt) || program.blames(event.forwardStack, usedAt));
      if (isUse) for (const { address } of event.accesses) takeUnused(address);
    } else if (event.type === 'free') {
      const wasUsed = !takeUnused(event.address);
      if (pooled.delete(event.address) && wasUsed && held !== undefined) return holdInPool(event, held);
    } else if (event.type === 'acquire') {
      if (event.stream !== null && program.blames(event.stack, allocatedAt)) {
        streamOrdered.set(event.address, event);
        allocated(event.address, event.size);
      }
    } else if (event.type === 'release' && event.error === null) {
      const acquired = streamOrdered.get(event.address);
      streamOrdered.delete(event.address);
      if (acquired && !takeUnused(event.address) && held !== undefined && event.stream !== null)
        return releaseAfter(event, acquired, [event.stream, held]);
    }
    return [event];
  };
}
