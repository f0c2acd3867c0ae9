import type { Address } from '../events.ts';
import type { HoldEdit, Transformer } from './edit.ts';
import type { Program } from './program.ts';

/** The blocks keep their recorded addresses and lifetimes, so the memory that holding them would take does not show. */
export function addHold({ allocatedAt, stream: number }: HoldEdit, program: Program): Transformer {
  const live = new Set<Address>();
  return (event) => {
    if (event.type === 'alloc' && event.address !== null) {
      if (program.blames(event.stack, allocatedAt)) live.add(event.address);
      else live.delete(event.address);
    }
    if (event.type !== 'free' || !live.delete(event.address)) return [event];
    const stream = program.stream(number);
    if (stream === undefined) return [event];
    const { time, address, device, stack } = event;
    return [{ type: 'record-stream', time, address, device, stream, stack, assumed: true }, event];
  };
}
