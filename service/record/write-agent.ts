import { chmodSync, cpSync, statSync } from 'node:fs';
import path from 'node:path';
import { InputError } from '../../collector/input-error.ts';
import { agentFolder } from './agent-folder.ts';

const OWNER_WRITES = 0o200;

/** Returns the path of the runner. */
export function writeAgent(folder: string, source = agentFolder()): string {
  const copies: string[] = [];
  const filter = (file: string, copy: string) => path.basename(file) !== '__pycache__' && copies.push(copy) > 0;
  const runner = path.join(folder, 'memlane-run');
  try {
    // With a filter, each file is unlinked first, so a job that has the old library loaded is unharmed.
    cpSync(source, folder, { recursive: true, filter });
    // The copy of a read-only install could be neither replaced nor removed.
    for (const copy of copies) chmodSync(copy, statSync(copy).mode | OWNER_WRITES);
    chmodSync(runner, 0o755);
  } catch (error) {
    throw new InputError(folder, `cannot write the agent there: ${(error as Error).message}`);
  }
  return runner;
}
