// Queries that users write.
import type { Driver, ResultTable } from './driver.ts';
import type { SqlResult } from './trace-source.ts';

export interface ViewSchema {
  name: string;
  columns: string[];
}

/** Exact: an integer that a double cannot hold stays a `bigint`. A blob is hexadecimal text. */
export type Cell = string | number | bigint | null;

const LEADING_COMMENTS = /^(?:\s|--.*|\/\*[^]*?\*\/)*/;
// SQLite counts ATTACH and some pragmas as read-only, and applies the latter as soon as they are prepared.
const QUERY_KEYWORD = /^(?:explain\s+(?:query\s+plan\s+)?)?(?:select|with|values)\b/i;
/** Comments, and whatever is quoted, in which a semicolon ends nothing. */
const COMMENT_OR_QUOTED = /--.*|\/\*[^]*?(?:\*\/|$)|'[^']*'?|"[^"]*"?|`[^`]*`?|\[[^\]]*\]?/g;
const LINKED = ['block', 'operation'] as const;
const READ_ONLY = 'the trace is read-only: give one query that starts with SELECT, WITH or VALUES';

export function describeViews(driver: Driver): ViewSchema[] {
  return driver
    .all<{ name: string }>(`SELECT name FROM sqlite_schema WHERE type = 'view' ORDER BY name`)
    .map(({ name }) => ({
      name,
      columns: driver.all<{ name: string }>('SELECT name FROM pragma_table_info(?)', name).map((column) => column.name),
    }));
}

function explain(driver: Driver, query: string, error: unknown): unknown {
  const message =
    error instanceof Error ? error.message.replace(/^(?:SQLITE_\w+: )?sqlite3 result code \d+: /, '') : '';
  if (/readonly/.test(message)) return new Error(READ_ONLY);
  if (!/^no such (?:table|column)/.test(message)) return error;
  const views = describeViews(driver);
  const words = new Set(query.toLowerCase().split(/\W+/));
  const used = message.startsWith('no such column') ? views.filter(({ name }) => words.has(name)) : [];
  const hint =
    used.length > 0
      ? used.map(({ name, columns }) => `${name} has ${columns.join(', ')}`).join('; ')
      : `the views are ${views.map(({ name }) => name).join(', ')}`;
  return new Error(`${message} (${hint})`);
}

function toCell(value: Cell | Uint8Array): Cell {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (value instanceof Uint8Array) return Array.from(value, (byte) => byte.toString(16).padStart(2, '0')).join('');
  return value;
}

/** SQLite itself would run the first statement and pass over the rest. */
function hasSecondStatement(query: string): boolean {
  const code = query.replace(COMMENT_OR_QUOTED, (part) => (/^[-/]/.test(part) ? ' ' : '?'));
  return code.includes(';') && /[^\s;]/.test(code.slice(code.indexOf(';')));
}

/** SQLite tells where a stored id comes from. A view's computed one is known by its name, or by the name it had. */
function linkOf(column: string, origin: string | null, query: string): SqlResult['links'][number] {
  const renamings = [...query.matchAll(/\b(\w+)(?=["`\]]?\s+(?:as\s+)?(?:["'`[]([^"'`\]]+)|(?!as\b)(\w+)))/gi)];
  const formerNames = renamings.filter((match) => (match[2] ?? match[3]) === column).map(([name]) => name);
  const names = (origin === null ? [column, ...formerNames] : [column]).map((name) => name.toLowerCase());
  return LINKED.find((type) => origin === `_${type}.id` || names.some((name) => name.endsWith(`${type}_id`))) ?? null;
}

export function runUserQuery(driver: Driver, query: string): Omit<ResultTable, 'rows'> & { rows: Iterable<Cell[]> } {
  if (!QUERY_KEYWORD.test(query.replace(LEADING_COMMENTS, ''))) throw new Error(READ_ONLY);
  if (hasSecondStatement(query)) throw new Error('give one query at a time');
  let table: ResultTable;
  try {
    table = driver.table(query);
  } catch (error) {
    throw explain(driver, query, error);
  }
  function* rows() {
    try {
      for (const row of table.rows) yield row.map(toCell);
    } catch (error) {
      throw explain(driver, query, error);
    }
  }
  return { ...table, rows: rows() };
}

/** Numbers that JSON cannot carry exactly become text. */
export function sql(driver: Driver, request: { query: string; maxRows: number }): SqlResult {
  const { columns, origins, rows } = runUserQuery(driver, request.query);
  const links = columns.map((column, index) => linkOf(column, origins[index] ?? null, request.query));
  const result: SqlResult = { columns, links, rows: [], truncated: false };
  for (const row of rows) {
    if (result.rows.length >= request.maxRows) return { ...result, truncated: true };
    result.rows.push(
      row.map((cell) => (typeof cell === 'bigint' || cell === Infinity || cell === -Infinity ? String(cell) : cell)),
    );
  }
  return result;
}
