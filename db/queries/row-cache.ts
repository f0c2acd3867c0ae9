import { processOf } from '../ids.ts';
import { DamageError, type Driver } from './driver.ts';
import { RecentProcesses } from './recent-processes.ts';

const PAGE_ROWS = 32;

/** Converts the rows of a small, much-referenced table once each, fetching neighbours together. */
export class RowCache<Row extends { id: number }, Value> {
  private readonly driver: Driver;
  private readonly table: string;
  private readonly convert: (row: Row) => Value;
  private readonly values = new RecentProcesses(() => new Map<number, Value>());

  constructor(driver: Driver, table: string, convert: (row: Row) => Value) {
    this.driver = driver;
    this.table = table;
    this.convert = convert;
  }

  find(id: number): Value | undefined {
    const values = this.values.of(processOf(id));
    const known = values.get(id);
    if (known !== undefined) return known;
    const first = id - (id % PAGE_ROWS);
    const page = this.driver.all<Row>(`SELECT * FROM ${this.table} WHERE id >= ? AND id < ?`, first, first + PAGE_ROWS);
    for (const row of page) if (!values.has(row.id)) values.set(row.id, this.convert(row));
    return values.get(id);
  }

  /** For an id that another row refers to. */
  get(id: number): Value {
    const value = this.find(id);
    if (value === undefined) throw new DamageError(`${this.table} lacks row ${id}`);
    return value;
  }
}
