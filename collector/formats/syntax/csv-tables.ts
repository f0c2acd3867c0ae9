// Sorts a file's records into tables, and tells rows from headers, other output and what a crash cut off.
import type { NoteEvent } from '../../../analysis/events.ts';
import { plural } from '../../../analysis/units.ts';
import { InputError } from '../../input-error.ts';
import { LIMITS } from '../../limits.ts';
import { columnName, Row } from './csv-row.ts';
import type { Writer } from './writers.ts';

/** The first cell of a row that a person added: a spreadsheet's sum, or the fence around pasted text. */
const ADDED_ROW = /^(?:(?:grand )?totals?|sum|```\w*)$/i;

export interface Layout {
  /** Those that the reader needs. */
  columns: readonly string[];
  /** For a tool that writes into the program's output: every row matches it. */
  rowPattern?: RegExp;
  /** For a log that may have lost its header: the tool's own order of columns, and a row in that order. */
  headless?: { columns: string[]; row: RegExp };
  /** Whether a row that ends the file in `column`, without a line end, has surely lost nothing that matters. */
  isWhole?(row: Row, column: string): boolean;
}

export interface RowReader {
  add(row: Row): void;
}

export interface Table<Reader> {
  writer: Writer;
  reader: Reader;
  notes: NoteEvent[];
}

interface CsvRecord {
  writer: Writer;
  cells: string[];
  line: number;
  offset: number | undefined;
}

interface OpenTable<Reader> {
  row: Row;
  names: string[];
  width: number;
  table?: Table<Reader>;
  notes: NoteEvent[];
}

export class Tables<Reader extends RowReader> {
  private readonly path: string;
  private readonly layout: Layout;
  private readonly required: string[];
  private readonly create: (writer: Writer) => Reader;
  private readonly all: Table<Reader>[] = [];
  private readonly open = new Map<Writer, OpenTable<Reader>>();
  /** Each record waits for the next, since the last one may be cut. */
  private waiting: CsvRecord | undefined;
  private otherLines = 0;
  private firstOtherLine = 0;

  constructor(path: string, layout: Layout, create: (writer: Writer) => Reader) {
    this.path = path;
    this.layout = layout;
    this.required = layout.columns.map(columnName);
    this.create = create;
  }

  add(record: CsvRecord): void {
    if (this.waiting) this.take(this.waiting);
    const { headless } = this.layout;
    if (!this.open.has(record.writer) && headless?.row.test(record.cells.join())) {
      this.begin({ ...record, cells: headless.columns }, undefined);
    }
    this.waiting = record;
  }

  finish({ lastRowMayBeCut = false, cutInLine = 0 }): Table<Reader>[] {
    const last = this.waiting;
    const isCut = last !== undefined && cutInLine === 0 && this.isCut(last, lastRowMayBeCut);
    if (last && !isCut) this.take(last);
    const note = (kind: NoteEvent['kind'], text: string) => {
      for (const { notes } of this.all) notes.push({ type: 'note', kind, text });
    };
    if (isCut || cutInLine > 0) {
      note('cut-short', `The file ends inside the row at line ${cutInLine || last!.line}, which is left out.`);
    }
    if (this.otherLines > 0) {
      note(
        'notice',
        `Left out ${plural(this.otherLines, 'line')} of other output, first at line ${this.firstOtherLine}.`,
      );
    }
    return this.all;
  }

  private take(record: CsvRecord): void {
    const { writer, cells } = record;
    const open = this.open.get(writer);
    if (this.isHeader(cells)) return this.begin(record, open);
    if (!open) {
      // Above the first header lies a title. Later on, such a row's header was lost.
      if (this.open.size > 0 && this.layout.rowPattern?.test(cells.join()) !== false) this.leaveOut(record);
      return;
    }
    if (ADDED_ROW.test(cells[0]!)) return;
    if (this.isOtherOutput(record, open)) return this.leaveOut(record);
    const row = Object.assign(open.row, record);
    if (cells.slice(open.names.length).some(Boolean)) throw row.fault(`the row has more than ${open.width} columns`);
    if (cells.length < open.width) throw row.fault(`the row has ${cells.length} of ${open.width} columns`);
    if (!open.table) {
      if (this.all.length === LIMITS.processes) throw row.fault(`there are more than ${LIMITS.processes} tables`);
      this.all.push((open.table = { writer, reader: this.create(writer), notes: open.notes }));
    }
    open.table.reader.add(row);
  }

  private isHeader(cells: string[]): boolean {
    // Nearly every row has a cell that begins with a digit, which spares it the search.
    if (cells.length < this.required.length || cells.some((cell) => /^\d/.test(cell))) return false;
    const names = cells.map(columnName);
    return this.required.every((name) => names.includes(name));
  }

  private begin({ writer, cells, line }: CsvRecord, previous: OpenTable<Reader> | undefined): void {
    const names = cells.map(columnName);
    const width = names.findLastIndex((name) => name !== '') + 1;
    const text = previous?.table
      ? `Another header is at line ${line}, so the rows beneath it are shown as another process.`
      : `Another header is at line ${line}. If several GPUs or processes wrote these rows, their memory is added up.`;
    const notes: NoteEvent[] = previous ? [{ type: 'note', kind: 'notice', text }] : [];
    this.open.set(writer, { row: new Row(this.path, names), names, width, notes });
  }

  private isOtherOutput({ cells }: CsvRecord, { width }: OpenTable<Reader>): boolean {
    const { rowPattern } = this.layout;
    if (rowPattern === undefined || rowPattern.test(cells.join())) return false;
    // A sentence may have as many commas as a row, but no address between them.
    return cells.length !== width || !cells.some((cell) => /^0x/i.test(cell));
  }

  private leaveOut({ line }: CsvRecord): void {
    if (this.otherLines++ === 0) this.firstOtherLine = line;
  }

  private isCut(record: CsvRecord, lacksLineEnd: boolean): boolean {
    const { cells } = record;
    const open = this.open.get(record.writer);
    if (!open || this.isHeader(cells) || ADDED_ROW.test(cells[0]!)) return false;
    if (cells.length < open.width) return lacksLineEnd || !this.isOtherOutput(record, open);
    const column = this.layout.columns[this.required.indexOf(open.names[cells.length - 1] ?? '')];
    if (!lacksLineEnd || column === undefined) return false;
    try {
      return !this.layout.isWhole?.(Object.assign(open.row, record), column);
    } catch (error) {
      if (error instanceof InputError) return true;
      throw error;
    }
  }
}
