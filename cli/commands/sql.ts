import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { Option, type Command } from 'commander';
import { stringify } from 'csv-stringify/sync';
import { formatCount } from '../../analysis/units.ts';
import { inertText, jsonKeys } from '../../db/queries/result-text.ts';
import type { Cell } from '../../db/queries/user-sql.ts';
import { sql, type SqlRows } from '../../service/sql.ts';
import { rankOption, type RankOption } from '../rank-option.ts';
import { withRanks } from '../with-trace.ts';
import { formatTable, printable, toJson } from '../output.ts';

const MAX_TABLE_ROWS = 10_000;

function* asTable({ columns, rows }: SqlRows): Generator<string> {
  const shown: Cell[][] = [];
  let truncated = false;
  for (const row of rows) {
    if ((truncated = shown.length === MAX_TABLE_ROWS)) break;
    shown.push(row.map((cell) => cell ?? 'NULL'));
  }
  const isNumeric = (column: number) => shown.every((row) => typeof row[column] !== 'string' || row[column] === 'NULL');
  yield `${formatTable(shown, { head: columns, right: [...columns.keys()].filter(isNumeric) })}\n`;
  if (truncated) yield `These are the first ${formatCount(MAX_TABLE_ROWS)} rows; --csv and --json give them all.\n`;
}

const csvText = (text: string): string => inertText(text.replace(/[^\t\n]+/g, printable));

function* asCsv({ columns, rows }: SqlRows): Generator<string> {
  // Where the list separator is a semicolon, an unquoted one would start a new cell.
  const line = (row: Cell[]) => stringify([row], { cast: { string: csvText }, quoted_match: /[;\t]/ });
  yield line(columns);
  for (const row of rows) yield line(row);
}

/** An array of objects, one a line. */
function* asJson({ columns, rows }: SqlRows): Generator<string> {
  const keys = jsonKeys(columns);
  let opening = '[';
  for (const row of rows) {
    yield `${opening}\n  ${toJson(Object.fromEntries(keys.map((key, index) => [key, row[index]])))}`;
    opening = ',';
  }
  yield opening === '[' ? '[]\n' : '\n]\n';
}

async function print(text: Generator<string>): Promise<void> {
  try {
    await pipeline(Readable.from(text), process.stdout, { end: false });
  } catch (error) {
    // The reader, such as `head`, has had enough.
    if ((error as NodeJS.ErrnoException).code !== 'EPIPE') throw error;
  } finally {
    text.return(undefined);
  }
}

export function register(program: Command): void {
  program
    .command('sql')
    .description("run a read-only query over a trace's views")
    .argument('<trace>', 'a trace file, a folder of them, or a Memlane database')
    .argument('[query]', 'one SQLite SELECT; leave it out to list the views')
    .addOption(rankOption())
    .addOption(new Option('--csv', 'print CSV').conflicts('json'))
    .option('--json', 'print an array of objects')
    .action(
      (
        path: string,
        query: string | undefined,
        { csv, json, rank }: RankOption & { csv?: boolean; json?: boolean },
      ) => {
        const format = csv ? asCsv : json ? asJson : asTable;
        return sql(path, query, (result) => print(format(result)), withRanks(rank));
      },
    );
}
