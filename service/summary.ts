import { readTrace } from '../db/queries/stored-trace.ts';
import { summary, type Summary } from '../db/queries/summary.ts';
import { withQuietTrace } from './open-trace.ts';

export function summarise(paths: string[], withTrace = withQuietTrace): Promise<Summary> {
  return withTrace(paths, ({ driver }) => readTrace(driver, summary));
}
