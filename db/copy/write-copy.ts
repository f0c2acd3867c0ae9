import { createDatabase, type Connection } from '../database.ts';
import { addNotice } from '../ingest.ts';
import type { Driver } from '../queries/driver.ts';
import type { Kept } from './choose-tiles.ts';
import { COPIED_TABLES } from './copied-tables.ts';
import { writeKeptSpans } from './kept-spans.ts';
import type { Reduction } from './reduction.ts';
import type { Stripper } from './stripper.ts';

function copyRows(original: Driver, db: Connection, stripper: Stripper, kept: Kept | undefined): void {
  db.exec('DELETE FROM _trace');
  for (const [table, { columns, reduced }] of Object.entries(COPIED_TABLES)) {
    if (table === '_source' && stripper.options.stripSource) continue;
    const insert = db.prepare(`INSERT INTO ${table} (${columns.join()}) VALUES (${columns.map(() => '?').join()})`);
    const strippers = columns.map((column) => stripper.column(table, column));
    const { rows } = original.table(`SELECT ${columns.join()} FROM ${table} ${(kept && reduced?.(kept)) ?? ''}`);
    for (const row of rows) insert.run(row.map((cell, index) => strippers[index]!(cell)));
  }
}

/**
 * The bytes of a new database, whose text was stripped on the way in. So nothing else comes along: no stripped text,
 * no free page of the original, no table that someone added to it.
 */
export function writeCopy(original: Driver, stripper: Stripper, reduction?: Reduction): Buffer {
  const db = createDatabase(':memory:');
  try {
    db.exec('BEGIN');
    copyRows(original, db, stripper, reduction?.kept);
    if (reduction) {
      writeKeptSpans(db, reduction.spans);
      db.prepare('UPDATE main._trace SET omitted = ?').run(JSON.stringify(reduction.omitted));
    }
    if (stripper.options.stripPaths) addNotice(db, 'Folders, host names and commands were stripped from this report.');
    if (stripper.options.stripSource) addNotice(db, 'Source text was stripped from this report.');
    db.exec('COMMIT');
    return db.serialize();
  } finally {
    db.close();
  }
}
