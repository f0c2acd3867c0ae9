import type { Job } from '../analysis/job/job.ts';
import { createInsights, parseQuestion } from '../db/queries/insights/create-insights.ts';
import type { WhatIf, WhatIfRequest } from '../db/queries/insights/insights.ts';
import { job } from '../db/queries/job/job.ts';
import { readTrace } from '../db/queries/stored-trace.ts';
import { withQuietTrace } from './open-trace.ts';

/** Throws if the model applies to none of the trace's GPUs. */
export async function whatIf(
  paths: string[],
  request: WhatIfRequest,
  withTrace = withQuietTrace,
): Promise<WhatIf & { job: Job }> {
  // A typing mistake should not wait for a long import.
  parseQuestion(request);
  const result = await withTrace(paths, async ({ driver }) => ({
    ...(await createInsights(driver).whatIf(request)),
    job: readTrace(driver, job),
  }));
  if (result.devices.some((device) => device.replay)) return result;
  throw new Error(
    `${paths.join(', ')}: cannot be replayed: ${result.devices[0]?.notReplayed ?? 'it shows no GPU memory'}`,
  );
}
