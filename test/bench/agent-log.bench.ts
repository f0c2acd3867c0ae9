// Importing and checking an agent log, against the time that the program took to write it. The log is a real recording
// of `train.py plain` with its steady steps repeated.
// Usage: node test/bench/agent-log.bench.ts [--quick] [RECORDING], where --quick leaves out the ten million events.
import path from 'node:path';
import { parseArgs } from 'node:util';
import { scratchFolder } from '../../service/scratch.ts';
import { longLog } from './long-log.ts';
import { buildCli, measureCommand, measureImport } from './measure-import.ts';

const { values, positionals } = parseArgs({ options: { quick: { type: 'boolean' } }, allowPositionals: true });
const recording = positionals[0] ?? path.resolve(import.meta.dirname, '../agent/fixtures/training-v2');

buildCli();
console.log('| Events | Recorded | Command | Time | Ratio | CPU time | Peak memory |\n|---|--:|---|--:|--:|--:|--:|');
for (const millions of values.quick ? [1] : [1, 10]) {
  const scratch = scratchFolder();
  const logs = path.join(scratch.path, 'logs');
  const recorded = longLog(recording, millions * 1e6, logs);
  const costs = {
    // It must exit 0: the repeats of a correct step are correct.
    check: measureCommand(['check', logs]),
    import: measureImport([logs], path.join(scratch.path, 'run.memlane')),
  };
  for (const [command, { seconds, cpuSeconds, peakMiB }] of Object.entries(costs)) {
    const [run, time, cpuTime] = [recorded, seconds, cpuSeconds].map((each) => `${each.toFixed(1)} s`);
    const cells = [run, `\`${command}\``, time, (seconds / recorded).toFixed(2), cpuTime, `${Math.round(peakMiB)} MiB`];
    console.log(`| ${millions} million | ${cells.join(' | ')} |`);
  }
  scratch.remove();
}
