// The program of a utility process. It does all that reads or writes a trace, so that the main process never waits.
import { createBirpc } from 'birpc';
import { openTrace } from '../cli/open-trace.ts';
import type { Progress } from '../cli/progress.ts';
import { openDatabase } from '../db/database.ts';
import { createNodeDriver } from '../db/node-driver.ts';
import { createTraceSource } from '../db/queries/create-trace-source.ts';
import { createInsights } from '../db/queries/insights/create-insights.ts';
import { answer, type Answerers, type Query } from '../db/queries/remote/answer.ts';

export interface ServiceEvents {
  progress(progress: Progress): void;
  grew(): void;
}

const PROGRESS_INTERVAL_MS = 80;

let answerers: Answerers | undefined;

function connect(database: string): Answerers {
  const driver = createNodeDriver(openDatabase(database));
  return { source: createTraceSource(driver), insights: createInsights(driver) };
}

const service = {
  /** Gives the path of the database. A temporary one lasts as long as this process. */
  async open(paths: string[]): Promise<string> {
    let reported = 0;
    const { databasePath, source, driver } = await openTrace(paths, {
      onProgress(progress) {
        if (performance.now() - reported < PROGRESS_INTERVAL_MS && progress.done < progress.total) return;
        reported = performance.now();
        void main.progress.asEvent(progress);
      },
    });
    answerers = { source, insights: createInsights(driver) };
    return databasePath;
  },

  ask: (database: string, query: Query): Promise<string> => answer((answerers ??= connect(database)), query),
};
export type TraceService = typeof service;

const main = createBirpc<ServiceEvents, TraceService>(service, {
  post: (message) => process.parentPort.postMessage(message),
  on: (listener) => process.parentPort.on('message', ({ data }) => listener(data)),
});
