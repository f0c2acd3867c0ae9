// Creating, checking and upgrading database files.
import { statSync } from 'node:fs';
import Database from 'better-sqlite3';
import { maskSecrets } from '../analysis/secrets.ts';
import { APPLICATION_ID, MIGRATIONS, SCHEMA_VERSION } from './schema.ts';

export type Connection = Database.Database;

const SQLITE_MAGIC = 'SQLite format 3\0';
const APPLICATION_ID_OFFSET = 68;

export function hasMemlaneHeader(head: Buffer): boolean {
  return (
    head.length >= APPLICATION_ID_OFFSET + 4 &&
    head.toString('latin1', 0, SQLITE_MAGIC.length) === SQLITE_MAGIC &&
    head.readUInt32BE(APPLICATION_ID_OFFSET) === APPLICATION_ID
  );
}

export const schemaVersion = (db: Connection): number => db.pragma('user_version', { simple: true }) as number;

export function columnsOf(db: Connection, table: string): string[] {
  return (db.pragma(`main.table_info(${table})`) as { name: string }[]).map(({ name }) => name);
}

function migrate(db: Connection, version = SCHEMA_VERSION): void {
  db.transaction(() => {
    for (const step of MIGRATIONS.slice(schemaVersion(db), version)) db.exec(step);
    db.pragma(`user_version = ${version}`);
  })();
}

/** An empty trace. It has no journal, so the file is only good once the writer has finished. */
export function createDatabase(path: string): Connection {
  const db = new Database(path);
  db.pragma('page_size = 8192');
  // better-sqlite3's defensive mode would keep the journal on.
  db.unsafeMode(true);
  db.pragma('journal_mode = OFF');
  db.unsafeMode(false);
  db.pragma('synchronous = OFF');
  db.pragma(`application_id = ${APPLICATION_ID}`);
  migrate(db);
  return db;
}

export function damagedError(name: string, cause: string): Error {
  return new Error(`${name}: this Memlane database is damaged or cut short (${cause})`);
}

/** Names the file in an error that SQLite raised about its content. */
export function blameFile(name: string, error: unknown): unknown {
  const corrupt = error instanceof Database.SqliteError && /^SQLITE_(CORRUPT|NOTADB)/.test(error.code);
  return corrupt ? damagedError(name, error.message) : error;
}

const definitions = (db: Connection) =>
  new Map(db.prepare<[], [string, string]>('SELECT name, sql FROM sqlite_schema').raw().all());

const expectedDefinitions: Map<string, string>[] = [];

function definitionsOfVersion(version: number): Map<string, string> {
  if (!expectedDefinitions[version]) {
    const reference = new Database(':memory:');
    migrate(reference, version);
    expectedDefinitions[version] = definitions(reference);
    reference.close();
  }
  return expectedDefinitions[version];
}

/** The tables of the current version, without any that a user added. */
export function ownTables(): string[] {
  const expected = definitionsOfVersion(SCHEMA_VERSION);
  return [...expected].flatMap(([name, sql]) => (sql?.startsWith('CREATE TABLE') ? name : [])).sort();
}

/** A view is a program, so only the definitions that Memlane itself writes are ever run. */
function checkDefinitions(db: Connection, version: number, name: string): void {
  const expected = definitionsOfVersion(version);
  const actual = definitions(db);
  for (const [object, sql] of expected) {
    if (actual.get(object) !== sql) throw damagedError(name, `${object} is missing or altered`);
  }
  // An upgrade or a stored outcome would fire it.
  const triggered = db.prepare<[], string>(`SELECT lower(tbl_name) FROM sqlite_schema WHERE type = 'trigger'`);
  for (const object of triggered.pluck().all()) {
    if (expected.has(object)) throw damagedError(name, `${object} has a trigger`);
  }
}

/** Opens a database of this or an earlier version, read-only. Errors call it `name`. */
export function openDatabase(path: string, name = path): Connection {
  const db = new Database(path, { readonly: true, fileMustExist: true });
  try {
    db.pragma('trusted_schema = OFF');
    db.pragma('cell_size_check = ON');
    db.pragma('query_only = ON');
    if (db.pragma('application_id', { simple: true }) !== APPLICATION_ID) {
      throw new Error(`${name}: this is an SQLite database, but not one of Memlane's`);
    }
    const version = schemaVersion(db);
    if (version > SCHEMA_VERSION) {
      throw new Error(
        `${name}: written by a newer Memlane (format ${version}; this one reads up to ${SCHEMA_VERSION}), so upgrade Memlane to open it`,
      );
    }
    if (version < 1) throw damagedError(name, 'it has no format version');
    // SQLite notices missing pages, but reads the rest of a partial one as zeros.
    if (statSync(path).size % (db.pragma('page_size', { simple: true }) as number) !== 0)
      throw damagedError(name, 'it ends within a page');
    checkDefinitions(db, version, name);
    return db;
  } catch (error) {
    db.close();
    throw blameFile(name, error);
  }
}

export function readDatabase<T>(path: string, name: string, read: (db: Connection) => T): T {
  const db = openDatabase(path, name);
  try {
    return read(db);
  } catch (error) {
    throw blameFile(name, error);
  } finally {
    db.close();
  }
}

/** Version 1 stored command lines as they were, and a recording's title is its command. */
function maskCommands(db: Connection): void {
  db.function('mask', (text: unknown) => (typeof text === 'string' ? maskSecrets(text) : text));
  db.exec('UPDATE _trace SET title = mask(title); UPDATE _process SET command = mask(command)');
}

/** Drops what a user added under a name that a later version takes for itself. */
function freeNewNames(db: Connection): void {
  const [old, current] = [definitionsOfVersion(schemaVersion(db)), definitionsOfVersion(SCHEMA_VERSION)];
  const objects = db.prepare<[], [string, string]>('SELECT lower(type), lower(name) FROM sqlite_schema').raw().all();
  db.pragma('foreign_keys = OFF');
  for (const [type, object] of objects) {
    if (current.has(object) && !old.has(object)) db.exec(`DROP ${type} IF EXISTS ${object}`);
  }
}

/** Upgrades a file in place, one version at a time. It must have passed `openDatabase`. */
export function upgradeDatabase(path: string, name: string): void {
  const db = new Database(path, { fileMustExist: true });
  try {
    db.pragma('trusted_schema = OFF');
    if (schemaVersion(db) === 1) maskCommands(db);
    freeNewNames(db);
    migrate(db);
  } catch (error) {
    throw blameFile(name, error);
  } finally {
    db.close();
  }
}

/** Whether SQLite failed for want of space or of a working disk. A worker's error keeps its code but not its class. */
export function isWriteFailure(error: unknown): error is Error {
  return error instanceof Error && 'code' in error && /^SQLITE_(FULL|IOERR)/.test(String(error.code));
}

/** Lets other connections read each commit while writing goes on. */
export function shareWithReaders(db: Connection): void {
  db.pragma('journal_mode = WAL');
}

/** Makes the database one self-contained file again. While another process has it open, it stays in WAL mode. */
export function stopSharing(db: Connection): void {
  db.pragma('wal_checkpoint(TRUNCATE)');
  db.pragma('busy_timeout = 0');
  try {
    db.pragma('journal_mode = DELETE');
  } catch (error) {
    if (!(error instanceof Database.SqliteError && error.code === 'SQLITE_BUSY')) throw error;
  }
}
