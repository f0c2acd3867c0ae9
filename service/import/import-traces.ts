import { rmSync } from 'node:fs';
import { availableParallelism, totalmem } from 'node:os';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { hasMagic } from '../../collector/agent-log/header.ts';
import { sumOf } from '../../analysis/sum.ts';
import { InputError } from '../../collector/input-error.ts';
import { InputFile } from '../../collector/input-file.ts';
import { listInputs, type Listing } from '../../collector/read-trace.ts';
import { sealDatabase } from '../../db/checksum.ts';
import { compareProcesses } from '../../db/compare-processes.ts';
import { createDatabase, isWriteFailure, type Connection } from '../../db/database.ts';
import { addNotice, processCount, setTitle, type IngestOptions } from '../../db/ingest.ts';
import { appendDatabase } from '../../db/merge.ts';
import { skippedNotices } from '../../db/queries/skipped.ts';
import { checkOutput } from './check-output.ts';
import { isDatabase, usableDatabase } from './database-input.ts';
import { importFile } from './import-file.ts';
import { importInParallel, type PoolJob } from './import-pool.ts';
import type { WorkOptions } from '../progress.ts';
import { replaceFile } from '../output-file.ts';
import type { Scratch } from '../scratch.ts';

export interface ImportOptions extends WorkOptions, IngestOptions {
  /** The most threads to read files with. By default it follows the cores, once there is enough to read. */
  threads?: number;
  /** By default the name of the first path. */
  title?: string;
}

const MAX_THREADS = 8;
/** About what the largest files need. */
const MEMORY_PER_THREAD = 768 << 20;
/** Below this, starting threads costs more than they save. */
const MIN_BYTES_FOR_THREADS = 8 << 20;
/** The same, for analysing an agent log on one thread and storing it on another. */
const MIN_BYTES_FOR_TWO_THREADS = 1 << 20;

const totalSize = (files: InputFile[]) => sumOf(files, ({ size }) => size);

export function titleOf(paths: readonly string[]): string {
  const first = path.basename(path.resolve(paths[0] ?? ''));
  return paths.length > 1 ? `${first} and ${paths.length - 1} more` : first;
}

function threadsFor(traces: InputFile[], wanted: number | undefined): number {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  const affordable = Math.min(availableParallelism(), Math.floor(memory / MEMORY_PER_THREAD), MAX_THREADS);
  const worthwhile = totalSize(traces) < MIN_BYTES_FOR_THREADS ? 1 : affordable;
  return Math.min(wanted ?? worthwhile, traces.length);
}

function takesTwoThreads(file: InputFile, filesAtOnce: number, wanted: number | undefined): boolean {
  const worthwhile = file.size < MIN_BYTES_FOR_TWO_THREADS ? 1 : availableParallelism();
  return hasMagic(file.head) && (wanted ?? worthwhile) >= 2 * filesAtOnce;
}

async function fill(db: Connection, files: InputFile[], scratch: Scratch, options: ImportOptions): Promise<void> {
  const { signal, findingsOnly } = options;
  const threads = threadsFor(
    files.filter((file) => !isDatabase(file)),
    options.threads,
  );
  const total = totalSize(files);
  let done = 0;
  const jobs = files.map((file, index): PoolJob & { file: InputFile } => {
    let counted = 0;
    const onProgress = (bytesRead: number) => {
      done += bytesRead - counted;
      counted = bytesRead;
      options.onProgress?.({ done, total });
    };
    return {
      file,
      input: file.path,
      output: path.join(scratch.path, `part-${index}`),
      method: { findingsOnly, twoThreads: takesTwoThreads(file, threads, options.threads) },
      onProgress,
      nothingRecorded: null,
    };
  });
  const traces = jobs.filter(({ file }) => !isDatabase(file));
  if (threads > 1) await importInParallel(traces, threads, signal);

  for (const job of jobs) {
    const { file, input, output, method, onProgress } = job;
    if (isDatabase(file)) appendDatabase(db, await usableDatabase(file, () => output, { signal }), input);
    else if (threads > 1) appendDatabase(db, output, input);
    else job.nothingRecorded = await importFile(db, input, { ...method, signal, onProgress });
    rmSync(output, { force: true });
    onProgress(file.size);
    // Lets a Ctrl-C or a cancel through.
    await setImmediate();
    signal?.throwIfAborted();
  }

  compareProcesses(db);
  const empty = jobs.flatMap(({ input, nothingRecorded: line }) => (line === null ? [] : { input, line }));
  if (empty[0] && processCount(db) === 0) throw new Error(empty[0].line);
  const reasons = empty.map(({ input, line }) => ({ name: input, reason: line.replace(`${input}: `, '') }));
  for (const notice of skippedNotices(reasons)) addNotice(db, notice);
}

/** Writes the database of some traces to a new file, which is of no use if this fails. */
export async function buildDatabase(
  paths: readonly string[],
  scratch: Scratch,
  options: ImportOptions,
  listed: Listing,
): Promise<string> {
  const files: InputFile[] = [];
  for (const file of listed.files) files.push(await InputFile.open(file));
  const draft = path.join(scratch.path, 'trace.memlane');
  let db: Connection | undefined;
  try {
    db = createDatabase(draft);
    setTitle(db, options.title ?? titleOf(paths));
    await fill(db, files, scratch, options);
    for (const notice of skippedNotices(listed.skipped)) addNotice(db, notice);
    sealDatabase(db);
  } catch (error) {
    throw isWriteFailure(error)
      ? new InputError(path.dirname(scratch.path), `cannot write there: ${error.message}`)
      : error;
  } finally {
    db?.close();
  }
  return draft;
}

/** Imports files, folders and databases as one trace. `output` appears whole or not at all. */
export async function importTraces(
  paths: readonly string[],
  output: string,
  options: ImportOptions = {},
): Promise<void> {
  const listed = await listInputs(paths);
  await checkOutput(output, paths, listed.files);
  await replaceFile(output, async (scratch) => {
    const draft = await buildDatabase(paths, scratch, options, listed);
    options.signal?.throwIfAborted();
    return draft;
  });
  // SQLite would apply what an interrupted recording left beside the old database to the new one.
  for (const suffix of ['-wal', '-shm']) rmSync(output + suffix, { force: true });
}
