// The program of a utility process. It does all that reads or writes a trace, so that the main process never waits.
import { createBirpc } from 'birpc';
import { followLogs, type FollowedLogs } from '../service/follow-logs.ts';
import { importTraces } from '../service/import/import-traces.ts';
import { openTrace, type OpenTrace } from '../service/open-trace.ts';
import type { Progress } from '../service/progress.ts';
import { writeReport, type ReportOptions } from '../service/report/write-report.ts';
import { createInsights } from '../db/queries/insights/create-insights.ts';
import { answer, type Query } from '../db/queries/remote/answer.ts';

export interface ServiceEvents {
  progress(progress: Progress): void;
}

const PROGRESS_INTERVAL_MS = 80;

/** A process serves one trace: the one that it imported, or the database that its first call names. */
let trace: Promise<OpenTrace> | undefined;
const traceAt = (database: string) => (trace ??= openTrace([database]));

let followed: FollowedLogs;
let lastProgress = 0;

function onProgress(progress: Progress): void {
  if (performance.now() - lastProgress < PROGRESS_INTERVAL_MS && progress.done < progress.total) return;
  lastProgress = performance.now();
  void main.progress.asEvent(progress);
}

const service = {
  async open(paths: string[], title?: string): Promise<{ database: string; title: string }> {
    const { databasePath, source } = await (trace = openTrace(paths, { title, onProgress }));
    return { database: databasePath, title: (await source.overview()).title };
  },

  async ask(database: string, query: Query): Promise<string> {
    const { source, driver } = await traceAt(database);
    return answer({ source, insights: createInsights(driver) }, query);
  },

  follow(folder: string, database: string, title: string): void {
    followed = followLogs(folder, database, { title });
  },

  /** Gives whether the followed logs have grown. */
  poll: (): Promise<boolean> => followed.poll(),

  save: (trace: string, output: string, title: string) => importTraces([trace], output, { title }),

  report: async (database: string, output: string, options: ReportOptions) =>
    writeReport(await traceAt(database), output, options),
};
export type TraceService = typeof service;

const main = createBirpc<ServiceEvents, TraceService>(service, {
  post: (message) => process.parentPort.postMessage(message),
  on: (listener) => process.parentPort.on('message', ({ data }) => listener(data)),
});
