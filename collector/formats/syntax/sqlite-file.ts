// An untrusted SQLite file, whose tables and columns vary by the version of its writer.
import { createWriteStream } from 'node:fs';
import { mkdtemp, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import Database from 'better-sqlite3';
import type { Input } from '../../format.ts';
import { InputError } from '../../input-error.ts';

/** Integers come as `bigint`; a column may hold anything, whatever its declared type. */
export type Row = Record<string, unknown>;

const HEADER_BYTES = 100;

export const isSqlite = ({ head }: Input): boolean => head.toString('latin1', 0, 16) === 'SQLite format 3\0';

export class SqliteFile {
  private readonly path: string;
  private readonly db: Database.Database;

  private constructor(path: string, db: Database.Database) {
    this.path = path;
    this.db = db;
  }

  /** SQLite needs a plain file, so a packed one is unpacked into a temporary one. */
  static async use(input: Input, work: (file: SqliteFile) => Promise<void>): Promise<void> {
    const folder = input.packed ? await mkdtemp(join(input.scratch, 'memlane-')) : null;
    let db: Database.Database | undefined;
    try {
      const path = folder ? join(folder, 'unpacked.sqlite') : input.path;
      if (folder) await pipeline(input.chunks(), createWriteStream(path));
      checkLength(input, (await stat(path)).size);
      db = guarded(input.path, () => new Database(path, { readonly: true, fileMustExist: true }).defaultSafeIntegers());
      guarded(input.path, () => db!.exec('PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON'));
      await work(new SqliteFile(input.path, db));
    } finally {
      db?.close();
      if (folder) await rm(folder, { recursive: true, force: true });
    }
  }

  tableNames(): string[] {
    return [...this.query("SELECT name FROM sqlite_master WHERE type = 'table'")].map(({ name }) => String(name));
  }

  /** Only stored columns of ordinary tables: a view, a virtual table or a generated column would run the file's own SQL. */
  columns(table: string): Set<unknown> {
    const sql = `SELECT c.name FROM sqlite_master t, pragma_table_xinfo(t.name) c
      WHERE t.name = ? AND t.type = 'table' AND t.rootpage > 0 AND c.hidden = 0`;
    return new Set([...this.query(sql, table)].map(({ name }) => name));
  }

  has(table: string, ...columns: string[]): boolean {
    const present = this.columns(table);
    return columns.every((column) => present.has(column));
  }

  /** No rows unless the table has the `required` columns; missing `optional` ones read as null. */
  *rows(table: string, required: string[], optional: string[] = [], clauses = ''): Generator<Row> {
    const present = this.columns(table);
    if (!required.every((column) => present.has(column))) return;
    const columns = [...required, ...optional].map(
      (column) => `${present.has(column) ? `"${column}"` : 'NULL'} AS "${column}"`,
    );
    yield* this.query(`SELECT ${columns.join()} FROM "${table.replaceAll('"', '""')}" ${clauses}`);
  }

  *query(sql: string, ...parameters: unknown[]): Generator<Row> {
    const rows = guarded(this.path, () => this.db.prepare<unknown[], Row>(sql).iterate(...parameters));
    try {
      for (let step; !(step = guarded(this.path, () => rows.next())).done;) yield step.value;
    } finally {
      rows.return?.();
    }
  }
}

/** The header states the size of a page and their number. */
function checkLength({ head, path }: Input, length: number): void {
  const stated = head.length < HEADER_BYTES ? HEADER_BYTES : head.readUInt16BE(16) * head.readUInt32BE(28);
  if (length < stated) throw new InputError(path, 'the SQLite file is cut short', length);
}

/** Kept close around each call, since the caller's own database throws the same class of error. */
function guarded<T>(path: string, call: () => T): T {
  try {
    return call();
  } catch (error) {
    if (!(error instanceof Database.SqliteError)) throw error;
    throw new InputError(path, `the SQLite file is damaged or cut short (${error.code})`);
  }
}
