import type { Statement } from 'better-sqlite3';
import { blameFile, type Connection } from './database.ts';
import type { Driver, ResultTable } from './queries/driver.ts';

/** The queries' driver over better-sqlite3. Errors about the file's content call it `name`. */
export function createNodeDriver(db: Connection, name = db.name): Driver {
  const statements = new Map<string, Statement>();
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
      return { columns: statement.columns().map((column) => column.name), rows: rows() };
    },
  };
}
