// Importing an agent log, against the time that the program took to write it. The log is a real recording of
// `train.py plain` with its steady step repeated.
// Usage: node test/bench/agent-log.bench.ts [--quick] [RECORDING], where --quick leaves out the ten million events.
import assert from 'node:assert/strict';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { withTrace } from '../../cli/with-trace.ts';
import { scratchFolder } from '../../service/scratch.ts';
import { longLog, TRAINING } from './long-log.ts';
import { buildCli, measureImport } from './measure-import.ts';

const { values, positionals } = parseArgs({ options: { quick: { type: 'boolean' } }, allowPositionals: true });
const recording = positionals[0] ?? TRAINING;

buildCli();
console.log(
  '| Agent log | Run time | Import time | CPU time | Peak memory | Import / run |\n|---|--:|--:|--:|--:|--:|',
);
for (const millions of values.quick ? [1] : [1, 10]) {
  const scratch = scratchFolder();
  const [logs, database] = [path.join(scratch.path, 'logs'), path.join(scratch.path, 'run.memlane')];
  const runSeconds = longLog(recording, millions * 1e6, logs);
  const { seconds, cpuSeconds, peakMiB } = measureImport([logs], database);
  const findings = await withTrace(database, ({ source }) => source.findings());
  assert.deepEqual(
    findings.filter(({ severity }) => severity !== 'advice'),
    [],
  );
  const times = [runSeconds, seconds, cpuSeconds].map((time) => `${time.toFixed(1)} s`).join(' | ');
  console.log(
    `| ${millions} million events | ${times} | ${Math.round(peakMiB)} MiB | ${(seconds / runSeconds).toFixed(2)} |`,
  );
  scratch.remove();
}
