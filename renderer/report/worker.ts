// Answers a report's queries off the page's thread.
import { createBirpc } from 'birpc';
import { createInsights } from '../../db/queries/insights/create-insights.ts';
import { storedInsights, type StoredInsights } from '../../db/queries/insights/stored-insights.ts';
import { answer, type Answerers, type Query } from '../../db/queries/remote/answer.ts';
import { createTraceSource } from '../../db/queries/create-trace-source.ts';
import { createWasmDriver } from './wasm-driver.ts';

export interface ReportContent {
  sqlite: ArrayBuffer;
  database: ArrayBuffer;
  insights: StoredInsights;
}

async function load({ sqlite, database, insights }: ReportContent): Promise<Answerers> {
  const driver = await createWasmDriver(sqlite, database);
  const source = createTraceSource(driver);
  const { omitted } = await source.overview();
  return { source, insights: storedInsights(insights, omitted.length > 0 ? null : createInsights(driver)) };
}

let loaded: Promise<Answerers>;

const service = {
  async load(content: ReportContent): Promise<void> {
    await (loaded = load(content));
  },
  ask: async (query: Query): Promise<string> => answer(await loaded, query),
};
export type ReportService = typeof service;

createBirpc(service, {
  post: (message) => postMessage(message),
  on: (listener) => addEventListener('message', ({ data }) => listener(data)),
});
