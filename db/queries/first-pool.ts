// Until a device's first pool, its stored levels count the driver's allocations as allocated. Every view counts them as
// outside pools, as the peaks do.
import { SAMPLE } from '../tiles/layout.ts';
import { overview } from './overview.ts';
import { levelsIn } from './series.ts';
import { perTrace, type StoredTrace } from './stored-trace.ts';
import type { DeviceRef, Levels } from './trace-source.ts';

/** The levels of a moment before the first pool. */
export const asOutsidePools = (outOfPool: number): Levels => ({ ...levelsIn(null), outOfPool });

/** A pool shows at once: it reserves before it allocates, or allocates without reserving. */
function findFirstPool(trace: StoredTrace, { process, device }: DeviceRef): number {
  const view = overview(trace).devices.find((one) => one.process === process && one.device === device);
  if (!view?.peaks.outOfPool) return -Infinity;
  for (const leaf of trace.tiles.leaves(trace.tiles.roots(process, 'levels', device), () => true)) {
    const samples = trace.tiles.readOnce(leaf);
    for (let at = 0; at < samples.length; at += SAMPLE.width) {
      const { allocated, reserved, outOfPool } = levelsIn(samples, at + SAMPLE.levels);
      if (allocated !== reserved || outOfPool > 0) return samples[at + SAMPLE.time]!;
    }
  }
  return -Infinity;
}

const known = perTrace(() => new Map<string, number>());

/** In the process's own time. -Infinity for a device without pools, and where a reduced copy cannot tell. */
export function firstPoolTime(trace: StoredTrace, ref: DeviceRef): number {
  const [times, key] = [known(trace), `${ref.process} ${ref.device}`];
  if (!times.has(key)) times.set(key, findFirstPool(trace, ref));
  return times.get(key)!;
}
