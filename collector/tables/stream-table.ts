import type { Address, Emit, StreamId } from '../../analysis/events.ts';

/** Declares streams on first use, for sources that give only a handle or a number. */
export class StreamTable {
  private readonly emit: Emit;
  private readonly byDevice = new Map<number, Map<Address, StreamId>>();
  private count = 0;

  constructor(emit: Emit) {
    this.emit = emit;
  }

  id(device: number, handle: Address): StreamId {
    let ids = this.byDevice.get(device);
    if (!ids) this.byDevice.set(device, (ids = new Map()));
    let id = ids.get(handle);
    if (id === undefined) {
      ids.set(handle, (id = ++this.count));
      const flavor = handle === 0n ? 'legacy' : 'unknown';
      this.emit({ type: 'stream', id, device, context: Math.max(device, 0), flavor, handle, thread: null });
    }
    return id;
  }
}
