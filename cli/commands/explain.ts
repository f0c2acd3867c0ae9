import type { Command } from 'commander';
import { explain } from '../../service/explain.ts';
import { type Detail, formatExplanation } from '../explain/format-explanation.ts';
import { jobLead, joinSections, TRACES_HELP } from '../insights/print.ts';
import { printJson } from '../output.ts';
import { rankOption, type RankOption } from '../rank-option.ts';
import { withRanks } from '../with-trace.ts';

type Options = Detail & RankOption & { json?: boolean; own?: string[] };

export function register(program: Command): void {
  program
    .command('explain')
    .description('say what to free, who owns the peak, why memory ran out, what leaks, and what to do')
    .argument('<trace...>', TRACES_HELP)
    .addOption(rankOption())
    .option('--all', 'explain every GPU, not only one of each kind')
    .option('--long', 'print every section, with longer lists')
    .option('--own <packages>', 'installed packages that count as your code, with commas between', (list) =>
      list.split(','),
    )
    .option('--json', 'print JSON')
    .action(async (paths: string[], { json, own, rank, ...detail }: Options) => {
      const result = await explain(paths, withRanks(rank), { own });
      if (json) printJson(result);
      else console.log(joinSections([jobLead(result.job), formatExplanation(result, detail)]));
    });
}
