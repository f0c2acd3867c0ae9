// Answers worked out from a whole trace, for a report that carries only part of it.
import { diffProfiles } from '../../../analysis/explain/diff.ts';
import type { TimeWindow } from '../trace-source.ts';
import type { Explanation, Insights, Profile, WhatIf } from './insights.ts';

const MOMENTS = ['start', 'peak', 'end'] as const;

export interface StoredInsights {
  explanation: Explanation;
  ranking: WhatIf;
  profiles: Record<(typeof MOMENTS)[number], Profile>;
  /** By process. */
  steps: Record<number, TimeWindow[]>;
}

export async function precomputeInsights(insights: Insights): Promise<StoredInsights> {
  const explanation = await insights.explain();
  const ranking = await insights.whatIf({});
  const profiles = {} as StoredInsights['profiles'];
  for (const at of MOMENTS) profiles[at] = await insights.profile({ at });
  const steps: StoredInsights['steps'] = {};
  for (const { processId } of explanation.devices) steps[processId] ??= await insights.steps(processId);
  return { explanation, ranking, profiles, steps };
}

/** `live` takes the other questions. Give null for a copy that lacks blocks, whose answers would be wrong. */
export function storedInsights(stored: StoredInsights, live: Insights | null): Insights {
  const whole = (): Insights => {
    if (live) return live;
    throw new Error('This report holds only part of the trace. Open the trace in Memlane to ask this.');
  };
  return {
    explain: async () => stored.explanation,
    whatIf: async (request) =>
      request.conf === undefined && request.limit === undefined ? stored.ranking : whole().whatIf(request),
    profile: async (request) =>
      typeof request.at === 'string' && request.process === undefined && request.device === undefined
        ? stored.profiles[request.at]
        : whole().profile(request),
    steps: async (process) => stored.steps[process] ?? [],
    stackedUsage: async (request) => whole().stackedUsage(request),
    diff: async ({ before, after }) => diffProfiles(before, after),
  };
}
