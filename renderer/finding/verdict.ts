import type { FindingView, Overview, Severity } from '../../db/queries/trace-source.ts';
import type { Tone } from '../ui/Badge.tsx';
import { plural } from '../ui/format.ts';

export interface Verdict {
  tone: Tone;
  text: string;
  /** How much of the trace could have shown a hazard. */
  checked: 'all' | 'part' | 'none';
}

/** What may be said of a trace's hazards. It says that none were found only where they could have been seen. */
export function verdictOf(overview: Overview, findings: Pick<FindingView, 'severity'>[]): Verdict {
  const seeing = overview.processes.filter((process) => process.sees.accesses).length;
  const complete = seeing === overview.processes.length && overview.notChecked.length === 0;
  const checked = seeing === 0 ? 'none' : complete ? 'all' : 'part';
  const count = (severity: Severity) => findings.filter((finding) => finding.severity === severity).length;
  const [errors, warnings] = [count('error'), count('warning')];
  if (errors + warnings > 0) {
    const parts = [errors > 0 && plural(errors, 'error'), warnings > 0 && plural(warnings, 'warning')];
    return { checked, tone: errors > 0 ? 'error' : 'warning', text: parts.filter(Boolean).join(', ') };
  }
  if (checked === 'none') return { checked, tone: 'neutral', text: 'Hazards not checked' };
  if (overview.growing) return { checked, tone: 'neutral', text: 'No hazards so far' };
  if (checked === 'part') return { checked, tone: 'warning', text: 'Hazards partly checked' };
  return { checked, tone: 'ok', text: 'No hazards found' };
}
