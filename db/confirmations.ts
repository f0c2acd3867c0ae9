// What `memlane confirm` reads from a database, and what it leaves there.
import { createHash } from 'node:crypto';
import Database from 'better-sqlite3';
import type { Confirmation } from '../analysis/confirmation.ts';
import type { FindingSide } from '../analysis/records.ts';
import { sealDatabase } from './checksum.ts';
import { blameFile, type Connection } from './database.ts';

/** A finding within one process, with that process's own ids and times. */
export interface StoredConflict {
  id: number;
  address: bigint;
  size: number;
  earlier: FindingSide;
  later: FindingSide;
}

export function storedConflicts(db: Connection): StoredConflict[] {
  return db
    .prepare<[], { id: number; address: string; size: number; earlier: string; later: string }>(
      `SELECT id, address, size, earlier, later FROM _finding
       WHERE address IS NOT NULL AND size > 0 AND earlier ->> 'process' IS NULL`,
    )
    .all()
    .map((row) => ({
      ...row,
      address: BigInt(row.address),
      earlier: JSON.parse(row.earlier),
      later: JSON.parse(row.later),
    }));
}

export function findingsDigest(db: Connection): string {
  const rows = db.prepare(`SELECT id, kind, address, earlier ->> 'time', later ->> 'time' FROM _finding ORDER BY id`);
  return createHash('sha256').update(JSON.stringify(rows.raw().all())).digest('hex');
}

/** Takes a verified database of the current version. Only `confirmed` replaces an outcome that was reached. */
export function storeConfirmations(path: string, confirmations: (Confirmation & { finding: number })[]): void {
  const db = new Database(path, { fileMustExist: true });
  try {
    db.pragma('trusted_schema = OFF');
    const store = db.prepare(
      `INSERT INTO _confirmation SELECT id, :outcome, :detail FROM _finding WHERE id = :finding
       ON CONFLICT DO UPDATE SET outcome = :outcome, detail = :detail
       WHERE outcome = 'not-reached' OR :outcome = 'confirmed'`,
    );
    db.transaction(() => {
      for (const { finding, outcome, detail } of confirmations) store.run({ finding, outcome, detail });
      sealDatabase(db);
    })();
  } catch (error) {
    throw blameFile(path, error);
  } finally {
    db.close();
  }
}
