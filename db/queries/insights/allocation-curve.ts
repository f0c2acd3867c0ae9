import { highestLevels } from '../highest-levels.ts';
import type { StoredTrace } from '../stored-trace.ts';
import type { DeviceView } from '../trace-source.ts';
import { historyOf } from './devices.ts';
import type { Profile } from './insights.ts';

const MOST_POINTS = 1024;

/** By allocations, on which two runs of a program line up however long each step took. Strides are powers of two, so they nest. */
export function allocationCurve(trace: StoredTrace, gpu: DeviceView): Profile['curve'] {
  const { sees, blocks } = historyOf(trace, gpu);
  const times = blocks.allocTime.subarray(blocks.preexisting);
  if (!sees.lifetimes || times.length < 2) return null;
  const stride = 2 ** Math.max(Math.ceil(Math.log2(times.length / MOST_POINTS)), 0);
  const bytes = Array.from({ length: Math.ceil(times.length / stride) }, (_, point) => {
    const [from, to] = [times[point * stride]!, times[(point + 1) * stride] ?? Number.MAX_SAFE_INTEGER];
    const levels = highestLevels(trace, { ...gpu, from, to: to - 1 });
    return gpu.peaks.allocated ? levels.allocated : levels.requested;
  });
  return { stride, bytes };
}
