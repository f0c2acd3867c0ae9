import { existsSync } from 'node:fs';
import path from 'node:path';
import { builtFile, PACKAGE_ROOT } from '../paths.ts';

/** The built agent: its library, `memlane-run` and their Python. */
export function agentFolder(): string {
  const folder = builtFile('agent');
  if (existsSync(path.join(folder, 'libmemlane.so'))) return folder;
  const source = path.join(PACKAGE_ROOT, 'collector/agent');
  throw new Error(
    `the agent is not built; on Linux, with g++ and the CUDA toolkit's headers, run: make -C ${JSON.stringify(source)}`,
  );
}
