import { InputError } from '../../collector/input-error.ts';
import { withQuietTrace } from '../open-trace.ts';
import { readBaseline } from './baseline.ts';
import { readSuppressions } from './suppressions.ts';
import { judge, type Policy, type Verdict } from './verdict.ts';

export interface CheckOptions extends Pick<Policy, 'allowPartial' | 'maxGrowth' | 'failOn' | 'withPeaks'> {
  /** Paths of files. */
  suppressions?: string | string[];
  baseline?: string | string[];
  /** In bytes. */
  maxAllocated?: number;
  maxReserved?: number;
  maxPinned?: number;
}

export async function check(
  traces: string[],
  options: CheckOptions = {},
  withTrace = withQuietTrace,
): Promise<Verdict> {
  // A mistake in these files shows before a long import.
  const suppressions = await Promise.all([options.suppressions ?? []].flat().map(readSuppressions));
  const files = [options.baseline ?? []].flat();
  const baselines = await Promise.all(files.map(readBaseline));
  const { allowPartial, maxGrowth, failOn, withPeaks } = options;
  if (maxGrowth && files.length === 0) throw new Error('--max-growth needs a --baseline to compare with');
  if (maxGrowth && baselines.every(({ peaks }) => peaks.length === 0)) {
    throw new InputError(
      files[0]!,
      'this baseline holds no peaks; write it again with "memlane check TRACE --json > FILE"',
    );
  }
  const policy = {
    ...{ allowPartial, maxGrowth, failOn, withPeaks },
    suppressions: suppressions.flat(),
    baselines,
    budget: { allocated: options.maxAllocated, reserved: options.maxReserved, pinned: options.maxPinned },
  };
  // The budget of a card that ranks share needs their levels over time.
  const findingsOnly = options.maxAllocated === undefined && options.maxReserved === undefined;
  return withTrace(traces, (trace) => judge(trace, policy), { findingsOnly });
}
