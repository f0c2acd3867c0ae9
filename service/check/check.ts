import { withQuietTrace } from '../open-trace.ts';
import { readBaseline } from './baseline.ts';
import { readSuppressions } from './suppressions.ts';
import { judge, type Verdict } from './verdict.ts';

export interface CheckOptions {
  allowPartial?: boolean;
  /** Paths of files. */
  suppressions?: string;
  baseline?: string;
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
  const policy = {
    allowPartial: options.allowPartial,
    suppressions: options.suppressions === undefined ? [] : await readSuppressions(options.suppressions),
    baseline: options.baseline === undefined ? undefined : await readBaseline(options.baseline),
    budget: { allocated: options.maxAllocated, reserved: options.maxReserved },
  };
  return withTrace(traces, ({ source }) => judge(source, policy));
}
