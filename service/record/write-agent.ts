import { chmodSync, cpSync } from 'node:fs';
import path from 'node:path';
import { InputError } from '../../collector/input-error.ts';
import { agentFolder } from './agent-folder.ts';

/** Returns the path of the runner. */
export function writeAgent(folder: string): string {
  const source = agentFolder();
  const runner = path.join(folder, 'memlane-run');
  try {
    // With a filter, each file is unlinked first, so a job that has the old library loaded is unharmed.
    cpSync(source, folder, { recursive: true, filter: (file) => path.basename(file) !== '__pycache__' });
    chmodSync(runner, 0o755);
  } catch (error) {
    throw new InputError(folder, `cannot write the agent there: ${(error as Error).message}`);
  }
  return runner;
}
