// Where a recording and its logs go.
import { lstatSync, mkdirSync, mkdtempSync, readdirSync, rmdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { asInputError } from '../../collector/input-file.ts';

export interface Destination {
  output: string;
  /** Exists, and only its owner can read it. Nothing removes it by itself, so the logs outlast a crash. */
  logDir: string;
}

export function newLogFolder(parent = tmpdir()): string {
  try {
    return mkdtempSync(path.join(parent, 'memlane-logs-'));
  } catch (error) {
    throw asInputError(parent, error);
  }
}

export const holdsLogs = (logDir: string): boolean => readdirSync(logDir).some((name) => !name.startsWith('.'));

function localTime(date: Date): string {
  const digits = new Date(+date - date.getTimezoneOffset() * 60_000).toISOString().replace(/\D/g, '');
  return `${digits.slice(0, 8)}-${digits.slice(8, 14)}`;
}

/** Making the log folder claims the name, even among ranks that start at once. */
function claimName(folder: string, stem: string): Destination {
  for (let attempt = 1; ; attempt++) {
    const name = path.join(folder, attempt === 1 ? stem : `${stem}-${attempt}`);
    const [output, logDir] = [`${name}.memlane`, `${name}-logs`];
    try {
      mkdirSync(logDir, { mode: 0o700 });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EEXIST') continue;
      throw asInputError(folder, error);
    }
    if (!lstatSync(output, { throwIfNoEntry: false })) return { output, logDir };
    rmdirSync(logDir);
  }
}

/** An unused name in `folder`, or in the temporary folder if that one cannot be written. */
export function defaultDestination(folder = '.', now = new Date()): Destination {
  const stem = `run-${localTime(now)}`;
  try {
    return claimName(folder, stem);
  } catch {
    return claimName(tmpdir(), stem);
  }
}

/** The logs go beside the output, whose disk the user chose; that also shows at once whether it can be written. */
export const destinationAt = (output: string): Destination => ({ output, logDir: newLogFolder(path.dirname(output)) });
