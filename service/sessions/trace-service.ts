// All that reads or writes a session's trace. It runs in a process of its own, which can be killed within a query.
import { createBirpc } from 'birpc';
import { listTraceFiles } from '../../collector/read-trace.ts';
import { followLogs, type FollowedLogs } from '../record/follow-logs.ts';
import { checkOutput } from '../import/check-output.ts';
import { importTraces, type ImportOptions } from '../import/import-traces.ts';
import { openTrace, type OpenTrace } from '../open-trace.ts';
import type { Progress } from '../progress.ts';
import { checkReportOutput, writeReport, type ReportOptions } from '../report/write-report.ts';
import { createInsights } from '../../db/queries/insights/create-insights.ts';
import { answer, type Query } from '../../db/queries/remote/answer.ts';
import { withAccepted } from './accepted.ts';
import { openBoundedSql, type BoundedSql } from './bounded-sql.ts';
import type { AcceptingFiles } from './messages.ts';

export interface ServiceEvents {
  progress(progress: Progress): void;
}

export type Reading = Pick<ImportOptions, 'title' | 'ranks'>;

const PROGRESS_INTERVAL_MS = 80;

/** One end of a pipe between two processes. */
export interface Channel {
  post(message: unknown): void;
  on(listener: (message: unknown) => void): void;
}

/** What was opened may be gone by now, which is all the more reason to save. */
const filesOf = (opened: string[]): Promise<string[]> => listTraceFiles(opened).catch(() => []);

function createTraceService(events: ServiceEvents) {
  /** A process serves one trace: the one that it imported, or the database that its first call names. */
  let trace: Promise<OpenTrace> | undefined;
  const traceAt = (database: string) => (trace ??= openTrace([database]));

  let boundedSql: Promise<BoundedSql> | undefined;
  let followed: FollowedLogs;
  let lastProgress = 0;

  function onProgress(progress: Progress): void {
    if (performance.now() - lastProgress < PROGRESS_INTERVAL_MS && progress.done < progress.total) return;
    lastProgress = performance.now();
    events.progress(progress);
  }

  return {
    async open(paths: string[], reading: Reading): Promise<{ database: string; title: string }> {
      const { databasePath, source } = await (trace = openTrace(paths, { ...reading, onProgress }));
      return { database: databasePath, title: (await source.overview()).title };
    },

    async ask(database: string, query: Query, accepting: AcceptingFiles): Promise<string> {
      const opened = await traceAt(database);
      return answer({ source: withAccepted(opened, accepting), insights: createInsights(opened.driver) }, query);
    },

    async sql(database: string, { argument }: Query): Promise<string> {
      return (await (boundedSql ??= openBoundedSql(database)))(argument as Parameters<BoundedSql>[0]);
    },

    /** Gives whether some frame of the trace lies in this file. */
    async namesFile(database: string, file: string): Promise<boolean> {
      return (await traceAt(database)).driver.all('SELECT 1 FROM _frame WHERE file = ? LIMIT 1', file).length > 0;
    },

    follow(logs: string[], database: string, title: string): void {
      followed = followLogs(logs, database, { title });
    },

    /** Gives whether the followed logs have grown. */
    poll: (): Promise<boolean> => followed.poll(),

    async save(trace: string, output: string, reading: Reading, opened: string[]): Promise<void> {
      await checkOutput(output, opened, await filesOf(opened));
      await importTraces([trace], output, reading);
    },

    async report(database: string, output: string, options: ReportOptions, opened: string[]) {
      await checkReportOutput(output, await filesOf(opened));
      return writeReport(await traceAt(database), output, options);
    },
  };
}

export type TraceService = ReturnType<typeof createTraceService>;

export function serveTrace(channel: Channel): void {
  const service = createTraceService({ progress: (progress): void => void session.progress.asEvent(progress) });
  const session = createBirpc<ServiceEvents, TraceService>(service, channel);
}
