import { Analyser } from '../analysis/analyser.ts';
import type { OpenProcess, ProcessInfo } from '../analysis/events.ts';
import type { AnalysisResult } from '../analysis/records.ts';
import { RULES_VERSION } from '../analysis/rules-version.ts';
import type { Connection } from './database.ts';
import { globalId, ID_SPAN } from './ids.ts';
import { arrangeProcesses } from './write/arrange.ts';
import { ProcessWriter } from './write/process-writer.ts';
import { storeRangeRows } from './write/range-rows.ts';
import { summaryWriter } from './write/store-summaries.ts';
import { Tables } from './write/tables.ts';

export interface IngestOptions {
  /**
   * Stores only what the overview, the findings and the ledger are read from: no tiles, no accesses, and no operations
   * but the waits. Such a database is for a command that removes it again.
   */
  findingsOnly?: boolean;
}

type FormatNames = readonly { id: string; name: string }[];

export interface Ingest {
  /** Starts a process, whose events are analysed and stored as they come. */
  open: OpenProcess;
  /** Those that have been opened. */
  processes: readonly { id: number; analyser: Analyser }[];
  /** Commits all that has come so far, as a trace that is still growing. */
  preview(): void;
  /** Ends every open process and commits. */
  finish(): void;
}

export interface AnalysedProcess {
  sink: ProcessWriter;
  /** Commits. */
  finish(result: AnalysisResult): void;
}

interface StoredProcess {
  id: number;
  writer: ProcessWriter;
  /** Writes the rows that are held back, and what follows from them. */
  complete(result: AnalysisResult): void;
}

export function processCount(db: Connection): number {
  return db.prepare<[], number>('SELECT coalesce(max(id) + 1, 0) FROM _process').pluck().get()!;
}

export function setTitle(db: Connection, title: string): void {
  db.prepare('UPDATE _trace SET title = ?').run(title);
}

export function storedTitle(db: Connection): string {
  return db.prepare<[], string>('SELECT title FROM _trace').pluck().get() ?? '';
}

/** Notices on an import have the highest ids, which keeps them apart from the notes that analysis gives. */
export const FIRST_NOTICE = ID_SPAN * 0.9;
const noticeIds = (process: number) => [globalId(process, FIRST_NOTICE), globalId(process, ID_SPAN - 1)] as const;

/** A remark on the whole import, which is kept with its first process. */
export function addNotice(db: Connection, text: string, process = 0): void {
  const ids = noticeIds(process);
  db.prepare(
    `INSERT INTO main._note SELECT coalesce(max(id) + 1, ?), 'notice', ? FROM main._note WHERE id BETWEEN ? AND ?`,
  ).run(ids[0], text, ...ids);
}

export function noticesOf(db: Connection, process: number): string[] {
  return db
    .prepare<number[], string>('SELECT text FROM _note WHERE id BETWEEN ? AND ? ORDER BY id')
    .pluck()
    .all(...noticeIds(process));
}

function startProcess(
  tables: Tables,
  id: number,
  info: ProcessInfo,
  formats: FormatNames,
  { findingsOnly = false }: IngestOptions,
): StoredProcess {
  const formatName = formats.find((format) => format.id === info.format)?.name ?? info.format;
  const storeSummaries = summaryWriter(tables.db, id);
  tables.get('_rules').add(globalId(id, 0), RULES_VERSION);
  return {
    id,
    writer: new ProcessWriter(tables, id, { ...info, formatName }, findingsOnly),
    complete({ endTime }) {
      tables.flush();
      storeRangeRows(tables.db, id);
      storeSummaries(endTime);
    },
  };
}

function commitTrace(db: Connection, growing: boolean): void {
  arrangeProcesses(db);
  db.prepare('UPDATE _trace SET growing = ?, revision = revision + 1').run(Number(growing));
  db.exec('COMMIT');
}

/** As `ingest`, for one process that is analysed elsewhere. */
export function ingestAnalysed(
  db: Connection,
  formats: FormatNames,
  info: ProcessInfo,
  options: IngestOptions,
): AnalysedProcess {
  db.exec('BEGIN');
  const { writer, complete } = startProcess(new Tables(db), processCount(db), info, formats, options);
  return {
    sink: writer,
    finish(result) {
      writer.save(result);
      complete(result);
      commitTrace(db, false);
    },
  };
}

/** Adds processes to a database. `formats` gives the readable name for a format's id. */
export function ingest(db: Connection, formats: FormatNames = [], options: IngestOptions = {}): Ingest {
  const tables = new Tables(db);
  const first = processCount(db);
  const running: (StoredProcess & { analyser: Analyser })[] = [];
  db.exec('BEGIN');

  function commit(growing: boolean, save: (process: (typeof running)[number]) => AnalysisResult): void {
    for (const process of running) {
      process.writer.clearPreview();
      process.complete(save(process));
    }
    commitTrace(db, growing);
  }

  return {
    processes: running,
    open(info) {
      const process = startProcess(tables, first + running.length, info, formats, options);
      const analyser = new Analyser(info, process.writer);
      running.push({ ...process, analyser });
      return (event) => analyser.push(event);
    },
    preview() {
      commit(true, ({ analyser, writer }) => {
        const preview = analyser.preview();
        writer.savePreview(preview);
        return preview;
      });
      db.exec('BEGIN');
    },
    finish() {
      commit(false, ({ analyser, writer }) => {
        const result = analyser.finish();
        writer.save(result);
        return result;
      });
    },
  };
}
