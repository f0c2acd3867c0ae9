import { listTraceFiles } from '../../collector/read-trace.ts';
import { withQuietTrace } from '../open-trace.ts';
import { checkReportOutput, writeReport, type ReportOptions, type WrittenReport } from './write-report.ts';

export async function report(
  paths: string[],
  output: string,
  options: ReportOptions = {},
  withTrace = withQuietTrace,
): Promise<WrittenReport> {
  // Before the import, which may take a while.
  await checkReportOutput(output, await listTraceFiles(paths));
  return withTrace(paths, (trace) => writeReport(trace, output, options), { keepFile: true });
}
