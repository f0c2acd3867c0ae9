import { CallSites } from '../../../analysis/explain/call-sites.ts';
import { findLoops } from '../../../analysis/explain/steps.ts';
import type { StoredTrace } from '../stored-trace.ts';
import type { TimeWindow } from '../trace-source.ts';
import { fullestOf, gpus, historyOf } from './devices.ts';
import { readAnnotations } from './read-history.ts';

/** Those of the process's fullest GPU. The first begins with its first allocation. */
export function steps(trace: StoredTrace, process: number): TimeWindow[] {
  const gpu = fullestOf(gpus(trace).filter((one) => one.process === process));
  if (!gpu) return [];
  const history = historyOf(trace, gpu);
  const [loop] = findLoops(new CallSites(history), readAnnotations(trace, process));
  const { allocTime, preexisting } = history.blocks;
  const boundaries = loop?.boundaries ?? [];
  return boundaries.slice(1).map((to, index) => {
    const from = boundaries[index]!;
    return { from: Number.isFinite(from) ? from : Math.min(allocTime[preexisting] ?? to, to), to };
  });
}
