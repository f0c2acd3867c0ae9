// Import time as the number of ranks grows, each a snapshot of 100,000 events.
import assert from 'node:assert/strict';
import { copyFileSync } from 'node:fs';
import path from 'node:path';
import { withTrace } from '../../cli/with-trace.ts';
import { scratchFolder } from '../../service/scratch.ts';
import { longSnapshot } from './long-snapshot.ts';
import { buildCli, measureImport } from './measure-import.ts';

const RANKS = [1, 2, 4, 8, 16, 32, 64];

buildCli();
const folder = scratchFolder().path;
const database = path.join(folder, 'run.memlane');
const files = Array.from({ length: RANKS.at(-1)! }, (_, rank) => path.join(folder, `rank${rank}.pickle`));
for (const file of files) copyFileSync(longSnapshot(100_000), file);

console.log(
  '| Ranks | Import time | CPU time | Peak memory | Time per rank | Against one rank |\n|--:|--:|--:|--:|--:|--:|',
);
let oneRank: number | undefined;
for (const ranks of RANKS) {
  const { seconds, cpuSeconds, peakMiB } = measureImport(files.slice(0, ranks), database);
  assert.equal((await withTrace(database, ({ source }) => source.overview())).processes.length, ranks);
  const perRank = seconds / ranks;
  oneRank ??= perRank;
  const totals = `${seconds.toFixed(1)} s | ${cpuSeconds.toFixed(1)} s | ${Math.round(peakMiB)} MiB`;
  console.log(`| ${ranks} | ${totals} | ${perRank.toFixed(2)} s | ${(perRank / oneRank).toFixed(2)} |`);
}
