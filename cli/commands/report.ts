import type { Command } from 'commander';
import { formatBytes } from '../../analysis/units.ts';
import { report, type ReportRequest } from '../../service/report/report.ts';
import { printable } from '../output.ts';
import { rankOption, type RankOption } from '../rank-option.ts';
import { withRanks } from '../with-trace.ts';

export function register(program: Command): void {
  program
    .command('report')
    .description("write one offline HTML file with the app's views")
    .argument('<trace...>', 'a trace file, a folder of them, or a Memlane database')
    .requiredOption('-o, --output <file>', 'the file to write, such as report.html')
    .option('--compare <before>', 'an earlier run, whose peak the report compares with this one')
    .addOption(rankOption())
    .option('--strip-paths', 'remove folders, host names and command lines')
    .option('--strip-source', 'remove source text')
    .action(async (paths: string[], { output, rank, ...options }: ReportRequest & RankOption & { output: string }) => {
      const { bytes, omitted } = await report(paths, output, options, withRanks(rank));
      console.log(printable(`Wrote ${output} (${formatBytes(bytes)})`));
      for (const sentence of omitted) console.log(`  ${printable(sentence)}`);
    });
}
