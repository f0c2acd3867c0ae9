import type { Command } from 'commander';
import { formatBytes } from '../../analysis/units.ts';
import { withTrace } from '../with-trace.ts';
import { printable } from '../output.ts';
import {
  checkReportOutput,
  writeReport,
  type ReportOptions,
  type WrittenReport,
} from '../../service/report/write-report.ts';

export async function report(paths: string[], output: string, options: ReportOptions = {}): Promise<WrittenReport> {
  // Before the import, which may take a while.
  await checkReportOutput(output);
  return withTrace(paths, (trace) => writeReport(trace, output, options), { keepFile: true });
}

export function register(program: Command): void {
  program
    .command('report')
    .description("write one offline HTML file with the app's views")
    .argument('<trace...>', 'a trace file, a folder of them, or a Memlane database')
    .requiredOption('-o, --output <file>', 'the file to write, such as report.html')
    .option('--strip-paths', 'remove folders, host names and command lines')
    .option('--strip-source', 'remove source text')
    .action(async (paths: string[], { output, ...options }: ReportOptions & { output: string }) => {
      const { bytes, omitted } = await report(paths, output, options);
      console.log(printable(`Wrote ${output} (${formatBytes(bytes)})`));
      for (const sentence of omitted) console.log(`  ${printable(sentence)}`);
    });
}
