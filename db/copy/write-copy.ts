import { createDatabase, type Connection } from '../database.ts';
import { addNotice } from '../ingest.ts';
import type { Kept } from './choose-tiles.ts';
import { COPIED_TABLES } from './copied-tables.ts';
import { writeKeptSpans } from './kept-spans.ts';
import type { Reduction } from './reduction.ts';
import type { Stripper } from './stripper.ts';

function parametersOf({ blocks, segments, operations, classes, calls, finestLevels }: Kept): Record<string, string> {
  const sets = Object.entries({ blocks, segments, operations, classes, calls, finestLevels });
  return Object.fromEntries(sets.map(([name, set]) => [name, JSON.stringify([...set])]));
}

function copyRows(db: Connection, stripper: Stripper, kept: Kept | undefined): void {
  db.function('strip', (column: string, text: string) => stripper.column(column, text));
  const stripped = (name: string) =>
    stripper.affects(name) ? `iif(typeof(${name}) = 'text', strip('${name}', ${name}), ${name})` : name;
  const parameters = kept ? parametersOf(kept) : {};
  db.exec('DELETE FROM main._trace');
  for (const [table, { columns, reduced }] of Object.entries(COPIED_TABLES)) {
    if (table === '_source' && stripper.options.stripSource) continue;
    const rows = `SELECT ${columns.map(stripped).join()} FROM original.${table} ${(kept && reduced) ?? ''}`;
    db.prepare(`INSERT INTO main.${table} (${columns.join()}) ${rows}`).run(parameters);
  }
}

/**
 * The bytes of a new database, whose text was stripped on the way in. So nothing else comes along: no stripped text,
 * no free page of the original, no table that someone added to it.
 */
export function writeCopy(file: string, stripper: Stripper, reduction?: Reduction): Buffer {
  const db = createDatabase(':memory:');
  try {
    db.prepare('ATTACH ? AS original').run(file);
    db.exec('BEGIN');
    copyRows(db, stripper, reduction?.kept);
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
