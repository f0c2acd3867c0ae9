import { Analyser } from '../analysis/analyser.ts';
import type { OpenProcess } from '../analysis/events.ts';
import type { AnalysisResult } from '../analysis/records.ts';
import { RULES_VERSION } from '../analysis/rules-version.ts';
import type { Connection } from './database.ts';
import { globalId, ID_SPAN } from './ids.ts';
import { arrangeProcesses } from './write/arrange.ts';
import { ProcessWriter } from './write/process-writer.ts';
import { storeRangeRows } from './write/range-rows.ts';
import { summaryWriter } from './write/store-summaries.ts';
import { Tables } from './write/tables.ts';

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

interface Running {
  id: number;
  analyser: Analyser;
  writer: ProcessWriter;
  storeSummaries(endTime: number): void;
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

/** Adds processes to a database. `formats` gives the readable name for a format's id. */
export function ingest(db: Connection, formats: readonly { id: string; name: string }[] = []): Ingest {
  const tables = new Tables(db);
  const first = processCount(db);
  const running: Running[] = [];
  db.exec('BEGIN');

  function commit(growing: boolean, save: (process: Running) => AnalysisResult): void {
    for (const process of running) {
      process.writer.clearPreview();
      const { endTime } = save(process);
      tables.flush();
      storeRangeRows(db, process.id);
      process.storeSummaries(endTime);
    }
    arrangeProcesses(db);
    db.prepare('UPDATE _trace SET growing = ?, revision = revision + 1').run(Number(growing));
    db.exec('COMMIT');
  }

  return {
    processes: running,
    open(info) {
      const id = first + running.length;
      const formatName = formats.find((format) => format.id === info.format)?.name ?? info.format;
      const writer = new ProcessWriter(tables, id, { ...info, formatName });
      const analyser = new Analyser(info, writer);
      tables.get('_rules').add(globalId(id, 0), RULES_VERSION);
      running.push({ id, analyser, writer, storeSummaries: summaryWriter(db, id) });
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
