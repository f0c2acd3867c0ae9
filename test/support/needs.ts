// Tests that depend on something outside the checkout. They are skipped by name, except in CI.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { describe, it } from 'vitest';
import { findToolkit } from '../../collector/agent/cuda-toolkit.ts';

export const ROOT = path.resolve(import.meta.dirname, '../..');
export const SHARED = path.resolve(ROOT, '../shared');
/** Empty if there are none. `npm test` fetches them before it starts. */
export const CUDA_HOME = findToolkit() ?? '';

export function findOnPath(...programs: string[]): string | undefined {
  const folders = (process.env.PATH ?? '').split(path.delimiter);
  return programs.flatMap((program) => folders.map((folder) => path.join(folder, program))).find(existsSync);
}

const NEEDS = {
  shared: { what: '../shared', met: () => existsSync(path.join(SHARED, 'traces/public')) },
  'cuda-headers': { what: 'CUDA headers', met: () => Boolean(CUDA_HOME) },
  electron: {
    what: 'an Electron binary',
    met: () => existsSync(process.env.ELECTRON_OVERRIDE_DIST_PATH ?? path.join(ROOT, 'node_modules/electron/dist')),
  },
  chromium: { what: 'Chromium', met: () => Boolean(findOnPath('chromium', 'chromium-browser', 'google-chrome')) },
  python: { what: 'Python 3', met: () => Boolean(findOnPath('python3')) },
};

/** A known need, or any other with the words that name it. */
export type Need = keyof typeof NEEDS | { what: string; met: () => boolean };

export function describeNeeding(needs: Need | Need[], name: string, body: () => void): void {
  const missing = [needs]
    .flat()
    .map((need) => (typeof need === 'string' ? NEEDS[need] : need))
    .filter((need) => !need.met())
    .map((need) => need.what);
  if (missing.length === 0) {
    describe(name, body);
    return;
  }
  const title = `${name} (needs ${missing.join(' and ')})`;
  if (process.env.MEMLANE_NO_SKIPS) {
    it(title, () => {
      throw new Error(`missing ${missing.join(' and ')}`);
    });
  } else {
    it.skip(title);
  }
}
