import { describeViews, runUserQuery, type Cell } from '../db/queries/user-sql.ts';
import { withQuietTrace } from './open-trace.ts';

export interface SqlRows {
  columns: string[];
  rows: Iterable<Cell[]>;
}

/** Without a query, lists the views and their columns. Rows are fetched as `read` iterates, and only until it ends. */
export function sql<T>(
  path: string,
  query: string | undefined,
  read: (result: SqlRows) => T | Promise<T>,
  withTrace = withQuietTrace,
): Promise<T> {
  return withTrace(path, ({ driver }) => {
    if (query !== undefined) return read(runUserQuery(driver, query));
    const rows = describeViews(driver).map(({ name, columns }) => [name, columns.join(', ')]);
    return read({ columns: ['view', 'columns'], rows });
  });
}
