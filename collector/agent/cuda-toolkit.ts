// The CUDA headers and compiler that the agent is built with: a toolkit's, or else those in NVIDIA's wheels.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';

/** Together they are all that is needed of one CUDA release. */
export const WHEELS = {
  'nvidia-cuda-runtime': '13.0.96',
  'nvidia-cuda-crt': '13.0.88',
  'nvidia-cuda-sanitizer-api': '13.0.85',
  'nvidia-cuda-cupti': '13.0.85',
  'nvidia-nvtx': '13.0.85',
  'nvidia-cuda-nvcc': '13.0.88',
  'nvidia-nvvm': '13.0.88',
};
/** It has an older copy of one of CUPTI's headers, so it gets a folder of its own, as in a toolkit. */
const SANITIZER = 'nvidia-cuda-sanitizer-api';
const FOLDER_IN_WHEELS = 'nvidia/cu13';
const HEADERS = ['cuda.h', 'crt/host_defines.h', 'cupti.h', 'nvtx3/nvToolsExt.h', 'sanitizer.h'];
const CUDA_12_4 = 12040;

function isUsable(toolkit: string): boolean {
  const folders = ['', 'extras/CUPTI', 'compute-sanitizer'].map((part) => path.join(toolkit, part, 'include'));
  const find = (header: string) => folders.map((folder) => path.join(folder, header)).find(existsSync);
  if (!HEADERS.every(find) || !existsSync(path.join(toolkit, 'bin/nvcc'))) return false;
  return Number(/^#define CUDA_VERSION (\d+)/m.exec(readFileSync(find('cuda.h')!, 'utf8'))?.[1]) >= CUDA_12_4;
}

function fetchedFolder(env: NodeJS.ProcessEnv): string {
  const cache = env.XDG_CACHE_HOME || path.join(homedir(), '.cache');
  return path.resolve(cache, 'memlane', `cuda-${WHEELS['nvidia-cuda-runtime']}`);
}

/** A folder to compile with as CUDA_HOME, if there is one already. */
export function findToolkit(env = process.env): string | undefined {
  return [path.resolve(env.CUDA_HOME || '/usr/local/cuda'), fetchedFolder(env)].find(isUsable);
}

function installWheels(target: string, isChosen: (name: string) => boolean, env: NodeJS.ProcessEnv): void {
  const wheels = Object.entries(WHEELS)
    .filter(([name]) => isChosen(name))
    .map(([name, version]) => `${name}==${version}`);
  const options = ['--no-deps', '--only-binary=:all:', '--no-user', '--no-input', '--retries=1', `--target=${target}`];
  const pip = spawnSync('python3', ['-m', 'pip', 'install', '--quiet', ...options, ...wheels], {
    encoding: 'utf8',
    // Nothing is installed into a Python.
    env: { ...env, PIP_REQUIRE_VIRTUALENV: 'false', PIP_DISABLE_PIP_VERSION_CHECK: 'true' },
  });
  if (pip.error) throw new Error('python3 is needed');
  if (pip.status !== 0) throw new Error(pip.stderr.trim().split('\n').at(-1)?.replace('ERROR: ', ''));
}

/** Fills the cache through the user's pip, whole or not at all, and gives the folder. Throws one line. */
export function fetchToolkit(env = process.env): string {
  const folder = fetchedFolder(env);
  let partial: string | undefined;
  try {
    mkdirSync(folder, { recursive: true });
    partial = mkdtempSync(`${folder}-partial-`);
    const [rest, sanitizer] = [path.join(partial, 'rest'), path.join(partial, 'sanitizer')];
    installWheels(rest, (name) => name !== SANITIZER, env);
    installWheels(sanitizer, (name) => name === SANITIZER, env);
    renameSync(path.join(sanitizer, FOLDER_IN_WHEELS), path.join(rest, FOLDER_IN_WHEELS, 'compute-sanitizer'));
    // Another build may have got there first.
    if (isUsable(folder)) return folder;
    rmSync(folder, { recursive: true, force: true });
    renameSync(path.join(rest, FOLDER_IN_WHEELS), folder);
    return folder;
  } catch (cause) {
    const remedy = 'set CUDA_HOME to a toolkit of CUDA 12.4 or later, with nvcc, CUPTI and compute-sanitizer';
    throw new Error(`pip could not fetch CUDA's headers and compiler (${(cause as Error).message}); ${remedy}`, {
      cause,
    });
  } finally {
    if (partial) rmSync(partial, { recursive: true, force: true });
  }
}
