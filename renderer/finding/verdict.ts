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
  findings: Pick<FindingView, 'severity'>[];
  ledger: LedgerView;
}

/** What may be said of a trace's hazards. It says that none were found only where `memlane check` would pass. */
export function verdictOf({ overview, findings, ledger }: Judged): Verdict {
  const seesAccesses = overview.processes.some(({ sees }) => sees.accesses);
  const hasGaps = gaps(ledger).some(({ kind }) => !(overview.growing && kind === 'cut-short'));
  const count = (severity: Severity) => findings.filter((finding) => finding.severity === severity).length;
  const counts = { error: count('error'), warning: count('warning'), 'open question': openQuestions(ledger).length };
  const parts = Object.entries(counts).flatMap(([noun, number]) => (number > 0 ? plural(number, noun) : []));
  if (parts.length > 0) {
    return {
      tone: counts.error > 0 ? 'error' : 'warning',
      text: parts.join(', '),
      partlyChecked: seesAccesses && hasGaps,
    };
  }
  const plain = (tone: Tone, text: string) => ({ tone, text, partlyChecked: false });
  if (!seesAccesses) return plain('neutral', 'Hazards not checked');
  if (hasGaps) return plain('warning', 'Hazards partly checked');
  return overview.growing ? plain('neutral', 'No hazards so far') : plain('ok', 'No hazards found');
}
