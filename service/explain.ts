import { createInsights } from '../db/queries/insights/create-insights.ts';
import type { ExplainRequest, Explanation } from '../db/queries/insights/insights.ts';
import { withQuietTrace } from './open-trace.ts';

export function explain(paths: string[], withTrace = withQuietTrace, request?: ExplainRequest): Promise<Explanation> {
  return withTrace(paths, ({ driver }) => createInsights(driver).explain(request));
}
