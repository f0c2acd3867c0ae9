import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { PACKAGE_ROOT } from '../../service/paths.ts';

export interface ImportCost {
  seconds: number;
  cpuSeconds: number;
  peakMiB: number;
}

const REPORT_USAGE = `data:text/javascript,import { isMainThread } from 'node:worker_threads';
  if (isMainThread) process.on('exit', () => console.log(JSON.stringify(process.resourceUsage())))`;

export function buildCli(): void {
  execFileSync(process.execPath, [path.join(PACKAGE_ROOT, 'scripts/build.ts'), 'cli'], { stdio: 'inherit' });
}

/** A whole run of the built `memlane import`, from Node's start. */
export function measureImport(inputs: string[], output: string): ImportCost {
  const command = [
    '--import',
    REPORT_USAGE,
    path.join(PACKAGE_ROOT, 'bin/memlane.js'),
    'import',
    ...inputs,
    '-o',
    output,
  ];
  const start = performance.now();
  const stdout = execFileSync(process.execPath, command, { encoding: 'utf8' });
  const seconds = (performance.now() - start) / 1000;
  const usage: NodeJS.ResourceUsage = JSON.parse(stdout.trimEnd().split('\n').at(-1)!);
  return { seconds, cpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6, peakMiB: usage.maxRSS / 1024 };
}
