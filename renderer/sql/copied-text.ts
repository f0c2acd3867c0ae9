import { csvFormatRows } from 'd3';
import { inertText, jsonKeys } from '../../db/queries/result-text.ts';
import type { SqlResult } from '../../db/queries/trace-source.ts';

type Table = Pick<SqlResult, 'columns' | 'rows'>;

const cellText = (value: string | number | null): string =>
  typeof value === 'string' ? inertText(value) : String(value ?? '');

export const toCsv = ({ columns, rows }: Table): string =>
  csvFormatRows([columns, ...rows].map((row) => row.map(cellText)));

export function toJson({ columns, rows }: Table): string {
  const keys = jsonKeys(columns);
  return JSON.stringify(
    rows.map((row) => Object.fromEntries(keys.map((key, index) => [key, row[index]]))),
    null,
    2,
  );
}
