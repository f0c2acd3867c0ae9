// Usage: node scripts/build.ts [TARGET…]. With no target it builds them all.
import path from 'node:path';
import { markPrebuiltInLock } from './bundling/lock.ts';
import { TARGETS } from './bundling/targets.ts';

process.chdir(path.dirname(import.meta.dirname));
markPrebuiltInLock();

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(TARGETS)) {
  try {
    const target = TARGETS[name];
    if (!target) throw new Error(`no such target; there are ${Object.keys(TARGETS).join(', ')}`);
    await target();
  } catch (error) {
    console.error(`Could not build ${name}: ${(error as Error).message.replace(/:\n.*/s, '')}`);
    process.exitCode = 1;
  }
}
