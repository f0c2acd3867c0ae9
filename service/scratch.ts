// Temporary folders that go with the process, unless it is killed outright.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

export interface Scratch {
  path: string;
  remove(): void;
}

const existing = new Set<Scratch>();

process.once('exit', () => existing.forEach((scratch) => scratch.remove()));

export function scratchFolder(parent = tmpdir()): Scratch {
  const scratch: Scratch = {
    // Hidden, so that importing the parent folder does not pick it up.
    path: mkdtempSync(path.join(parent, '.memlane-')),
    remove() {
      try {
        rmSync(scratch.path, { recursive: true, force: true, maxRetries: 2, retryDelay: 20 });
        existing.delete(scratch);
      } catch {
        // Windows keeps a file that is open. It is tried again at exit.
      }
    },
  };
  existing.add(scratch);
  return scratch;
}
