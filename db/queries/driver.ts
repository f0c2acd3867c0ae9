// All that the queries need from SQLite, so that they run on its WebAssembly build too.

export type SqlParameter = string | number | null;

export interface ResultTable {
  columns: string[];
  /** For each column, the stored `table.column` that it shows unchanged, if any. */
  origins: (string | null)[];
  /** Integers come as `bigint` wherever a `number` would not be exact. */
  rows: Iterable<(string | number | bigint | Uint8Array | null)[]>;
}

/** A connection that cannot write: opened read-only, or with `PRAGMA query_only = ON`. */
export interface Driver {
  /** Rows as objects, with integers as numbers and blobs as `Uint8Array`. The same few `sql` texts recur. */
  all<Row>(sql: string, ...parameters: SqlParameter[]): Row[];
  /** Runs one statement that a user wrote. Rows are fetched as they are iterated, which may stop early. */
  table(sql: string): ResultTable;
  /** Runs `read` against one state of a database that another process may be writing. */
  snapshot?<T>(read: () => T): T;
}

/** The rows that were read contradict each other. */
export class DamageError extends Error {}
