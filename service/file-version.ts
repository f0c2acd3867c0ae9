import { statSync } from 'node:fs';

export interface FileVersion {
  /** Changes when another file takes its name. */
  identity: string;
  /** Changes when it is written. */
  content: string;
}

export function fileVersion(file: string): FileVersion | null {
  const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
  return stats ? { identity: `${stats.dev} ${stats.ino}`, content: `${stats.size} ${stats.mtimeNs}` } : null;
}
