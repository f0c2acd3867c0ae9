// Queries as messages, for the app and the report, which both run them away from the page.
import type { Insights } from '../insights/insights.ts';
import type { TraceSource } from '../trace-source.ts';

export interface Answerers {
  source: TraceSource;
  insights: Insights;
}

export interface Query {
  target: keyof Answerers;
  method: string;
  argument?: unknown;
}

const METHODS: { [Target in keyof Answerers]: Record<keyof Answerers[Target], true> } = {
  source: {
    overview: true,
    folds: true,
    levels: true,
    highestLevels: true,
    laneWindow: true,
    ranges: true,
    activities: true,
    search: true,
    matchTimes: true,
    streamVariables: true,
    findings: true,
    ledger: true,
    block: true,
    idleSince: true,
    operation: true,
    stack: true,
    excerpt: true,
    usageByStack: true,
    addressMap: true,
    liveBlocks: true,
    sql: true,
  },
  insights: { explain: true, whatIf: true, profile: true, diff: true, steps: true, stackedUsage: true },
};

/** The answer is JSON, which crosses between processes faster than an object does. */
export async function answer(answerers: Answerers, { target, method, argument }: Query): Promise<string> {
  if (!Object.hasOwn(METHODS[target], method)) throw new Error(`There is no query named ${method}.`);
  const answerer = answerers[target];
  return JSON.stringify(await Reflect.apply(Reflect.get(answerer, method), answerer, [argument]));
}

/** The asking side of `answer`. */
export function remoteAnswerers(ask: (query: Query) => Promise<string>): Answerers {
  const stand = (target: keyof Answerers) =>
    Object.fromEntries(
      Object.keys(METHODS[target]).map((method) => [
        method,
        async (argument?: unknown) => JSON.parse(await ask({ target, method, argument })),
      ]),
    );
  return { source: stand('source') as unknown as TraceSource, insights: stand('insights') as unknown as Insights };
}
