// Builds the agent into dist/agent/, where this machine can.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { availableParallelism, homedir } from 'node:os';
import path from 'node:path';
import { fetchToolkit, findToolkit } from './cuda-toolkit.ts';
import { fetchPyelftools } from './pyelftools.ts';

const TOOLCHAIN = process.env.TOOLCHAIN ?? path.join(homedir(), '.cache/memlane/toolchain');

const runs = (program: string): boolean => spawnSync(program, ['--version']).status === 0;

function whatIsMissing(): string | null {
  if (process.platform !== 'linux') return 'the agent is built on Linux only';
  return runs('make') && runs(process.env.CXX ?? 'g++') ? null : 'make and g++ are needed';
}

/** A release loads on old distributions too. Packing installs its compiler; after that every build is one. */
export function buildsRelease(): boolean {
  const packing = ['pack', 'publish'].includes(process.env.npm_command ?? '');
  if (existsSync(TOOLCHAIN) || (packing && runs('micromamba'))) return true;
  if (packing) console.warn("Without micromamba, the packed agent needs this machine's glibc or a later one.");
  return false;
}

/** Returns why it was skipped, or null once it is built; throws if the build fails. */
export function buildAgent(): string | null {
  const missing = whatIsMissing();
  if (missing) return missing;
  let toolkit = findToolkit();
  try {
    if (!toolkit) console.error("Fetching CUDA's headers and compiler from NVIDIA's wheels…");
    toolkit ??= fetchToolkit();
  } catch (error) {
    return (error as Error).message;
  }
  const unfetched = fetchPyelftools();
  if (unfetched) console.error(`The agent will lack pyelftools, which pip could not fetch: ${unfetched}`);
  const options = ['-s', `-j${availableParallelism()}`, '-C', import.meta.dirname, buildsRelease() ? 'release' : 'all'];
  if (spawnSync('make', [...options, `CUDA_HOME=${toolkit}`], { stdio: 'inherit' }).status !== 0)
    throw new Error('make failed');
  return null;
}
