// A copy of a large trace that keeps its coarse zoom levels and only some of its blocks and operations.
import { createDatabase, openDatabase, type Connection } from './database.ts';
import { referenced } from './ids.ts';
import { createNodeDriver } from './node-driver.ts';
import { findings } from './queries/findings.ts';
import { MAX_OOMS } from './queries/overview.ts';
import { storedTrace } from './queries/stored-trace.ts';
import { chooseTiles, type Kept } from './thin/choose-tiles.ts';
import { blockSpans, segmentSpans, writeKeptSpans } from './thin/kept-spans.ts';

export interface ThinOptions {
  /** Kept whole, as are those that findings name. */
  blocks: Iterable<number>;
  operations: Iterable<number>;
  /** For the zoom levels and for the rare, long blocks that fit in them whole. The coarsest level is always kept. */
  tileBytes: number;
  /** Sentences for `Overview.omitted`. */
  omitted: string[];
}

const MAX_RANGES = 20_000;
const WHOLE_TABLES = `_process _note _settings _device _stream _pool _frame _stack _source _lane _finding _track
  _range_thread _unseen _unseen_site _evidence _set_aside`.split(/\s+/);

function copyRows(db: Connection, kept: Kept): void {
  const copy = (table: string, ids: Iterable<number>) =>
    db
      .prepare(`INSERT INTO main.${table} SELECT * FROM whole.${table} WHERE id IN (SELECT value FROM json_each(?))`)
      .run(JSON.stringify([...ids]));
  const references = (table: string, column: string) =>
    db
      .prepare<[], [number, number]>(`SELECT id, ${column} FROM main.${table}`)
      .raw()
      .all()
      .map(([id, local]) => referenced(id, local));

  for (const table of WHOLE_TABLES) db.exec(`INSERT INTO main.${table} SELECT * FROM whole.${table}`);
  for (const table of ['_block', '_late_touches']) copy(table, kept.blocks);
  for (const table of ['_operation', '_wait']) copy(table, kept.operations);
  copy('_segment', kept.segments);
  copy('_block_class', new Set([...kept.classes, ...references('_block', 'class')]));
  copy('_call', new Set([...kept.calls, ...references('_operation', 'call')]));
  const copyTiles = db.prepare('INSERT INTO main._tile SELECT * FROM whole._tile WHERE track = ? AND level >= ?');
  for (const [track, level] of kept.finestLevels) copyTiles.run(track, level);
  db.exec(`
    INSERT INTO main._range SELECT * FROM whole._range ORDER BY end_time - start_time DESC LIMIT ${MAX_RANGES};
    INSERT INTO main._oom SELECT * FROM whole._oom ORDER BY pool IS NOT NULL DESC, id DESC LIMIT ${MAX_OOMS}`);
}

/** `sourcePath` is a database of the current version. `targetPath` must not exist. */
export function thinCopy(sourcePath: string, targetPath: string, options: ThinOptions): void {
  const source = openDatabase(sourcePath);
  const db = createDatabase(targetPath);
  try {
    const trace = storedTrace(createNodeDriver(source));
    const kept = chooseTiles(trace, options.tileBytes);
    const named = findings(trace);
    const blocks = new Set([
      ...options.blocks,
      ...named.flatMap(({ earlier, later }) => [earlier, later].flatMap(({ block }) => block?.id ?? [])),
    ]);
    const spans = [...blockSpans(trace, [...blocks]), ...segmentSpans(trace)].filter(
      ({ id, content }) => !kept[content].has(id),
    );
    for (const { id, content } of spans) kept[content].add(id);
    for (const id of [...options.operations, ...named.flatMap(({ waits }) => waits.map((wait) => wait.id))])
      kept.operations.add(id);

    db.prepare('ATTACH ? AS whole').run(sourcePath);
    db.exec('BEGIN');
    copyRows(db, kept);
    writeKeptSpans(db, spans);

    const omitted = [...options.omitted];
    if (kept.thinnedBlocks) omitted.push('While a filter is on, the timeline shows only the blocks that were kept.');
    const ranges = db.prepare<[], number>('SELECT count(*) FROM whole._range').pluck().get()!;
    if (ranges > MAX_RANGES) omitted.push(`Only the ${MAX_RANGES} longest of ${ranges} annotations were kept.`);
    db.prepare('UPDATE main._trace SET title = (SELECT title FROM whole._trace), omitted = ?').run(
      JSON.stringify(omitted),
    );
    db.exec('COMMIT');
  } finally {
    db.close();
    source.close();
  }
}
