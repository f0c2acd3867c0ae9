import type { Statement } from 'better-sqlite3';
import { blameFile, damagedError, type Connection } from './database.ts';
import { DamageError, type Driver, type ResultTable } from './queries/driver.ts';

/** What reading a packed or JSON value throws when it is not as it was written. */
const isContradiction = (error: unknown): error is Error =>
  error instanceof DamageError || error instanceof RangeError || error instanceof SyntaxError;

/** The queries' driver over better-sqlite3. Errors about the file's content call it `name`. */
export function createNodeDriver(db: Connection, name = db.name): Driver {
  const statements = new Map<string, Statement>();
  const inTransaction = db.transaction((read: () => unknown) => read());
  return {
    all<Row>(sql: string, ...parameters: unknown[]) {
      try {
        let statement = statements.get(sql);
        if (!statement) statements.set(sql, (statement = db.prepare(sql)));
        return statement.all(...parameters) as Row[];
      } catch (error) {
        throw blameFile(name, error);
      }
    },
    snapshot<T>(read: () => T) {
      try {
        return inTransaction(read) as T;
      } catch (error) {
        throw isContradiction(error) ? damagedError(name, error.message) : error;
      }
    },
    table(sql) {
      const statement = db.prepare(sql);
      if (!statement.readonly || !statement.reader) throw new Error('attempt to write a readonly database');
      statement.raw().safeIntegers();
      function* rows() {
        try {
          yield* statement.iterate() as ResultTable['rows'];
        } catch (error) {
          throw blameFile(name, error);
        }
      }
      const columns = statement.columns();
      const origins = columns.map(({ table, column }) => table && `${table}.${column}`);
      return { columns: columns.map(({ name }) => name), origins, rows: rows() };
    },
  };
}
