import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { readDatabase } from '../../db/database.ts';

/** All that a database file holds, as text: its bytes, free pages included, and its kept logs unpacked. */
export function storedBytes(database: string): string {
  const pieces = readDatabase(database, database, (db) =>
    db.prepare<[], Buffer>('SELECT gzipped FROM _log').pluck().all(),
  );
  return Buffer.concat([readFileSync(database), ...pieces.map((piece) => gunzipSync(piece))]).toString('latin1');
}

/** A report's page and its packed parts. */
export function reportParts(file: string): { page: string; database: Buffer; insights: string; comparison: string } {
  const html = readFileSync(file, 'utf8');
  const part = (id: string) => gunzipSync(Buffer.from(new RegExp(`id="${id}">([^<]*)<`).exec(html)![1]!, 'base64'));
  const page = html.replace(/(application\/gzip[^>]*>)[^<]*/g, '$1');
  return {
    page,
    database: part('database'),
    insights: part('insights').toString(),
    comparison: part('comparison').toString(),
  };
}
