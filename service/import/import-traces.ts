import { rmSync } from 'node:fs';
import { availableParallelism, totalmem } from 'node:os';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { hasRank, type Ranks } from '../../analysis/job/ranks.ts';
import { sumOf } from '../../analysis/sum.ts';
import { InputError } from '../../collector/input-error.ts';
import { InputFile } from '../../collector/input-file.ts';
import { listInputs, type Listing } from '../../collector/read-trace.ts';
import { sealDatabase } from '../../db/checksum.ts';
import { compareProcesses } from '../../db/compare-processes.ts';
import { createDatabase, isWriteFailure, readDatabase, type Connection } from '../../db/database.ts';
import { addNotice, processCount, setTitle, type IngestOptions } from '../../db/ingest.ts';
import { addUnread, copyRanks, noSuchRanks, type UnreadFile } from '../../db/job.ts';
import { hasJournals } from '../../db/journals.ts';
import { appendDatabase } from '../../db/merge.ts';
import { skippedNotices } from '../../db/queries/skipped.ts';
import { arrangeProcesses } from '../../db/write/arrange.ts';
import { checkOutput } from './check-output.ts';
import { usableDatabase } from './database-input.ts';
import { importFile, type PartOutcome } from './import-file.ts';
import { importParts, type PoolJob } from './import-pool.ts';
import { asDamaged, describeFile, logsLeftOut, type JobFile } from './job-files.ts';
import type { WorkOptions } from '../progress.ts';
import { replaceFile } from '../output-file.ts';
import type { Scratch } from '../scratch.ts';

export interface ImportOptions extends WorkOptions, IngestOptions {
  /** The most threads to read files with. By default it follows the cores, once there is enough to read. */
  threads?: number;
  /** By default the name of the first path. */
  title?: string;
  /** Keeps only these. */
  ranks?: Ranks;
  /** Fails on a damaged file, where the rest of the job would be kept without it. */
  whole?: boolean;
}

const MAX_THREADS = 8;
/** About what the largest files need. */
const MEMORY_PER_THREAD = 768 << 20;
/** Below this, starting threads costs more than they save. */
const MIN_BYTES_FOR_THREADS = 8 << 20;
/** The same, for analysing an agent log on one thread and storing it on another, which compiles the analysis anew. */
const MIN_BYTES_FOR_TWO_THREADS = 4 << 20;
/** A file costs about this much reading, however small it is. */
const BYTES_OF_A_FILE = 256 << 10;

const totalSize = (files: JobFile[]) => sumOf(files, ({ size }) => size);

export function titleOf(paths: readonly string[]): string {
  const first = path.basename(path.resolve(paths[0] ?? ''));
  return paths.length > 1 ? `${first} and ${paths.length - 1} more` : first;
}

function threadsFor(traces: JobFile[], wanted: number | undefined): number {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  const affordable = Math.min(availableParallelism(), Math.floor(memory / MEMORY_PER_THREAD), MAX_THREADS);
  const worthwhile = totalSize(traces) + traces.length * BYTES_OF_A_FILE < MIN_BYTES_FOR_THREADS ? 1 : affordable;
  return Math.min(wanted ?? worthwhile, traces.length);
}

function takesTwoThreads(file: JobFile, filesAtOnce: number, wanted: number | undefined): boolean {
  const worthwhile = file.size < MIN_BYTES_FOR_TWO_THREADS ? 1 : availableParallelism();
  return file.isLog && (wanted ?? worthwhile) >= 2 * filesAtOnce;
}

