import { listTraceFiles } from '../../collector/read-trace.ts';
import { withQuietTrace, type OpenTrace } from '../open-trace.ts';
import { checkReportOutput, writeReport, type ReportOptions, type WrittenReport } from './write-report.ts';

export interface ReportRequest extends Omit<ReportOptions, 'earlier'> {
  /** The path of a run to compare with. */
  compare?: string;
}

export async function report(
  paths: string[],
  output: string,
  { compare, ...options }: ReportRequest = {},
  withTrace = withQuietTrace,
): Promise<WrittenReport> {
  // Before the import, which may take a while.
  await checkReportOutput(output, await listTraceFiles([...paths, ...(compare ? [compare] : [])]));
  const write = (earlier?: OpenTrace) =>
    withTrace(paths, (trace) => writeReport(trace, output, { ...options, earlier: earlier?.driver }), {
      keepFile: true,
    });
  return compare ? withTrace(compare, write) : write();
}
