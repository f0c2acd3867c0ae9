// What a database keeps of the parts of its job that it does not hold.
import { formatRanks, hasRank, nameRanks, ranksOf, type Ranks } from '../analysis/job/ranks.ts';
import { sealDatabase } from './checksum.ts';
import { createDatabase, openDatabase, type Connection } from './database.ts';
import { ID_SPAN } from './ids.ts';
import { addNotice, noticesOf, setTitle, storedTitle } from './ingest.ts';
import { appendDatabase } from './merge.ts';
import { arrangeProcesses } from './write/arrange.ts';

/** Without `damage`, it is a log of the same run that was not among the inputs. */
export interface UnreadFile {
  file: string;
  rank: number | null;
  damage: string | null;
}

/** They are kept with the first process. */
export function addUnread(db: Connection, files: readonly UnreadFile[]): void {
  const insert = db.prepare(
    `INSERT INTO _unread SELECT coalesce(max(id), 0) + 1, ?, ?, ? FROM _unread WHERE id < ${ID_SPAN}`,
  );
  for (const { file, rank, damage } of files) insert.run(file, rank, damage);
}

const unreadFiles = (db: Connection) => db.prepare<[], UnreadFile>('SELECT file, rank, damage FROM _unread').all();

/** Gives a database that was made from `old` what that knew of the rest of the job. */
export function carryOverJob(old: Connection, db: Connection, chosen?: Ranks): void {
  db.exec('DELETE FROM _unread');
  addUnread(
    db,
    unreadFiles(old).filter(({ rank }) => !chosen || rank === null || hasRank(chosen, rank)),
  );
  const ranks = chosen ? JSON.stringify(chosen) : old.prepare('SELECT chosen_ranks FROM _trace').pluck().get();
  db.prepare('UPDATE _trace SET chosen_ranks = ?').run(ranks);
}

/** A finding or a question between two processes needs both. */
function withPartners(db: Connection, processes: number[]): number[] {
  const pairs = db
    .prepare<[], [number, number]>(
      `SELECT id / ${ID_SPAN}, id / ${ID_SPAN} + (earlier ->> 'process') FROM _finding WHERE earlier ->> 'process'
       UNION SELECT id / ${ID_SPAN}, (id - id % ${ID_SPAN} + stack) / ${ID_SPAN} FROM _unseen_site WHERE stack NOT BETWEEN 0 AND ${ID_SPAN}`,
    )
    .raw()
    .all();
  const kept = new Set(processes);
  for (const process of kept) {
    for (const pair of pairs) if (pair.includes(process)) pair.forEach((partner) => kept.add(partner));
  }
  return [...kept].sort((a, b) => a - b);
}

export function noSuchRanks(name: string, chosen: Ranks, present: number[]): Error {
  const has = present.length > 0 ? `it has ${formatRanks(ranksOf(present))}` : 'it names no ranks';
  return new Error(`${name}: there is no ${nameRanks(chosen).replace('ranks', 'rank among')}; ${has}`);
}

/** Writes a database with only some ranks of another, which errors call `name`. */
export function copyRanks(source: string, name: string, chosen: Ranks, output: string): void {
  const old = openDatabase(source, name);
  const db = createDatabase(output);
  try {
    const all = old.prepare<[], { id: number; rank: number | null }>('SELECT id, rank FROM _process').all();
    const wanted = all.filter(({ rank }) => hasRank(chosen, rank)).map(({ id }) => id);
    if (wanted.length === 0) {
      const damaged = unreadFiles(old).find(({ rank, damage }) => damage !== null && hasRank(chosen, rank));
      throw damaged
        ? new Error(`${damaged.file}: ${damaged.damage}`)
        : noSuchRanks(
            name,
            chosen,
            all.flatMap(({ rank }) => rank ?? []),
          );
    }
    const kept = withPartners(old, wanted);
    setTitle(db, storedTitle(old));
    appendDatabase(db, source, name, kept);
    if (kept[0] !== 0) for (const notice of noticesOf(old, 0)) addNotice(db, notice);
    carryOverJob(old, db, chosen);
    arrangeProcesses(db);
    sealDatabase(db);
  } finally {
    db.close();
    old.close();
  }
}
