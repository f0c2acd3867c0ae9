import type { Address, TraceEvent } from '../events.ts';
import type { FreeEdit, Transformer } from './edit.ts';
import type { Call, Program } from './program.ts';

interface EditedBlock {
  device: number;
  size: number;
  /** Another stream was recorded for it, so it becomes reusable no sooner than it really did. */
  held: boolean;
}

/** Later blocks keep their recorded addresses, so the allocated level changes but the reserved one does not. */
export function addFree({ allocatedAt, before }: FreeEdit, program: Program): Transformer {
  const beginning = program.beginnings(before);
  const live = new Map<Address, EditedBlock>();
  const freed = new Map<Address, EditedBlock>();

  function freeAll({ time, stack }: Call): TraceEvent[] {
    const blocks = [...live];
    live.clear();
    return blocks.map(([address, block]) => {
      freed.set(address, block);
      return { type: 'free', time, address, device: block.device, reusable: !block.held, stack };
    });
  }

  function follow(event: TraceEvent): TraceEvent[] {
    if (event.type === 'alloc' && event.address !== null) {
      const { address, device, stack } = event;
      freed.delete(address);
      live.delete(address);
      if (program.blames(stack, allocatedAt))
        live.set(address, { device, size: event.size ?? event.requestedSize ?? 0, held: false });
    } else if (event.type === 'record-stream') {
      for (const [start, block] of live) block.held ||= event.address >= start && event.address - start < block.size;
    } else if (event.type === 'free' || event.type === 'reusable') {
      const { time, address, device } = event;
      live.delete(address);
      const block = freed.get(address);
      if (block === undefined) return [event];
      if (event.type === 'free' && !event.reusable) return [];
      freed.delete(address);
      return block.held ? [{ type: 'reusable', time, address, device }] : [];
    }
    return [event];
  }

  return (event) => {
    const call = beginning(event);
    return [...(call ? freeAll(call) : []), ...follow(event)];
  };
}
