import type { Query } from './answer.ts';

const SQL_LIMIT_SECONDS = 30;
/** These read the whole trace, as the insights do. */
const SEARCHES = ['search', 'matchTimes'];

/** A thread or process with the trace open. */
export interface QueryWorker {
  ask(query: Query): Promise<string>;
  /** Ends it at once, even in the middle of a query. Unanswered queries fail with `reason`. */
  kill(reason: Error): void;
  readonly alive: boolean;
}

export type Job = 'views' | 'insights' | 'sql';

/** Gives each kind of query a worker of its own, so that the timeline never waits for a slow one. */
export function routeQueries(start: (job: Job) => QueryWorker): (query: Query) => Promise<string> {
  const workers = new Map<Job, QueryWorker>();
  let runningSql: QueryWorker | undefined;

  function workerFor(job: Job): QueryWorker {
    let worker = workers.get(job);
    if (!worker?.alive) workers.set(job, (worker = start(job)));
    return worker;
  }

  // SQLite cannot be interrupted from JavaScript, so a runaway query goes with its worker.
  async function askSql(query: Query): Promise<string> {
    runningSql?.kill(new Error('A newer query replaced this one.'));
    const worker = (runningSql = workerFor('sql'));
    const tooSlow = `The query was stopped after ${SQL_LIMIT_SECONDS} seconds. The memlane sql command has no limit.`;
    const timer = setTimeout(() => worker.kill(new Error(tooSlow)), SQL_LIMIT_SECONDS * 1000);
    try {
      return await worker.ask(query);
    } finally {
      clearTimeout(timer);
      if (runningSql === worker) runningSql = undefined;
    }
  }

  return async (query) => {
    if (query.target === 'insights' || SEARCHES.includes(query.method)) return workerFor('insights').ask(query);
    return query.method === 'sql' ? askSql(query) : workerFor('views').ask(query);
  };
}
