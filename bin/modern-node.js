// This file and memlane.js run on any Node that has ES modules, so they use no newer syntax and no `node:` names.
import { spawn } from 'child_process';
import { existsSync } from 'fs';
import { constants } from 'os';
import { isatty } from 'tty';
import { fileURLToPath } from 'url';

export function nodeIsAtLeast(major, minor) {
  const [ownMajor, ownMinor] = process.versions.node.split('.').map(Number);
  return ownMajor > major || (ownMajor === major && ownMinor >= minor);
}

/** The Node that a checkout installs for itself, or null. */
export function checkoutNode() {
  const name = process.platform === 'win32' ? 'node.exe' : 'node';
  const program = fileURLToPath(new URL(`../node_modules/node/bin/${name}`, import.meta.url));
  return existsSync(program) ? program : null;
}

/** Runs a program in this one's stead: it gets the signals, and gives the exit status. */
export function handOver(program, args) {
  const child = spawn(program, args, { stdio: 'inherit' });
  for (const signal of ['SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal));
  // A terminal has already sent Ctrl+C to both, and a second one would read as the user insisting.
  process.on('SIGINT', () => isatty(0) || child.kill('SIGINT'));
  child.on('error', (error) => {
    console.error(`memlane: cannot run ${program}: ${error.message}`);
    process.exit(2);
  });
  child.on('exit', (status, signal) => process.exit(signal ? 128 + constants.signals[signal] : status));
}
