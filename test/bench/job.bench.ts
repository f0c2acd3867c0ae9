// Time and memory as a job grows to a thousand small ranks, each a copy of one real agent log.
// `node test/bench/job.bench.ts RANKS` takes another size.
import path from 'node:path';
import { PACKAGE_ROOT } from '../../service/paths.ts';
import { scratchFolder } from '../../service/scratch.ts';
import { copyAsRanks } from '../support/ranks.ts';
import { buildCli, measureCommand, type ImportCost } from './measure-import.ts';

const RECORDING = path.join(PACKAGE_ROOT, 'test/fixtures/waste/slice_keeps_base.good');
const MANY = Number(process.argv[2] ?? 1000);
const FEW = Math.ceil(MANY / 10);

buildCli();

function measure(ranks: number): Map<string, ImportCost> {
  const logs = path.join(scratchFolder().path, 'logs');
  const database = `${logs}.memlane`;
  copyAsRanks(RECORDING, logs, Array(ranks).keys());
  const others = ['summary', 'check', 'whatif', 'explain'].map((command) => [command, database]);
  return new Map([['import', logs, '-o', database], ...others].map((words) => [words[0]!, measureCommand(words)]));
}

const [few, many] = [measure(FEW), measure(MANY)];
console.log(
  `| Command | CPU time at ${FEW} ranks, s | At ${MANY} | Ratio | Memory at ${FEW}, MiB | At ${MANY} | Ratio |`,
);
console.log('|---|--:|--:|--:|--:|--:|--:|');
for (const [command, small] of few) {
  const cells = (figure: 'cpuSeconds' | 'peakMiB', digits: number) => {
    const [a, b] = [small[figure], many.get(command)![figure]];
    return `${a.toFixed(digits)} | ${b.toFixed(digits)} | ${(b / a).toFixed(2)}`;
  };
  console.log(`| \`${command}\` | ${cells('cpuSeconds', 1)} | ${cells('peakMiB', 0)} |`);
}
