// Tables as tools write them, alone or into a job's log, and as spreadsheets save them again.
import { pipeline } from 'node:stream/promises';
import { CsvError, type Info, parse } from 'csv-parse';
import { formatBytes } from '../../../analysis/units.ts';
import type { Input } from '../../format.ts';
import { InputError, NothingRecorded } from '../../input-error.ts';
import { LIMITS } from '../../limits.ts';
import { columnName } from './csv-row.ts';
import { type Layout, type RowReader, type Table, Tables } from './csv-tables.ts';
import { LINE_END, lineBatches } from './lines.ts';
import { UNLABELLED, type Writer, Writers } from './writers.ts';

const DELIMITERS = [',', ';', '\t', '|'];
/** A table further down is found only by its format's marker. */
const HEADER_LINES = 20;
const MAX_HEADER_LENGTH = 16 * 1024;

interface Header {
  delimiter: string;
  /** Launchers' labels or other output may lie among the rows. */
  inLog: boolean;
}

/** The header may lie beneath a title, blank rows or other output. */
function findHeader(lines: string[], { columns, rowPattern, headless }: Layout, atStart = true): Header | undefined {
  const required = columns.map(columnName);
  for (const [index, line] of lines.entries()) {
    if (line.length > MAX_HEADER_LENGTH) continue;
    const [text, writer] = new Writers().split(line);
    if (headless?.row.test(text)) return { delimiter: ',', inLog: true };
    if (!columnName(line).includes(required[0]!)) continue;
    const inLog = writer !== UNLABELLED || (rowPattern !== undefined && (index > 0 || !atStart));
    for (const delimiter of DELIMITERS) {
      const names = text.split(delimiter).map(columnName);
      if (required.every((name) => names.includes(name))) return { delimiter, inLog };
    }
  }
}

export function hasColumns({ head }: Input, layout: Layout): boolean {
  return findHeader(new TextDecoder().decode(head).split(LINE_END, HEADER_LINES), layout) !== undefined;
}

async function firstHeader(input: Input, layout: Layout): Promise<Header | undefined> {
  let atStart = true;
  for await (const { lines } of lineBatches(input)) {
    const header = findHeader(lines, layout, atStart);
    if (header) return header;
    atStart &&= lines.length === 0;
  }
}

/** Puts a cell with the index of its writer in place of each line's label. */
async function* numberedByWriter(
  input: Input,
  { rowPattern }: Layout,
  delimiter: string,
  order: Writer[],
): AsyncGenerator<Buffer> {
  const writers = new Writers();
  const indexes = new Map<Writer, number>();
  const numbered = (line: string) => {
    const [text, writer] = writers.split(line);
    if (!indexes.has(writer)) indexes.set(writer, order.push(writer) - 1);
    // A quote in other output would open a value that swallows the rows beneath.
    const bare = text.replaceAll('"', '');
    const isOther = bare !== text && rowPattern?.test(bare.replaceAll(delimiter, ',')) === false;
    return indexes.get(writer) + delimiter + (isOther ? bare : text);
  };
  for await (const { lines, ended } of lineBatches(input)) {
    yield Buffer.from(lines.map((line) => (line && numbered(line)) + (ended ? '\n' : '')).join(''));
  }
}

/** Reads a file's tables: one for each header and each writer. A table without a complete row is left out. */
export async function readTables<Reader extends RowReader>(
  input: Input,
  layout: Layout,
  create: (writer: Writer) => Reader,
): Promise<Table<Reader>[]> {
  const header = await firstHeader(input, layout);
  if (!header) throw new NothingRecorded(input.path, `the columns ${layout.columns.join(', ')} are missing`, 0);
  const { delimiter, inLog } = header;
  const tables = new Tables(input.path, layout, create);
  const writers: Writer[] = [];
  let [line, offset] = [0, 0];
  let lastByte = '';
  async function* chunks() {
    for await (const chunk of inLog ? numberedByWriter(input, layout, delimiter, writers) : input.chunks()) {
      if (chunk.length > 0) lastByte = chunk.toString('latin1', chunk.length - 1);
      yield chunk;
    }
  }
  const onRecord = (cells: string[], { lines, bytes }: Info) => {
    const writer = inLog ? writers[Number(cells.shift())]! : UNLABELLED;
    if (cells.length > LIMITS.columns) {
      throw new InputError(input.path, `line ${lines}: the row has more than ${LIMITS.columns} columns`);
    }
    if (cells.some((cell) => cell.trim() !== '')) {
      tables.add({ writer, cells, line: lines, offset: inLog ? undefined : offset });
    }
    [line, offset] = [lines, bytes];
    return null;
  };
  const parser = parse({
    bom: true,
    delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    max_record_size: LIMITS.textBytes,
    // Empty cells do not count towards that size, so all beyond the limit are taken as one.
    ignore_last_delimiters: LIMITS.columns + 2,
    relax_column_count: true,
    relax_quotes: true,
    skip_empty_lines: true,
    ltrim: true,
    on_record: onRecord,
  });
  try {
    await pipeline(chunks(), parser.resume());
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const unclosed = error.code === 'CSV_QUOTE_NOT_CLOSED';
    if (unclosed && error.lines === line + 1) return tables.finish({ cutInLine: line + 1 });
    const tooLong = error.code === 'CSV_MAX_RECORD_SIZE' && `a row is longer than ${formatBytes(LIMITS.textBytes)}`;
    const cause = unclosed ? 'the file ends inside a quoted value' : tooLong || error.code;
    throw new InputError(input.path, `the table is damaged after line ${line}: ${cause}`, inLog ? undefined : offset);
  }
  return tables.finish({ lastRowMayBeCut: !'\r\n"'.includes(lastByte) });
}
