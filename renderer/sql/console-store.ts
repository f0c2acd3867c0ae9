// The SQL console's text and results, which outlast its tab. A source runs one query at a time: a new one stops the last.
import { createStore, useStore } from 'zustand';
import type { SqlResult, TraceSource } from '../../db/queries/trace-source.ts';
import { useTrace } from '../state/context.ts';
import { toError } from '../ui/useQuery.ts';
import { EXAMPLES } from './examples.ts';

const MOST_ROWS = 1000;
const MOST_KEPT = 20;

/** Each view with its columns. */
const SCHEMA_QUERY = `SELECT v.name, group_concat(c.name, ', ')
FROM sqlite_schema v, pragma_table_info(v.name) c
WHERE v.type = 'view' AND substr(v.name, 1, 1) <> '_'
GROUP BY v.name`;

export interface Outcome {
  running?: boolean;
  result?: SqlResult;
  error?: Error;
}

export interface Sheet {
  text: string;
  outcome: Outcome;
}

interface Console extends Sheet {
  schema: Outcome;
  /** The user's own queries that another has displaced, the latest first. */
  kept: Sheet[];
  type(text: string): void;
  run(): Promise<void>;
  stop(): Promise<void>;
  /** Shows another query, and keeps the user's own. */
  open(sheet: Sheet): void;
}

const isOwn = (text: string): boolean => text.trim() !== '' && EXAMPLES.every(({ query }) => query !== text);

function createConsole(source: TraceSource) {
  const ask = (query: string): Promise<Outcome> =>
    source.sql({ query, maxRows: MOST_ROWS }).then(
      (result) => ({ result }),
      (thrown) => ({ error: toError(thrown) }),
    );
  let latest = 0;
  const store = createStore<Console>()((set, get) => ({
    text: EXAMPLES[0].query,
    outcome: {},
    schema: {},
    kept: [],
    type: (text) => set({ text }),
    async run() {
      const [turn, { text }] = [++latest, get()];
      set({ outcome: { running: true } });
      await schemaRead;
      if (turn !== latest) return;
      const outcome = await ask(text);
      if (turn === latest) set({ outcome });
      // The list of views may have been asked for while a connection was down.
      if (turn === latest && outcome.result && get().schema.error) schemaRead = readSchema();
    },
    async stop() {
      const turn = ++latest;
      set({ outcome: {} });
      await schemaRead;
      if (turn === latest) await ask('SELECT 1');
    },
    open(sheet) {
      const { text, outcome, kept, stop } = get();
      if (outcome.running) void stop();
      const displaced = isOwn(text) ? [{ text, outcome: get().outcome }] : [];
      const others = kept.filter((other) => other.text !== text && other.text !== sheet.text);
      set({ ...sheet, kept: [...displaced, ...others].slice(0, MOST_KEPT) });
    },
  }));
  const readSchema = (): Promise<void> => ask(SCHEMA_QUERY).then((schema) => store.setState({ schema }));
  let schemaRead = readSchema();
  return store;
}

const consoles = new WeakMap<TraceSource, ReturnType<typeof createConsole>>();

function consoleOf(source: TraceSource) {
  if (!consoles.has(source)) consoles.set(source, createConsole(source));
  return consoles.get(source)!;
}

export const useConsole = (): Console => useStore(consoleOf(useTrace().source));
