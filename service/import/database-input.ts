// Memlane databases among a command's inputs.
import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type { InputFile } from '../../collector/input-file.ts';
import { hasMemlaneHeader, openDatabase, schemaVersion, upgradeDatabase } from '../../db/database.ts';
import { SCHEMA_VERSION } from '../../db/schema.ts';

export const isDatabase = (file: InputFile): boolean => hasMemlaneHeader(file.head);

function versionOf(path: string, name: string): number {
  const db = openDatabase(path, name);
  const version = schemaVersion(db);
  db.close();
  return version;
}

/**
 * The path of a checked database of the current version: the file itself, or else a copy at `copyPath()`,
 * unpacked and upgraded. The user's file is never changed.
 */
export async function usableDatabase(file: InputFile, copyPath: () => string, signal?: AbortSignal): Promise<string> {
  if (!file.gzipped && versionOf(file.path, file.path) === SCHEMA_VERSION) return file.path;
  const copy = copyPath();
  await pipeline(file.input({ signal }).chunks(), createWriteStream(copy));
  if (versionOf(copy, file.path) < SCHEMA_VERSION) upgradeDatabase(copy);
  return copy;
}
