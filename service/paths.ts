import { existsSync } from 'node:fs';
import path from 'node:path';

// Both `service/` and `dist/` lie directly under the package's root.
export const PACKAGE_ROOT = path.dirname(import.meta.dirname);

export function builtFile(...parts: string[]): string {
  // The packaged app is an archive, and what other programs have to read lies unpacked beside it.
  const unpacked = path.join(`${PACKAGE_ROOT}.unpacked`, 'dist', ...parts);
  return existsSync(unpacked) ? unpacked : path.join(PACKAGE_ROOT, 'dist', ...parts);
}

/** A worker's source lies beside the module that starts it. */
export const workerFile = (starter: ImportMeta, name: string): string =>
  starter.filename.endsWith('.ts') ? path.join(starter.dirname, `${name}.ts`) : builtFile(`${name}.js`);
