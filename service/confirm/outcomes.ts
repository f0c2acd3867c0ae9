// Takes the outcomes that `memlane-run --confirm` left in a log folder into their recording.
import { readdir, readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import { OUTCOME_WORDS, type Confirmation } from '../../analysis/confirmation.ts';
import { InputError } from '../../collector/input-error.ts';
import { asInputError } from '../../collector/input-file.ts';
import { findingsDigest, storeConfirmations } from '../../db/confirmations.ts';
import { readDatabase } from '../../db/database.ts';

export type Outcome = Confirmation & { finding: number };

const MAX_FILE_BYTES = 1 << 20;

const isOutcome = (value: Partial<Outcome> | null): boolean =>
  Number.isSafeInteger(value?.finding) &&
  Object.keys(OUTCOME_WORDS).includes(value!.outcome!) &&
  typeof value!.detail === 'string';

async function readOutcomes(file: string, recording: string): Promise<Outcome[]> {
  if ((await stat(file)).size > MAX_FILE_BYTES) throw new InputError(file, 'it is larger than 1 MiB');
  const content = await readFile(file, 'utf8')
    .then(JSON.parse)
    .catch(() => null);
  if (content?.memlaneOutcomes !== 1 || !Array.isArray(content.outcomes) || !content.outcomes.every(isOutcome)) {
    throw new InputError(file, 'these are not the outcomes that memlane-run --confirm writes');
  }
  if (content.recording !== recording) throw new InputError(file, "these outcomes are of another recording's findings");
  return content.outcomes;
}

/** The database must be a verified one of the current version. */
export async function storeOutcomes(database: string, logDir: string): Promise<Outcome[]> {
  const names = await readdir(logDir).catch((error: unknown) => Promise.reject(asInputError(logDir, error)));
  const files = names.filter((name) => name.endsWith('.outcomes')).map((name) => path.join(logDir, name));
  if (files.length === 0) throw new InputError(logDir, 'no outcomes here; memlane-run --confirm writes them');
  const recording = readDatabase(database, database, findingsDigest);
  const outcomes = (await Promise.all(files.map((file) => readOutcomes(file, recording)))).flat();
  storeConfirmations(database, outcomes);
  return outcomes;
}
