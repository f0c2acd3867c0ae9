import { withQuietTrace } from '../open-trace.ts';
import { readBaseline } from './baseline.ts';
import { readSuppressions } from './suppressions.ts';
import { judge, type Verdict } from './verdict.ts';

export interface CheckOptions {
  allowPartial?: boolean;
  /** Paths of files. */
  suppressions?: string | string[];
  baseline?: string | string[];
  /** In bytes. */
  maxAllocated?: number;
  maxReserved?: number;
}

export async function check(
  traces: string[],
  options: CheckOptions = {},
  withTrace = withQuietTrace,
): Promise<Verdict> {
  // A mistake in these files shows before a long import.
  const suppressions = await Promise.all([options.suppressions ?? []].flat().map(readSuppressions));
  const baselines = await Promise.all([options.baseline ?? []].flat().map(readBaseline));
  const policy = {
    allowPartial: options.allowPartial,
    suppressions: suppressions.flat(),
    baseline: {
      findings: baselines.flatMap(({ findings }) => findings),
      unseen: baselines.flatMap(({ unseen }) => unseen),
    },
    budget: { allocated: options.maxAllocated, reserved: options.maxReserved },
  };
  return withTrace(traces, ({ source }) => judge(source, policy), { findingsOnly: true });
}
