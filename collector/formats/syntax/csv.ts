// Tables as tools write them and as spreadsheets save them again.
import { pipeline } from 'node:stream/promises';
import { CsvError, type Info, parse } from 'csv-parse';
import type { Address } from '../../../analysis/events.ts';
import type { Input } from '../../format.ts';
import { InputError } from '../../input-error.ts';
import { LIMITS } from '../../limits.ts';

const DELIMITERS = [',', ';', '\t', '|'];
/** The header may lie beneath a title or blank rows. */
const HEADER_LINES = 20;
const GROUPED = /^\d{1,3}([,.'\s])\d{3}(?:\1\d{3})*$/;
/** The first cell of a row that a person added: a spreadsheet's sum, or the fence around pasted text. */
const ADDED_ROW = /^(?:(?:grand )?totals?|sum|```\w*)$/i;

const columnName = (cell: string) => cell.toLowerCase().replace(/[^a-z0-9]/g, '');

interface Header {
  delimiter: string;
  /** From 1. */
  line: number;
  names: string[];
}

function findHeader({ head }: Input, required: readonly string[]): Header | undefined {
  const lines = head.toString('latin1').split(/\r\n|\r|\n/, HEADER_LINES);
  for (const [index, text] of lines.entries()) {
    for (const delimiter of DELIMITERS) {
      const names = text.split(delimiter).map(columnName);
      if (required.every((name) => names.includes(columnName(name)))) return { delimiter, line: index + 1, names };
    }
  }
}

export function hasColumns(input: Input, required: readonly string[]): boolean {
  return findHeader(input, required) !== undefined;
}

/** The current row. Columns are found by name, whatever their order, case and spacing. */
export class Row {
  cells: string[] = [];
  line = 0;
  offset = 0;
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

/** Visits each row beneath the header. Returns a notice if the file ends inside a row, as after a crash. */
export async function forEachRow(
  input: Input,
  required: readonly string[],
  visit: (row: Row) => void,
): Promise<string | null> {
  const header = findHeader(input, required);
  if (!header) throw new InputError(input.path, `the columns ${required.join(', ')} are missing`, 0);
  const row = new Row(input.path, header.names);
  const width = header.names.findLastIndex((name) => name !== '') + 1;
  let short = false;
  const onRecord = (cells: string[], { lines, bytes }: Info) => {
    if (short) throw row.fault(`the row has ${row.cells.length} of ${width} columns`);
    const isHeader = lines <= header.line || cells.every((cell, i) => columnName(cell) === header.names[i]);
    if (!isHeader && !ADDED_ROW.test(cells[0]!)) {
      row.cells = cells;
      row.line = lines;
      if (cells.slice(header.names.length).some(Boolean)) throw row.fault(`the row has more than ${width} columns`);
      short = cells.length < width;
      if (short) return null;
      visit(row);
    }
    row.offset = bytes;
    return null;
  };
  const parser = parse({
    bom: true,
    delimiter: header.delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    max_record_size: LIMITS.textBytes,
    relax_column_count: true,
    relax_quotes: true,
    skip_empty_lines: true,
    skip_records_with_empty_values: true,
    ltrim: true,
    on_record: onRecord,
  });
  try {
    await pipeline(input.chunks(), parser.resume());
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const cause = error.code === 'CSV_QUOTE_NOT_CLOSED' ? 'the file ends inside a quoted value' : error.code;
    throw new InputError(input.path, `the table is damaged after line ${row.line}: ${cause}`, row.offset);
  }
  return short ? `The file ends inside the row at line ${row.line} (byte ${row.offset}), which is left out.` : null;
}
