import { describeViews } from '../../db/queries/user-sql.ts';
import type { OpenTrace } from '../../service/open-trace.ts';

/** The rows of every view, but for `stack_frames`, which is slow to list. */
export function viewContents({ driver }: Pick<OpenTrace, 'driver'>): string {
  const views = describeViews(driver).filter(({ name }) => name !== 'stack_frames');
  return JSON.stringify(views.map(({ name }) => driver.all(`SELECT * FROM ${name}`)));
}
