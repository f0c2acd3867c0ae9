import { ranksOf } from '../analysis/job/ranks.ts';
import { blameFile, columnsOf, type Connection } from './database.ts';
import { ID_SPAN } from './ids.ts';
import { processCount } from './ingest.ts';

/**
 * Copies in the processes of another database, or `only` some, in order, which keep their distances. It is checked and
 * of this version; errors call it `name`. Call `arrangeProcesses` once all are in.
 */
export function appendDatabase(db: Connection, path: string, name = path, only?: readonly number[]): void {
  const shift = processCount(db) - (only?.[0] ?? 0);
  const tables = db
    .prepare<[], string>(`SELECT name FROM main.sqlite_schema WHERE type = 'table' AND name <> '_trace'`)
    .pluck()
    .all();
  try {
    db.prepare('ATTACH ? AS part').run(path);
    db.exec('BEGIN');
    for (const table of tables) {
      const [id, ...rest] = columnsOf(db, table);
      const span = table === '_process' ? 1 : ID_SPAN;
      const copy = `INSERT INTO main.${table} SELECT ${id} + ${shift * span}, ${rest.join()} FROM part.${table}`;
      if (!only) db.exec(copy);
      for (const [first, last] of ranksOf(only ?? [])) {
        db.exec(`${copy} WHERE ${id} >= ${first * span} AND ${id} < ${(last + 1) * span}`);
      }
    }
    db.exec(`
      UPDATE main._trace SET omitted = (
        SELECT json_group_array(DISTINCT value)
        FROM (SELECT omitted FROM main._trace UNION ALL SELECT omitted FROM part._trace), json_each(omitted)
      )`);
    db.exec('COMMIT; DETACH part');
  } catch (error) {
    throw blameFile(name, error);
  }
}
