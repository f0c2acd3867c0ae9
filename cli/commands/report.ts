import type { Command } from 'commander';
import { formatBytes } from '../../analysis/units.ts';
import { report } from '../../service/report/report.ts';
import type { ReportOptions } from '../../service/report/write-report.ts';
import { printable } from '../output.ts';
import { withTrace } from '../with-trace.ts';

export function register(program: Command): void {
  program
    .command('report')
    .description("write one offline HTML file with the app's views")
    .argument('<trace...>', 'a trace file, a folder of them, or a Memlane database')
    .requiredOption('-o, --output <file>', 'the file to write, such as report.html')
    .option('--strip-paths', 'remove folders, host names and command lines')
    .option('--strip-source', 'remove source text')
    .action(async (paths: string[], { output, ...options }: ReportOptions & { output: string }) => {
      const { bytes, omitted } = await report(paths, output, options, withTrace);
      console.log(printable(`Wrote ${output} (${formatBytes(bytes)})`));
      for (const sentence of omitted) console.log(`  ${printable(sentence)}`);
    });
}