/** Adds the files in order. Resolves to those that held nothing, and those that are damaged. */
async function addFiles(db: Connection, files: JobFile[], scratch: Scratch, options: ImportOptions) {
  const { signal, findingsOnly } = options;
  const threads = threadsFor(
    files.filter((file) => !file.isDatabase),
    options.threads,
  );
  const total = totalSize(files);
  let done = 0;
  const jobs = files.map((file, index): PoolJob & { file: JobFile } => {
    let counted = 0;
    const onProgress = (bytesRead: number) => {
      done += bytesRead - counted;
      counted = bytesRead;
      options.onProgress?.({ done, total });
    };
    const method = { findingsOnly, twoThreads: takesTwoThreads(file, threads, options.threads) };
    return { file, input: file.path, output: path.join(scratch.path, `part-${index}`), method, onProgress };
  });
  const parts = importParts(
    jobs.filter(({ file }) => !file.isDatabase),
    threads,
    signal,
  );
  const empty: { input: string; line: string }[] = [];
  const damaged: (UnreadFile & { fault: string })[] = [];

  async function add({ file, input, output, method, onProgress }: (typeof jobs)[number]): Promise<PartOutcome> {
    if (file.isDatabase) {
      appendDatabase(db, await usableDatabase(await InputFile.open(input), () => output, { signal }), input);
      return { nothingRecorded: null };
    }
    if (jobs.length === 1) return { nothingRecorded: await importFile(db, input, { ...method, signal, onProgress }) };
    const outcome: PartOutcome = (await parts.next()).value;
    if (!('fault' in outcome)) appendDatabase(db, output, input);
    return outcome;
  }

  try {
    for (const job of jobs) {
      const outcome = await add(job);
      if ('fault' in outcome) {
        const unread = options.whole ? null : asDamaged(job.file, outcome.fault);
        if (!unread) throw new Error(outcome.fault);
        damaged.push({ ...unread, fault: outcome.fault });
      } else if (outcome.nothingRecorded) empty.push({ input: job.input, line: outcome.nothingRecorded });
      rmSync(job.output, { force: true });
      job.onProgress(job.file.size);
      // Lets a Ctrl-C or a cancel through.
      await setImmediate();
      signal?.throwIfAborted();
    }
  } finally {
    await parts.return(undefined);
  }
  return { empty, damaged };
}

async function fill(db: Connection, files: JobFile[], scratch: Scratch, options: ImportOptions): Promise<void> {
  const { empty, damaged } = await addFiles(db, files, scratch, options);
  const failure = damaged[0]?.fault ?? empty[0]?.line;
  if (failure !== undefined && processCount(db) === 0) throw new Error(failure);
  arrangeProcesses(db);
  compareProcesses(db);
  addUnread(db, damaged);
  const reasons = empty.map(({ input, line }) => ({ name: input, reason: line.replace(`${input}: `, '') }));
  for (const notice of skippedNotices(reasons)) addNotice(db, notice);
}

/** Writes a new database in the scratch folder, which is of no use if `write` fails. */
async function draftIn(
  scratch: Scratch,
  name: string,
  write: (draft: string) => void | Promise<void>,
): Promise<string> {
  const draft = path.join(scratch.path, name);
  try {
    await write(draft);
  } catch (error) {
    throw isWriteFailure(error)
      ? new InputError(path.dirname(scratch.path), `cannot write there: ${error.message}`)
      : error;
  }
  return draft;
}

/** A copy of a checked database, with only some ranks. */
export const draftOfRanks = (database: string, name: string, ranks: Ranks, scratch: Scratch): Promise<string> =>
  draftIn(scratch, 'ranks.memlane', (draft) => copyRanks(database, name, ranks, draft));

/** Writes the database of some traces to a new file, which is of no use if this fails. */
export async function buildDatabase(
  paths: readonly string[],
  scratch: Scratch,
  options: ImportOptions,
  listed: Listing,
): Promise<string> {
  const files: JobFile[] = [];
  for (const file of listed.files) files.push(await describeFile(file));
  const build = (some: JobFile[]) =>
    draftIn(scratch, 'trace.memlane', async (draft) => {
      rmSync(draft, { force: true });
      const db = createDatabase(draft);
      try {
        setTitle(db, options.title ?? titleOf(paths));
        await fill(db, some, scratch, options);
        addUnread(db, await logsLeftOut(listed.files));
        for (const notice of skippedNotices(listed.skipped)) addNotice(db, notice);
        sealDatabase(db);
      } finally {
        db.close();
      }
    });
  const { ranks } = options;
  if (!ranks) return build(files);

  const name = paths.join(', ');
  const wanted = files.filter(({ rank, rankIsCertain }) => rank === null || !rankIsCertain || hasRank(ranks, rank));
  if (wanted.length === 0)
    throw noSuchRanks(
      name,
      ranks,
      files.flatMap(({ rank }) => rank ?? []),
    );
  let draft = await build(wanted);
  // A race between two ranks shows only with both.
  if (wanted.length < files.length && readDatabase(draft, name, hasJournals)) draft = await build(files);
  return draftOfRanks(draft, name, ranks, scratch);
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
