import { useRef, useState } from 'react';
import type { SqlResult } from '../../db/queries/trace-source.ts';
import { useTrace } from '../state/context.ts';
import { toError, useQuery } from '../ui/useQuery.ts';

const MOST_ROWS = 1000;

/** Each view with its columns. */
const SCHEMA_QUERY = `SELECT v.name, group_concat(c.name, ', ')
FROM sqlite_schema v, pragma_table_info(v.name) c
WHERE v.type = 'view' AND substr(v.name, 1, 1) <> '_'
GROUP BY v.name`;

/** The console's queries. A source runs one at a time: a new one stops the one that is running. */
export function useSql() {
  const { source } = useTrace();
  const [outcome, setOutcome] = useState<{ running?: boolean; result?: SqlResult; error?: Error }>({});
  const latest = useRef(0);
  const schemaRead = useRef<Promise<unknown>>(undefined);
  const ask = (query: string) => source.sql({ query, maxRows: MOST_ROWS });

  const schema = useQuery(() => {
    const answer = ask(SCHEMA_QUERY);
    schemaRead.current = Promise.allSettled([answer]);
    return answer;
  }, [source]);

  async function run(query: string) {
    const turn = ++latest.current;
    setOutcome({ running: true });
    await schemaRead.current;
    if (turn !== latest.current) return;
    const ended = await ask(query).then(
      (result) => ({ result }),
      (thrown) => ({ error: toError(thrown) }),
    );
    if (turn === latest.current) setOutcome(ended);
  }

  async function stop() {
    latest.current++;
    setOutcome({});
    await schemaRead.current;
    await Promise.allSettled([ask('SELECT 1')]);
  }

  return { ...outcome, schema, run, stop };
}
