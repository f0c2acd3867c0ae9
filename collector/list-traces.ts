import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { FORMATS } from './formats/index.ts';
import { InputError } from './input-error.ts';
import { asInputError, InputFile } from './input-file.ts';
import { recognise } from './recognise.ts';

/** Hidden entries, installed packages, and databases that earlier imports left beside their traces. */
const NEVER_TRACES = /^\.|^node_modules$|\.memlane$/;

export const naturalOrder = (a: string, b: string) => a.localeCompare(b, 'en', { numeric: true });

/** The files that some paths stand for, each once: a file itself, and for a folder every trace beneath it. */
export async function listTraceFiles(paths: readonly string[]): Promise<string[]> {
  const byRealPath = new Map<string, string>();
  for (const path of paths) {
    try {
      for (const file of (await stat(path)).isDirectory() ? await tracesIn(path) : [path]) {
        byRealPath.set(await realpath(file), file);
      }
    } catch (error) {
      throw asInputError((error as NodeJS.ErrnoException).path ?? path, error);
    }
  }
  return [...byRealPath.values()];
}

async function tracesIn(folder: string): Promise<string[]> {
  const found = { trace: [] as string[], incidental: [] as string[], other: [] as string[] };
  for await (const path of filesUnder(folder, new Set())) found[await classify(path)].push(path);
  const traces = found.trace.length > 0 ? found.trace : found.incidental;
  if (traces.length === 0) throw new InputError(folder, 'the folder holds no trace that Memlane reads');
  return traces;
}

async function* filesUnder(folder: string, visited: Set<string>): AsyncGenerator<string> {
  const real = await realpath(folder);
  if (visited.has(real)) return;
  visited.add(real);
  for (const name of (await readdir(folder)).sort(naturalOrder)) {
    if (NEVER_TRACES.test(name)) continue;
    const path = join(folder, name);
    const stats = await stat(path).catch(() => null);
    if (stats?.isDirectory()) yield* filesUnder(path, visited);
    else if (stats ? stats.isFile() : namedLikeTrace(path)) yield path;
  }
}

/** A damaged file with a trace's name counts as a trace, so that reading it reports the damage. */
async function classify(path: string): Promise<'trace' | 'incidental' | 'other'> {
  try {
    const input = (await InputFile.open(path)).input();
    const format = await recognise(input);
    if (format) return format.incidental?.(input) ? 'incidental' : 'trace';
    return namedLikeTrace(path) ? 'trace' : 'other';
  } catch (error) {
    // What cannot be opened or unpacked may be a trace under any name.
    if (error instanceof InputError) return 'trace';
    throw error;
  }
}

function namedLikeTrace(path: string): boolean {
  const name = basename(path).replace(/\.gz$/, '');
  return FORMATS.some(({ fileNames }) => fileNames?.test(name));
}
