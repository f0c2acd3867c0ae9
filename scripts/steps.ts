import { spawnSync } from 'node:child_process';

/** Runs a script in a Node of its own, and gives its exit status. */
export function runNode(...args: string[]): number {
  return spawnSync(process.execPath, args, { stdio: 'inherit' }).status ?? 1;
}

/** As `runNode`, but a failure ends this script too. */
export function mustRunNode(...args: string[]): void {
  const status = runNode(...args);
  if (status !== 0) process.exit(status);
}
