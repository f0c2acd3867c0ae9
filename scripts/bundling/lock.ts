import { readFileSync } from 'node:fs';
import { writeOutput } from './bundle.ts';

const LOCK = 'package-lock.json';
const UNMARKED = /("node_modules\/better-sqlite3": \{(?:(?!"gypfile")[^}])*?)( *)"license"/;

/**
 * better-sqlite3 ships its binaries and says `gypfile: false`. npm leaves that out of a lock, and so an install from
 * the lock would run node-gyp, which needs a compiler. npm does obey the mark, so this puts it back.
 */
export function markPrebuiltInLock(): void {
  const lock = readFileSync(LOCK, 'utf8');
  if (UNMARKED.test(lock)) writeOutput(LOCK, lock.replace(UNMARKED, '$1$2"gypfile": false,\n$2"license"'));
}
