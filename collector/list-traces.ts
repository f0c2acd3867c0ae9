import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { FORMATS } from './formats/index.ts';
import { InputError } from './input-error.ts';
import { asInputError, InputFile } from './input-file.ts';
import { unpackedName } from './packing/index.ts';
import { formatByName, lookalike, recognise } from './recognise.ts';

export const naturalOrder = (a: string, b: string) => a.localeCompare(b, 'en', { numeric: true });

export interface Skipped {
  /** From the folder that was given. */
  name: string;
  reason: string;
}

export interface Listing {
  files: string[];
  /** What the folders hold besides. */
  skipped: Skipped[];
}

interface Entry {
  path: string;
  /** Why it is not read. */
  reason: string | null;
  /** It is read after all if the folder has nothing else, to say what is wrong with it. */
  incidental?: boolean;
}

const NO_TRACE = 'not a trace that Memlane reads';
const SECOND_HAND = 'a log or a plot, which is read beside other traces only if it is named';
const NEVER_SEARCHED: [RegExp, string][] = [
  [/^\./, 'hidden'],
  [/\.saved$/, "a flight recorder's earlier stretch, which opens only by its own name"],
  [/^node_modules$/, 'installed packages'],
  [/\.memlane(?:-wal|-shm)?$/, 'a database, which opens only by its own name'],
];

/** The files that some paths stand for, each once: a file itself, and for a folder every trace beneath it. */
export async function listInputs(paths: readonly string[]): Promise<Listing> {
  const byRealPath = new Map<string, string>();
  const skipped: (Skipped & { realPath: string })[] = [];
  for (const given of paths) {
    try {
      const entries = (await stat(given)).isDirectory() ? await entriesIn(given) : [{ path: given, reason: null }];
      for (const { path, reason } of entries) {
        if (reason === null) byRealPath.set(await realpath(path), path);
        else skipped.push({ name: relative(given, path), reason, realPath: await realpath(path).catch(() => path) });
      }
    } catch (error) {
      throw asInputError((error as NodeJS.ErrnoException).path ?? given, error);
    }
  }
  return {
    files: [...byRealPath.values()],
    skipped: skipped.filter(({ realPath }) => !byRealPath.has(realPath)).map(({ name, reason }) => ({ name, reason })),
  };
}

export const listTraceFiles = async (paths: readonly string[]): Promise<string[]> => (await listInputs(paths)).files;

async function entriesIn(folder: string): Promise<Entry[]> {
  const entries: Entry[] = [];
  for await (const entry of entriesUnder(folder, new Set())) entries.push(entry);
  if (entries.some(({ reason }) => reason === null)) return entries;
  if (entries.some(({ reason }) => reason === SECOND_HAND)) {
    return entries.map((entry) => (entry.reason === SECOND_HAND ? { ...entry, reason: null } : entry));
  }
  if (entries.some(({ incidental }) => incidental)) {
    return entries.map((entry) => (entry.incidental ? { ...entry, reason: null } : entry));
  }
  throw new InputError(folder, 'the folder holds no trace that Memlane reads');
}

async function* entriesUnder(folder: string, visited: Set<string>): AsyncGenerator<Entry> {
  const real = await realpath(folder);
  if (visited.has(real)) return;
  visited.add(real);
  for (const name of (await readdir(folder)).sort(naturalOrder)) {
    if (FORMATS.some(({ companions }) => companions?.test(unpackedName(name)))) continue;
    const path = join(folder, name);
    const reason = NEVER_SEARCHED.find(([pattern]) => pattern.test(name))?.[1];
    const stats = await stat(path).catch(() => null);
    if (reason) yield { path, reason };
    else if (stats?.isDirectory()) yield* entriesUnder(path, visited);
    else if (stats?.isFile()) yield await classify(path);
    else yield { path, reason: !stats && formatByName(path) ? null : 'not a regular file' };
  }
}

/** A damaged file with a trace's name counts as a trace, so that reading it reports the damage. */
async function classify(path: string): Promise<Entry> {
  try {
    const file = await InputFile.open(path);
    if (await isPackedCopy(file)) return { path, reason: 'a packed copy of the file beside it' };
    const input = file.input();
    const [format] = await recognise(input);
    if (format?.secondHand) return { path, reason: SECOND_HAND };
    if (format) {
      const incidental = format.incidental?.(input) ?? false;
      return { path, reason: incidental ? `not a ${format.name}` : null, incidental };
    }
    const named = formatByName(path);
    const reason = lookalike(input) ?? NO_TRACE;
    const isOtherPickle =
      reason.startsWith('a torch.save') || (reason.startsWith('a pickle') && named?.incidental?.(input));
    return { path, reason: named && !isOtherPickle ? null : reason };
  } catch (error) {
    // What cannot be opened or unpacked may be a trace under any name.
    if (error instanceof InputError) return { path, reason: null };
    throw error;
  }
}

/** As `gzip -k` and zstd leave one. Reading both would count a process twice. */
async function isPackedCopy(file: InputFile): Promise<boolean> {
  if (!file.packed || unpackedName(basename(file.path)) === basename(file.path)) return false;
  const plain = await InputFile.open(unpackedName(file.path)).catch(() => null);
  return plain !== null && !plain.packed && (await plain.digest()) === (await file.digest());
}
