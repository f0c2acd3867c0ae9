import type { Job } from '../analysis/job/job.ts';
import { createInsights } from '../db/queries/insights/create-insights.ts';
import type { ExplainRequest, Explanation } from '../db/queries/insights/insights.ts';
import { job } from '../db/queries/job/job.ts';
import { readTrace } from '../db/queries/stored-trace.ts';
import { withQuietTrace } from './open-trace.ts';

export function explain(
  paths: string[],
  withTrace = withQuietTrace,
  request?: ExplainRequest,
): Promise<Explanation & { job: Job }> {
  return withTrace(paths, async ({ driver }) => ({
    ...(await createInsights(driver).explain(request)),
    job: readTrace(driver, job),
  }));
}
