import { existsSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { agentLogFormat } from '../../collector/agent-log/format.ts';
import { InputError } from '../../collector/input-error.ts';
import { InputFile } from '../../collector/input-file.ts';
import { readDatabase } from '../../db/database.ts';
import { checkOutputPlace } from '../output-file.ts';
import { isDatabase } from './database-input.ts';

const liesIn = (file: string, folder: string): boolean =>
  existsSync(folder) &&
  realpathSync(path.dirname(file))
    .concat(path.sep)
    .startsWith(path.join(realpathSync(folder), path.sep));

/** A log keeps this much of its name when it is compressed. */
const logName = (file: string): string => path.basename(file).replace(/(?<=\.mlog)\.\w+$/, '');

export function recordedLogs(database: string): string[] {
  try {
    return readDatabase(database, database, (db) =>
      db.prepare<[string], string>('SELECT file FROM _process WHERE format = ?').pluck().all(agentLogFormat.id),
    );
  } catch {
    // Importing again is the way to mend a damaged database.
    return [];
  }
}

/** Refuses an output whose replacement would lose anything but an earlier import. `files` are what `paths` stand for. */
export async function checkOutput(
  output: string,
  paths: readonly string[] = [],
  files: readonly string[] = [],
): Promise<void> {
  if (!checkOutputPlace(output, files)) return;
  const existing = await InputFile.open(output);
  if (!isDatabase(existing))
    throw new InputError(output, 'it exists and is not a Memlane database, so it is left alone');
  // A folder's databases are not imported with it, which its owner may not expect.
  if (!paths.some((folder) => liesIn(output, folder))) return;
  const imported = new Set(files.map(logName));
  if (recordedLogs(output).some((log) => !imported.has(logName(log))))
    throw new InputError(output, 'it lies in an input folder and holds another recording, so it is left alone');
}
