// The leaks that `explain` names, for a gate.
import type { SiteFrame } from '../../analysis/explain/answers.ts';
import { CallSites } from '../../analysis/explain/call-sites.ts';
import { explainGrowth } from '../../analysis/explain/leaks.ts';
import { findLoops } from '../../analysis/explain/steps.ts';
import { gpus, historyOf } from '../../db/queries/insights/devices.ts';
import { readAnnotations } from '../../db/queries/insights/read-history.ts';
import { members } from '../../db/queries/job/roster.ts';
import type { StoredTrace } from '../../db/queries/stored-trace.ts';

/** One line's, with the figures of the process where it grows fastest. */
export interface Leak {
  name: string;
  site: SiteFrame | null;
  bytesPerStep: number;
  /** What it holds after the last step. */
  bytes: number;
  steps: number;
  processes: string[];
}

/** Null if no GPU's steps were found, so that no leak could show. */
export function findLeaks(trace: StoredTrace): Leak[] | null {
  let checked = false;
  const all = gpus(trace).flatMap((gpu) => {
    const sites = new CallSites(historyOf(trace, gpu), []);
    const { steps, leaks } = explainGrowth(sites, findLoops(sites, readAnnotations(trace, gpu.process)));
    checked ||= steps !== null;
    const process = members(trace).get(gpu.process)!.name;
    return leaks.map(({ name, site, bytesPerStep, bytes, steps }) => ({
      name,
      site,
      bytesPerStep,
      bytes,
      steps: steps.count,
      process,
    }));
  });
  const byLine = Map.groupBy(
    all.sort((a, b) => b.bytesPerStep - a.bytesPerStep),
    ({ name, site }) => `${site?.file} ${name}`,
  );
  const leaks = [...byLine.values()].map((alike): Leak => {
    const { name, site, bytesPerStep, bytes, steps } = alike[0]!;
    return { name, site, bytesPerStep, bytes, steps, processes: [...new Set(alike.map(({ process }) => process))] };
  });
  return checked ? leaks : null;
}
