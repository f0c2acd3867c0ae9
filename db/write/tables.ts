import type { Statement } from 'better-sqlite3';
import { columnsOf, type Connection } from '../database.ts';

export type Value = string | number | Uint8Array | null;

const ROWS_PER_INSERT = 64;

/** Inserts rows many at a time. A row replaces an earlier one with its id. */
export class TableWriter {
  private readonly db: Connection;
  private readonly table: string;
  private readonly columns: string[];
  private readonly values: Value[] = [];
  private length = 0;
  private insertMany?: Statement<Value[]>;
  private insertOne?: Statement<Value[]>;

  /** With `width`, rows give only the first columns and the rest are null. Every bound value costs time, a null too. */
  constructor(db: Connection, table: string, width?: number) {
    this.db = db;
    this.table = table;
    this.columns = columnsOf(db, table).slice(0, width);
  }

  /** Takes a value for every column, in the table's order. */
  add(...row: Value[]): void {
    const { values } = this;
    for (let column = 0; column < row.length; column++) values[this.length++] = row[column]!;
    if (this.length < this.columns.length * ROWS_PER_INSERT) return;
    (this.insertMany ??= this.prepare(ROWS_PER_INSERT)).run(...values);
    this.length = 0;
  }

  flush(): void {
    for (let at = 0; at < this.length; at += this.columns.length) {
      (this.insertOne ??= this.prepare(1)).run(...this.values.slice(at, at + this.columns.length));
    }
    this.length = 0;
  }

  private prepare(rows: number): Statement<Value[]> {
    const row = `(${this.columns.map(() => '?').join()})`;
    return this.db.prepare(
      `INSERT OR REPLACE INTO ${this.table} (${this.columns.join()}) VALUES ${Array(rows).fill(row).join()}`,
    );
  }
}

/** One writer for each table, shared by all processes. */
export class Tables {
  readonly db: Connection;
  private readonly writers = new Map<string, TableWriter>();

  constructor(db: Connection) {
    this.db = db;
  }

  get(table: `_${string}`, width?: number): TableWriter {
    const key = width ? `${table} ${width}` : table;
    let writer = this.writers.get(key);
    if (!writer) this.writers.set(key, (writer = new TableWriter(this.db, table, width)));
    return writer;
  }

  flush(): void {
    for (const writer of this.writers.values()) writer.flush();
  }
}
