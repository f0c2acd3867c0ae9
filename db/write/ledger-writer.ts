import type { AnalysisResult, Unseen } from '../../analysis/records.ts';
import { globalId, idRange } from '../ids.ts';
import type { ProcessScope } from './scope.ts';

const LEDGER_TABLES = ['_unseen', '_unseen_site', '_evidence', '_set_aside'] as const;

/** The analysis cannot tell a preview from a result, so the writer adds this. */
export const UNFINISHED: Unseen = {
  kind: 'cut-short',
  open: true,
  count: 1,
  subject: 'the end of the run',
  message: 'The recording had not finished when this was read.',
  remedy: 'Check again once the program has ended.',
  sites: [],
};

/** Replaces what an earlier preview stored. */
export function saveLedger({ tables, process, declared }: ProcessScope, { unseen, evidence }: AnalysisResult): void {
  const rows: Record<(typeof LEDGER_TABLES)[number], (string | number)[][]> = {
    _unseen: unseen.map(({ kind, open, count, subject, message, remedy }) => {
      return [kind, Number(open), count, subject, message, remedy];
    }),
    _unseen_site: unseen.flatMap(({ sites }, index) =>
      sites.flatMap((site) => declared.stack(site) ?? []).map((stack) => [index + 1, stack]),
    ),
    _evidence: [[evidence.observed, evidence.declared, evidence.guessed]],
    _set_aside: evidence.setAside.map(({ heuristic, reason, count }) => [heuristic, reason, count]),
  };
  for (const table of LEDGER_TABLES) {
    tables.db.prepare(`DELETE FROM ${table} WHERE id BETWEEN ? AND ?`).run(...idRange(process));
    rows[table].forEach((row, index) => tables.get(table).add(globalId(process, index + 1), ...row));
  }
}
