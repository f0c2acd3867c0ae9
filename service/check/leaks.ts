// The leaks that `explain` names, for a gate.
import { HOST } from '../../analysis/events.ts';
import type { SiteFrame } from '../../analysis/explain/answers.ts';
import { CallSites } from '../../analysis/explain/call-sites.ts';
import { explainGrowth } from '../../analysis/explain/leaks.ts';
import type { Loop } from '../../analysis/explain/repetition.ts';
import { findLoops } from '../../analysis/explain/steps.ts';
import { gpus, historyOf, hosts } from '../../db/queries/insights/devices.ts';
import { readAnnotations } from '../../db/queries/insights/read-history.ts';
import { members } from '../../db/queries/job/roster.ts';
import type { StoredTrace } from '../../db/queries/stored-trace.ts';
import type { DeviceView } from '../../db/queries/trace-source.ts';

/** One line's, with the figures of the process where it grows fastest. */
export interface Leak {
  name: string;
  site: SiteFrame | null;
  bytesPerStep: number;
  /** What it holds after the last step. */
  bytes: number;
  steps: number;
  /** It is pinned host memory, and not a GPU's. */
  pinned: boolean;
  processes: string[];
}

function leaksOn(trace: StoredTrace, view: DeviceView, sites: CallSites, loops: Loop[]) {
  const process = members(trace).get(view.process)!.name;
  return explainGrowth(sites, loops).leaks.map(({ name, site, bytesPerStep, bytes, steps }) => ({
    ...{ name, site, bytesPerStep, bytes, process },
    ...{ steps: steps.count, pinned: view.device === HOST },
  }));
}

/** Null if no GPU's steps were found, so that no leak could show. */
export function findLeaks(trace: StoredTrace): Leak[] | null {
  const sitesOf = (view: DeviceView) => new CallSites(historyOf(trace, view), []);
  // Pinned blocks do not show the steps themselves.
  const loopsOf = new Map<number, Loop[]>();
  const onGpus = gpus(trace).flatMap((gpu) => {
    const sites = sitesOf(gpu);
    const loops = findLoops(sites, readAnnotations(trace, gpu.process));
    if (loops.length > 0) loopsOf.set(gpu.process, loops);
    return leaksOn(trace, gpu, sites, loops);
  });
  if (loopsOf.size === 0) return null;
  const onHosts = hosts(trace).flatMap((host) => leaksOn(trace, host, sitesOf(host), loopsOf.get(host.process) ?? []));
  const byLine = Map.groupBy(
    [...onGpus, ...onHosts].sort((a, b) => b.bytesPerStep - a.bytesPerStep),
    ({ name, site, pinned }) => `${pinned} ${site?.file} ${name}`,
  );
  return [...byLine.values()].map((alike): Leak => {
    const { name, site, bytesPerStep, bytes, steps, pinned } = alike[0]!;
    const processes = [...new Set(alike.map(({ process }) => process))];
    return { name, site, bytesPerStep, bytes, steps, pinned, processes };
  });
}
