import path from 'node:path';

// Both `cli/` and `dist/` lie directly under the package's root.
export const PACKAGE_ROOT = path.dirname(import.meta.dirname);

export function builtFile(...parts: string[]): string {
  return path.join(PACKAGE_ROOT, 'dist', ...parts);
}
