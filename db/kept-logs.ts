// A process's agent log and its symbols, kept in gzipped pieces so that it can be analysed again.
import { promisify } from 'node:util';
import { gunzipSync, gzip } from 'node:zlib';
import type { Connection } from './database.ts';
import { globalId, ID_SPAN, idRange } from './ids.ts';

export type LogPart = 'log' | 'symbols';

export const PIECE_BYTES = 1 << 20;
/** In one output chunk, so that Node's thread pool packs a piece without waiting for this thread. */
const PACKING = { level: 1, chunkSize: PIECE_BYTES };

export interface ProcessOrigin {
  id: number;
  file: string;
  /** The version of the rules that analysed it. */
  rules: number;
  /** As stored; 0 for a process whose log is not kept. */
  logBytes: number;
}

export function processOrigins(db: Connection): ProcessOrigin[] {
  return db
    .prepare<[], ProcessOrigin>(
      `SELECT p.id, p.file, coalesce(r.version, 0) AS rules, (
         SELECT total(length(gzipped)) FROM _log WHERE id > p.id * ${ID_SPAN} AND id < (p.id + 1) * ${ID_SPAN} AND part = 'log'
       ) AS logBytes
       FROM _process p LEFT JOIN _rules r ON r.id = p.id * ${ID_SPAN} ORDER BY p.id`,
    )
    .all();
}

function appendPiece(db: Connection, process: number, part: LogPart, gzipped: Buffer): void {
  db.prepare('INSERT INTO _log SELECT coalesce(max(id), ?) + 1, ?, ? FROM _log WHERE id BETWEEN ? AND ?').run(
    globalId(process, 0),
    part,
    gzipped,
    ...idRange(process),
  );
}

export async function keepPart(
  db: Connection,
  process: number,
  part: LogPart,
  content: AsyncIterable<Buffer>,
): Promise<void> {
  const keep = async (piece: Buffer) => appendPiece(db, process, part, await promisify(gzip)(piece, PACKING));
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of content) {
    rest = Buffer.concat([rest, chunk]);
    for (; rest.length >= PIECE_BYTES; rest = rest.subarray(PIECE_BYTES)) await keep(rest.subarray(0, PIECE_BYTES));
  }
  if (rest.length > 0) await keep(rest);
}

/** End to end, the pieces make one gzip file. */
export function* gzippedPieces(db: Connection, process: number, part: LogPart): Generator<Buffer> {
  const next = db.prepare<unknown[], { id: number; gzipped: Buffer }>(
    'SELECT id, CAST(gzipped AS BLOB) AS gzipped FROM _log WHERE id > ? AND id <= ? AND part = ? ORDER BY id LIMIT 1',
  );
  const [first, last] = idRange(process);
  for (let row = next.get(first, last, part); row; row = next.get(row.id, last, part)) yield row.gzipped;
}

/** Throws if the piece fails its checksum, or is larger than any that Memlane writes. */
export const unpackPiece = (gzipped: Buffer): Buffer => gunzipSync(gzipped, { maxOutputLength: PIECE_BYTES });

export function copyKeptLog(from: Connection, process: number, to: Connection, asProcess: number): void {
  for (const part of ['log', 'symbols'] as const) {
    for (const piece of gzippedPieces(from, process, part)) appendPiece(to, asProcess, part, piece);
  }
}
