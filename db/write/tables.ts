import type { Statement } from 'better-sqlite3';
import type { Connection } from '../database.ts';

export type Value = string | number | Uint8Array | null;

const ROWS_PER_INSERT = 64;

/** Inserts rows many at a time. A row replaces an earlier one with its id. */
export class TableWriter {
  private readonly db: Connection;
  private readonly table: string;
  private readonly columns: number;
  private readonly values: Value[] = [];
  private length = 0;
  private insertMany?: Statement<Value[]>;
  private insertOne?: Statement<Value[]>;

  constructor(db: Connection, table: string) {
    this.db = db;
    this.table = table;
    this.columns = (db.pragma(`table_info(${table})`) as unknown[]).length;
  }

  /** Takes a value for every column, in the table's order. */
  add(...row: Value[]): void {
    const { values } = this;
    for (let column = 0; column < row.length; column++) values[this.length++] = row[column]!;
    if (this.length < this.columns * ROWS_PER_INSERT) return;
    (this.insertMany ??= this.prepare(ROWS_PER_INSERT)).run(...values);
    this.length = 0;
  }

  flush(): void {
    for (let at = 0; at < this.length; at += this.columns) {
      (this.insertOne ??= this.prepare(1)).run(...this.values.slice(at, at + this.columns));
    }
    this.length = 0;
  }

  private prepare(rows: number): Statement<Value[]> {
    const row = `(${Array(this.columns).fill('?').join()})`;
    return this.db.prepare(`INSERT OR REPLACE INTO ${this.table} VALUES ${Array(rows).fill(row).join()}`);
  }
}

/** One writer for each table, shared by all processes. */
export class Tables {
  readonly db: Connection;
  private readonly writers = new Map<string, TableWriter>();

  constructor(db: Connection) {
    this.db = db;
  }

  get(table: `_${string}`): TableWriter {
    let writer = this.writers.get(table);
    if (!writer) this.writers.set(table, (writer = new TableWriter(this.db, table)));
    return writer;
  }

  flush(): void {
    for (const writer of this.writers.values()) writer.flush();
  }
}
