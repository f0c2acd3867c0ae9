import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import path from 'node:path';
import { PACKAGE_ROOT } from '../../service/paths.ts';

export interface ImportCost {
  seconds: number;
  cpuSeconds: number;
  peakMiB: number;
}

const REPORT_USAGE = `data:text/javascript,import { isMainThread } from 'node:worker_threads';
  if (isMainThread) process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`;

export function buildCli(): void {
  execFileSync(process.execPath, [path.join(PACKAGE_ROOT, 'scripts/build.ts'), 'cli'], { stdio: 'inherit' });
}

/** A whole run of the built `memlane`, from Node's start. */
export function measureCommand(words: string[], exitCode = 0): ImportCost {
  const command = ['--import', REPORT_USAGE, path.join(PACKAGE_ROOT, 'bin/memlane.js'), ...words];
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, command, {
    encoding: 'utf8',
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const seconds = (performance.now() - start) / 1000;
  assert.equal(status, exitCode, stderr);
  const usage: NodeJS.ResourceUsage = JSON.parse(stderr.trimEnd().split('\n').at(-1)!);
  return { seconds, cpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6, peakMiB: usage.maxRSS / 1024 };
}

export const measureImport = (inputs: string[], output: string) => measureCommand(['import', ...inputs, '-o', output]);
