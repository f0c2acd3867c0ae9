import type { Address } from '../../../analysis/events.ts';
import { InputError } from '../../input-error.ts';

const GROUPED = /^\d{1,3}([,.'\s])\d{3}(?:\1\d{3})*$/;

export const columnName = (cell: string) => cell.toLowerCase().replace(/[^a-z0-9]/g, '');

/** The current row. Columns are found by name, whatever their order, case and spacing. */
export class Row {
  cells: string[] = [];
  line = 0;
  offset: number | undefined;
  private readonly path: string;
  private readonly names: string[];
  private readonly indexes = new Map<string, number>();

  constructor(path: string, names: string[]) {
    this.path = path;
    this.names = names;
  }

  /** Empty for a column that the table lacks. */
  text(column: string): string {
    let index = this.indexes.get(column);
    if (index === undefined) this.indexes.set(column, (index = this.names.indexOf(columnName(column))));
    return this.cells[index]?.trim() ?? '';
  }

  /** A spreadsheet's `1.02E+11` has lost digits, and `1.000` could be either of two numbers: both are refused. */
  bigint(column: string): bigint {
    const text = this.text(column);
    const grouped = GROUPED.test(text) && !/^\d+[.,]000$/.test(text);
    const digits = /^(\d{1,20})(?:[.,]00?)?$/.exec(grouped ? text.replace(/\D/g, '') : text)?.[1];
    if (digits === undefined) throw this.invalid(column, 'a whole number in plain digits');
    return BigInt(digits);
  }

  integer(column: string, max = Number.MAX_SAFE_INTEGER): number {
    const value = Number(this.bigint(column));
    if (value > max) throw this.invalid(column, `at most ${max}`);
    return value;
  }

  address(column: string): Address {
    const text = this.text(column);
    if (/^\(nil\)$/i.test(text)) return 0n;
    if (/^(?:0x[\da-f]{1,16}|\d{1,20})$/i.test(text) && BigInt(text) >> 64n === 0n) return BigInt(text);
    throw this.invalid(column, 'an address such as 0x7f1400000000');
  }

  invalid(column: string, expected: string): InputError {
    return this.fault(`${column} is ${JSON.stringify(this.text(column).slice(0, 40))}, but must be ${expected}`);
  }

  fault(cause: string): InputError {
    return new InputError(this.path, `line ${this.line}: ${cause}`, this.offset);
  }
}
