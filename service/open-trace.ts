import path from 'node:path';
import { InputFile } from '../collector/input-file.ts';
import { listInputs } from '../collector/read-trace.ts';
import { openDatabase } from '../db/database.ts';
import { createNodeDriver } from '../db/node-driver.ts';
import { createTraceSource } from '../db/queries/create-trace-source.ts';
import type { Driver } from '../db/queries/driver.ts';
import type { TraceSource } from '../db/queries/trace-source.ts';
import { isDatabase, usableDatabase } from './import/database-input.ts';
import { buildDatabase, draftOfRanks, type ImportOptions } from './import/import-traces.ts';
import { scratchFolder, type Scratch } from './scratch.ts';

export interface OpenTrace {
  source: TraceSource;
  driver: Driver;
  /** A database of the current version, until `close`: the user's own, or a temporary one. */
  databasePath: string;
  close(): void;
}

/** Opens a database that needs no upgrade. Errors call it `name`. */
export function openUsable(databasePath: string, name: string, afterClose: () => void): OpenTrace {
  const db = openDatabase(databasePath, name);
  const driver = createNodeDriver(db, name);
  const close = () => {
    db.close();
    afterClose();
  };
  return { source: createTraceSource(driver), driver, databasePath, close };
}

/** Opens any TRACE: a database read-only, and anything else through a temporary import. */
export async function openTrace(
  paths: readonly string[],
  options: ImportOptions = {},
): Promise<OpenTrace & { removeTemporaryFiles(): void }> {
  const listed = await listInputs(paths);
  const only = listed.files.length === 1 ? await InputFile.open(listed.files[0]!) : null;
  let scratch: Scratch | undefined;
  const needScratch = () => (scratch ??= scratchFolder());
  const removeTemporaryFiles = () => scratch?.remove();
  async function fromDatabase(file: InputFile): Promise<string> {
    const whole = await usableDatabase(file, () => path.join(needScratch().path, 'trace.memlane'), options);
    return options.ranks ? draftOfRanks(whole, file.path, options.ranks, needScratch()) : whole;
  }
  try {
    const databasePath = await (only && isDatabase(only)
      ? fromDatabase(only)
      : buildDatabase(paths, needScratch(), options, listed));
    return { ...openUsable(databasePath, paths.join(', '), removeTemporaryFiles), removeTemporaryFiles };
  } catch (error) {
    removeTemporaryFiles();
    throw error;
  }
}

/**
 * Opens a trace, lends it to `use` and closes it. A front end passes its own to show progress. `use` may read
 * `databasePath` only with `keepFile`.
 */
export type WithTrace = <T>(
  paths: string | readonly string[],
  use: (trace: OpenTrace) => T | Promise<T>,
  options?: { keepFile?: boolean } & Pick<ImportOptions, 'findingsOnly'>,
) => Promise<T>;

export const withQuietTrace: WithTrace = async (paths, use, { findingsOnly } = {}) => {
  const trace = await openTrace([paths].flat(), { findingsOnly });
  try {
    return await use(trace);
  } finally {
    trace.close();
  }
};
