import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { ROOT } from './needs.ts';

export const CLI = path.join(ROOT, 'cli/main.ts');

/** Runs the command line from its sources. */
export function memlane(...args: string[]): { status: number | null; stdout: string; stderr: string } {
  return spawnSync(process.execPath, [CLI, ...args], { encoding: 'utf8' });
}
