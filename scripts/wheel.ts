// `npm run wheel [-- --portable]`: builds dist/memlane-*.whl, which holds all of Memlane but the desktop window.
import { spawnSync } from 'node:child_process';
import { globSync, rmSync, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { findToolkit } from '../collector/agent/cuda-toolkit.ts';
import { mustRunNode } from './steps.ts';

const { portable } = parseArgs({ options: { portable: { type: 'boolean' } } }).values;
const wheels = () => globSync('dist/memlane-*.whl');

function mustRun(program: string, ...args: string[]): void {
  const { status, error } = spawnSync(program, args, { stdio: 'inherit' });
  if (error) console.error(`Building the wheel needs ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/** Builds the agent for old systems, and gives build.py's arguments for such a wheel. */
function buildPortable(): string[] {
  const make = ['-s', `-j${availableParallelism()}`, '-C', 'collector/agent'];
  const agent = path.resolve('build/wheel/agent');
  mustRun('make', ...make, 'release', `OUT=${agent}`, `CUDA_HOME=${findToolkit() ?? ''}`);
  return ['--compile-addon', agent];
}

mustRunNode('scripts/build.ts');
const parts = portable ? buildPortable() : ['dist/agent'];
// One of another version or platform would make `pip install dist/memlane-*.whl` ambiguous.
for (const stale of wheels()) rmSync(stale);
mustRun('python3', 'collector/agent/wheel/build.py', ...parts, 'dist');
for (const wheel of wheels()) console.log(`Wrote ${wheel} (${(statSync(wheel).size / 1e6).toFixed(1)} MB)`);
if (!portable) console.log('For hosts with an older glibc than its name gives, run `npm run wheel -- --portable`.');
