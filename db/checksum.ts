// SQLite has no checksums, so a flipped bit could turn an error into a warning or change a peak.
import { createHash } from 'node:crypto';
import { columnsOf, type Connection, damagedError, ownTables } from './database.ts';

/** These grow with the length of a run. The rest hold its findings, ledger, totals and stacks, and are quick to read. */
const UNVERIFIED = new Set([
  '_block',
  '_late_touches',
  '_segment',
  '_operation',
  '_wait',
  '_range',
  '_activity',
  '_tile',
  '_log',
  '_journal',
]);

const verifiedTables = () => ownTables().filter((table) => !UNVERIFIED.has(table));

function checksumOf(db: Connection): string {
  const hash = createHash('sha256');
  for (const table of verifiedTables()) {
    // `quote` would end a text at a NUL.
    const cells = columnsOf(db, table)
      .filter((column) => column !== 'checksum')
      .map((column) => `iif(typeof(${column}) = 'text', hex(${column}) || 't', quote(${column}))`);
    const rows = db.prepare<[], string>(`SELECT concat_ws(',', ${cells.join()}) FROM main.${table} ORDER BY rowid`);
    hash.update(`${table}\n`);
    for (const row of rows.pluck().iterate()) hash.update(`${row}\n`);
  }
  return hash.digest('hex');
}

/** The last write to a finished database. */
export function sealDatabase(db: Connection): void {
  db.prepare('UPDATE main._trace SET checksum = ?').run(checksumOf(db));
}

/** Takes a database of the current version. One that is still growing, or came from version 1, has no checksum. */
export function verifyDatabase(db: Connection, name: string): void {
  db.transaction(() => {
    for (const table of verifiedTables()) {
      // A damaged key or index hides a row from a search, though not from the scan that the checksum makes.
      const isSound = db.pragma(`integrity_check(${table})`, { simple: true }) === 'ok';
      if (!isSound) throw damagedError(name, `${table} is malformed`);
    }
    const stored = db.prepare('SELECT checksum FROM _trace').pluck().get();
    if (stored !== null && stored !== checksumOf(db)) {
      throw damagedError(name, 'its findings and totals do not match their checksum');
    }
  })();
}
