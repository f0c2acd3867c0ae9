import type { FindingView, LedgerView, Overview, Severity } from '../../db/queries/trace-source.ts';
import type { Tone } from '../ui/Badge.tsx';
import { plural } from '../ui/format.ts';
import { gaps, openQuestions } from '../unseen/entries.ts';

export interface Verdict {
  tone: Tone;
  text: string;
  /** Part of the trace could not have shown a hazard, and `text` does not say so. */
  partlyChecked: boolean;
}

interface Judged {
  overview: Overview;
  findings: Pick<FindingView, 'severity' | 'inBaseline'>[];
  ledger: LedgerView;
}

/** What may be said of a trace's hazards. It says that none were found only where `memlane check` would pass. */
export function verdictOf({ overview, findings, ledger }: Judged): Verdict {
  const seesAccesses = overview.processes.some(({ sees }) => sees.accesses);
  const hasGaps = gaps(ledger).some(({ kind }) => !(overview.growing && kind === 'cut-short'));
  const count = (severity: Severity) => findings.filter((finding) => finding.severity === severity).length;
  const counts = { error: count('error'), warning: count('warning'), 'open question': openQuestions(ledger).length };
  const parts = Object.entries(counts).flatMap(([noun, number]) => (number > 0 ? plural(number, noun) : []));
  const known = [...findings, ...openQuestions(ledger)].filter(({ inBaseline }) => inBaseline).length;
  const suppressed = ledger.accepted?.suppressed.length ?? 0;
  const accepted = [known > 0 && `${known} in the baseline`, suppressed > 0 && `${suppressed} suppressed`].filter(
    Boolean,
  );
  if (parts.length > 0) {
    return {
      tone: findings.some(({ severity, inBaseline }) => severity === 'error' && !inBaseline) ? 'error' : 'warning',
      text: [...parts, ...accepted].join(', '),
      partlyChecked: seesAccesses && hasGaps,
    };
  }
  const plain = (tone: Tone, text: string) => ({ tone, text: [text, ...accepted].join(', '), partlyChecked: false });
  if (!seesAccesses && !ledger.sharedMemoryChecked) return plain('neutral', 'Hazards not checked');
  if (hasGaps) return plain('warning', 'Hazards partly checked');
  if (!seesAccesses) return plain('ok', `No ${suppressed > 0 ? 'other ' : ''}races in shared memory`);
  const none = suppressed > 0 ? 'No other hazards' : 'No hazards';
  return overview.growing ? plain('neutral', `${none} so far`) : plain('ok', `${none} found`);
}
