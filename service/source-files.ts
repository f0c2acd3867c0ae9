// The files that a trace's frames name. A trace is untrusted, so such a path is only a request.
import { realpathSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { formatBytes } from '../analysis/units.ts';

const SOURCE_EXTENSION = /^\.(py[iwx]?|c|cc|[ch]pp|[ch]xx|cuh?|hh?|hip|in[cl]|tcc|ptx|rs|jl|go|f\d*|cuf|java)$/i;
const MAX_SOURCE_BYTES = 4 << 20;

/** Windows would connect to the host that such a path names. */
export const NETWORK_PATH = /^[\\/][\\/?]/;

export const hasSourceName = (file: string): boolean => SOURCE_EXTENSION.test(path.extname(file));

export function isFile(file: string): boolean {
  try {
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Traces travel, so a file may be any tail of its recorded path under one of `folders`. The longest come first. */
export function tailsUnder(folders: string[], recorded: string): string[] {
  const parts = recorded.split(/[\\/]/).filter((part) => part && part !== '..');
  return parts.flatMap((_, start) => folders.map((folder) => path.resolve(folder, ...parts.slice(start))));
}

/** The names that lead from a folder down to a file. Null if it is not beneath it. */
function namesBelow(folder: string, file: string): string[] | null {
  const relative = path.relative(folder, file);
  const names = relative.split(path.sep);
  return path.isAbsolute(relative) || names[0] === '..' ? null : names;
}

function liesOpenlyIn(folder: string, file: string, maxDepth: number): boolean {
  const names = namesBelow(realpathSync(folder), file);
  return names !== null && names.length <= maxDepth && !names.some((name) => name.startsWith('.'));
}

/**
 * Reads a source file that lies, links resolved, in one of the folders that the user gave, or else in the working
 * folder. Hidden files and folders do not count.
 */
export async function readSource(recorded: string, given: string[]): Promise<{ path: string; lines: string[] }> {
  const folders = given.length > 0 ? given : [process.cwd()];
  // The home folder, or one above it, would let a trace reach everything.
  const maxDepth = given.length === 0 && namesBelow(process.cwd(), homedir()) ? 1 : Infinity;
  const exact = NETWORK_PATH.test(recorded) ? [] : [path.resolve(recorded)];
  const file = [...exact, ...tailsUnder(given, recorded)]
    .filter(isFile)
    .map((each) => realpathSync(each))
    .find((each) => hasSourceName(each) && folders.some((folder) => liesOpenlyIn(folder, each, maxDepth)));
  if (!file)
    throw new Error(
      `The file is not among the source files in ${folders.join(' or ')}. \`--source DIR\` gives another folder.`,
    );
  if (statSync(file).size > MAX_SOURCE_BYTES)
    throw new Error(`The file is larger than ${formatBytes(MAX_SOURCE_BYTES)}.`);
  const text = new TextDecoder().decode(await readFile(file));
  return { path: file, lines: text.replace(/\r?\n$/, '').split(/\r?\n/) };
}
