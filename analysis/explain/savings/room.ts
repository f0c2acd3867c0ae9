// Whether a saving would have let a failed request succeed.
import type { CallSites } from '../call-sites.ts';
import { bytesAt } from './levels.ts';
import type { Unneeded } from './spares.ts';

export interface Failure {
  time: number;
  size: number;
  /** Asks the allocator model, which knows whether the freed bytes are of use. Undefined where it does not apply. */
  fitsWith(freeTime: Float64Array): boolean | undefined;
}

export function makesRoom({ history: { blocks } }: CallSites, failure: Failure, spares: Unneeded[]): boolean {
  const freed = bytesAt(failure.time, spares);
  // The model cannot bring a block back, or keep a part of one.
  if (freed === 0 || spares.some(({ kind, viewBytes }) => kind === 'idle' || viewBytes > 0))
    return freed >= failure.size;
  const freeTime = blocks.freeTime.slice();
  for (const { block, from } of spares) freeTime[block] = Math.max(from, blocks.allocTime[block]!) + 0.5;
  return failure.fitsWith(freeTime) ?? freed >= failure.size;
}
