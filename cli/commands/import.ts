import type { Command } from 'commander';
import { sumOf } from '../../analysis/sum.ts';
import { plural } from '../../analysis/units.ts';
import { importTraces } from '../../service/import/import-traces.ts';
import { printable } from '../output.ts';
import { withProgress, withTrace } from '../with-trace.ts';

async function importCommand(paths: string[], output: string): Promise<void> {
  await withProgress((options) => importTraces(paths, output, options));
  const { processes, lanes } = await withTrace(output, ({ source }) => source.overview());
  const total = (what: 'blocks' | 'operations') => sumOf(lanes, (lane) => lane[what]);
  const contents = [
    plural(processes.length, 'process', 'processes'),
    plural(total('blocks'), 'block'),
    ...(total('operations') > 0 ? [plural(total('operations'), 'operation')] : []),
  ];
  console.log(printable(`Wrote ${output}: ${contents.join(', ')}`));
  for (const { file, notes } of processes) {
    for (const { kind, text } of notes) {
      if (kind === 'notice' || kind === 'cut-short') console.log(printable(`${file}: ${text}`));
    }
  }
}

export function register(program: Command): void {
  program
    .command('import')
    .description('import traces into one database, merging ranks and processes')
    .argument('<trace...>', 'trace files, folders of them, or Memlane databases')
    .requiredOption('-o, --output <file>', 'the database to write, such as run.memlane')
    .action((paths: string[], { output }: { output: string }) => importCommand(paths, output));
}
