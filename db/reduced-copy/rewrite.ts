import { createDatabase } from '../database.ts';
import { addNotice } from '../ingest.ts';
import type { Stripper } from './stripper.ts';

/**
 * Copies Memlane's tables into a new database, stripping text on the way in. So nothing else comes along:
 * no stripped text, no free page of the original, no table that someone added to it.
 */
export function rewrite(file: string, stripper: Stripper): { content: Buffer; omitted: string[] } {
  const db = createDatabase(':memory:');
  try {
    db.function('strip', (column: string, text: unknown) =>
      typeof text === 'string' ? stripper.column(column, text) : text,
    );
    const tables = db.prepare<[], string>(`SELECT name FROM sqlite_schema WHERE type = 'table'`).pluck().all();
    db.prepare('ATTACH ? AS original').run(file);
    db.exec('BEGIN; DELETE FROM main._trace');
    for (const table of tables) {
      if (table === '_source' && stripper.options.stripSource) continue;
      const columns = (db.pragma(`main.table_info(${table})`) as { name: string; type: string }[]).map(
        ({ name, type }) => (type === 'TEXT' && stripper.affects(name) ? `strip('${name}', ${name})` : name),
      );
      db.exec(`INSERT INTO main.${table} SELECT ${columns.join()} FROM original.${table}`);
    }
    if (stripper.options.stripPaths) addNotice(db, 'Folders, host names and commands were stripped from this report.');
    if (stripper.options.stripSource) addNotice(db, 'Source text was stripped from this report.');
    db.exec('COMMIT');
    const omitted = db.prepare<[], string>('SELECT omitted FROM main._trace').pluck().get()!;
    return { content: db.serialize(), omitted: JSON.parse(omitted) };
  } finally {
    db.close();
  }
}
