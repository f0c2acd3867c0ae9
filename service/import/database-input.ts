// Memlane databases among a command's inputs.
import { createWriteStream, renameSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type { InputFile } from '../../collector/input-file.ts';
import { verifyDatabase } from '../../db/checksum.ts';
import { hasMemlaneHeader, readDatabase, schemaVersion, upgradeDatabase } from '../../db/database.ts';
import { processOrigins } from '../../db/kept-logs.ts';
import { SCHEMA_VERSION } from '../../db/schema.ts';
import { analyseAgain, isOutdated } from '../analyse/analyse-again.ts';
import type { WorkOptions } from '../progress.ts';

export const isDatabase = (file: InputFile): boolean => hasMemlaneHeader(file.head);

async function inCurrentFormat(file: InputFile, copyPath: () => string, signal?: AbortSignal): Promise<string> {
  const name = file.path;
  if (!file.packed && readDatabase(name, name, schemaVersion) === SCHEMA_VERSION) return name;
  const copy = copyPath();
  await pipeline(file.input({ signal }).chunks(), createWriteStream(copy));
  if (readDatabase(copy, name, schemaVersion) < SCHEMA_VERSION) upgradeDatabase(copy, name);
  return copy;
}

/**
 * The path of a checked database of the current format, with today's analysis of every log that it keeps: the file
 * itself, or else a copy at `copyPath()`. The user's file is never changed.
 */
export async function usableDatabase(
  file: InputFile,
  copyPath: () => string,
  options: WorkOptions = {},
): Promise<string> {
  const name = file.path;
  const current = await inCurrentFormat(file, copyPath, options.signal);
  readDatabase(current, name, (db) => verifyDatabase(db, name));
  if (!readDatabase(current, name, processOrigins).some(isOutdated)) return current;
  const draft = `${copyPath()}.analysed`;
  await analyseAgain(current, draft, { ...options, name, only: isOutdated });
  renameSync(draft, copyPath());
  return copyPath();
}
