import type { EvidenceTally } from '../../../analysis/records.ts';
import { sumOf } from '../../../analysis/sum.ts';
import { processOf } from '../../ids.ts';
import { roster } from '../job/roster.ts';
import { overview } from '../overview.ts';
import { perTrace, type StoredTrace } from '../stored-trace.ts';
import type { LedgerView } from '../trace-source.ts';
import { olderRulesOf, scopeOf } from './scope.ts';
import { unseen } from './unseen.ts';

type Counts = Omit<EvidenceTally, 'setAside'>;

function evidence(trace: StoredTrace): EvidenceTally | null {
  const rows = trace.driver.all<Counts & { id: number }>('SELECT * FROM _evidence');
  const counted = new Set(rows.map(({ id }) => processOf(id)));
  if (overview(trace).processes.some(({ id, sees }) => sees.accesses && !counted.has(id))) return null;
  const total = (grade: keyof Counts) => sumOf(rows, (row) => row[grade]);
  return {
    observed: total('observed'),
    declared: total('declared'),
    guessed: total('guessed'),
    setAside: trace.driver.all(
      'SELECT heuristic, reason, sum(count) AS count FROM _set_aside GROUP BY heuristic ORDER BY 3 DESC, 1',
    ),
  };
}

export const sharedMemoryChecked = ({ driver }: StoredTrace): boolean =>
  driver.all(`SELECT 1 FROM _unseen WHERE kind = 'racecheck-only' LIMIT 1`).length > 0;

export const ledger = perTrace((trace): LedgerView => {
  const seen = { unseen: unseen(trace), evidence: evidence(trace), sharedMemoryChecked: sharedMemoryChecked(trace) };
  return {
    ...seen,
    scope: scopeOf(overview(trace), seen, roster(trace).chosenRanks),
    olderRules: olderRulesOf(overview(trace)),
  };
});
