import type { Command } from 'commander';
import { sumOf } from '../../analysis/sum.ts';
import { nameProcesses } from '../../analysis/job/ranks.ts';
import { gapSentences } from '../../analysis/job/words.ts';
import { plural } from '../../analysis/units.ts';
import { roster } from '../../db/queries/job/roster.ts';
import { readTrace } from '../../db/queries/stored-trace.ts';
import { importTraces } from '../../service/import/import-traces.ts';
import { printable } from '../output.ts';
import { rankOption, type RankOption } from '../rank-option.ts';
import { withProgress, withTrace } from '../with-trace.ts';

async function importCommand(paths: string[], { output, rank }: { output: string } & RankOption): Promise<void> {
  await withProgress((options) => importTraces(paths, output, { ...options, ranks: rank }));
  const [{ processes, lanes }, job] = await withTrace(
    output,
    async ({ source, driver }) => [await source.overview(), readTrace(driver, roster)] as const,
  );
  const total = (what: 'blocks' | 'operations') => sumOf(lanes, (lane) => lane[what]);
  const contents = [
    job.dumps > job.processes
      ? `${plural(job.processes, 'process', 'processes')} in ${plural(job.dumps, 'dump')}`
      : plural(processes.length, 'process', 'processes'),
    plural(total('blocks'), 'block'),
    ...(total('operations') > 0 ? [plural(total('operations'), 'operation')] : []),
  ];
  console.log(printable(`Wrote ${output}: ${contents.join(', ')}`));
  for (const sentence of gapSentences(job)) console.log(printable(sentence));
  const notes = processes.flatMap((process) =>
    process.notes
      .filter(({ kind }) => kind === 'notice' || kind === 'cut-short')
      .map(({ text }) => ({ ...process, text })),
  );
  for (const [text, alike] of Map.groupBy(notes, (note) => note.text)) {
    console.log(
      printable(`${alike.length > 1 ? nameProcesses(alike.map(({ name }) => name)) : alike[0]!.file}: ${text}`),
    );
  }
}

export function register(program: Command): void {
  program
    .command('import')
    .description('import traces into one database, merging ranks and processes')
    .argument('<trace...>', 'trace files, folders of them, or Memlane databases')
    .requiredOption('-o, --output <file>', 'the database to write, such as run.memlane')
    .addOption(rankOption('keep only these ranks'))
    .action(importCommand);
}
