import initSqlite, { type Database, type PreparedStatement, type Sqlite3Static } from '@sqlite.org/sqlite-wasm';
import type { Driver, ResultTable } from '../../db/queries/driver.ts';

// Left to itself the library would fetch its binary. Its types leave this option out.
type Init = (options: {
  instantiateWasm(
    imports: WebAssembly.Imports,
    done: (instance: WebAssembly.Instance, module: WebAssembly.Module) => void,
  ): void;
}) => Promise<Sqlite3Static>;

async function loadSqlite(binary: ArrayBuffer): Promise<Sqlite3Static> {
  const vfs = { kvvfs: true, opfs: true, 'opfs-vfs': true, 'opfs-sahpool': true, 'opfs-wl': true };
  Object.assign(globalThis, { sqlite3ApiConfig: { disable: { vfs }, warn() {} } });
  const module = await WebAssembly.compile(binary);
  return (initSqlite as Init)({
    instantiateWasm: (imports, done) =>
      void WebAssembly.instantiate(module, imports).then((made) => done(made, module)),
  });
}

function openInMemory({ oo1, capi, wasm }: Sqlite3Static, content: ArrayBuffer): Database {
  const db = new oo1.DB();
  const size = content.byteLength;
  const flags = capi.SQLITE_DESERIALIZE_FREEONCLOSE | capi.SQLITE_DESERIALIZE_READONLY;
  db.checkRc(capi.sqlite3_deserialize(db, 'main', wasm.allocFromTypedArray(content), size, size, flags));
  db.exec('PRAGMA query_only = ON');
  return db;
}

/** The queries' driver over SQLite's WebAssembly build. */
export async function createWasmDriver(binary: ArrayBuffer, content: ArrayBuffer): Promise<Driver> {
  const sqlite = await loadSqlite(binary);
  const db = openInMemory(sqlite, content);
  const statements = new Map<string, PreparedStatement>();
  const plainError = () => new Error(sqlite.capi.sqlite3_errmsg(db));

  function prepare(sql: string): PreparedStatement {
    try {
      return db.prepare(sql);
    } catch {
      throw plainError();
    }
  }

  return {
    all<Row>(sql: string, ...parameters: (string | number | null)[]) {
      let statement = statements.get(sql);
      if (!statement) statements.set(sql, (statement = prepare(sql)));
      try {
        if (parameters.length > 0) statement.bind(parameters);
        const rows: Row[] = [];
        while (statement.step()) rows.push(statement.get({}) as Row);
        return rows;
      } finally {
        statement.reset(true);
      }
    },
    table(sql) {
      const statement = prepare(sql);
      if (!sqlite.capi.sqlite3_stmt_readonly(statement) || statement.columnCount === 0) {
        statement.finalize();
        throw new Error('attempt to write a readonly database');
      }
      function* rows() {
        try {
          while (statement.step()) yield statement.get([]);
        } catch {
          throw plainError();
        } finally {
          statement.finalize();
        }
      }
      const columns = statement.getColumnNames();
      const origins = columns.map((_, index) => {
        const table = sqlite.capi.sqlite3_column_table_name(statement, index);
        return table && `${table}.${sqlite.capi.sqlite3_column_origin_name(statement, index)}`;
      });
      return { columns, origins, rows: rows() as ResultTable['rows'] };
    },
  };
}
