import { csvFormatRows } from 'd3';
import type { SqlResult } from '../../db/queries/trace-source.ts';

/** A spreadsheet would run text that starts like a formula. */
const cellText = (value: string | number | null): string =>
  typeof value === 'string' ? value.replace(/^[=+\-@\t\r]/, "'$&") : String(value ?? '');

export const toCsv = ({ columns, rows }: SqlResult): string =>
  csvFormatRows([columns, ...rows].map((row) => row.map(cellText)));

export const toJson = ({ columns, rows }: SqlResult): string =>
  JSON.stringify(
    rows.map((row) => Object.fromEntries(columns.map((column, index) => [column, row[index]]))),
    null,
    2,
  );
