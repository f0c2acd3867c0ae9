// Weighs a trace's findings against what a team accepts, and decides the exit status.
import { createHash } from 'node:crypto';
import { HOST } from '../../analysis/events.ts';
import { compareByIdentity, findingIdentity } from '../../analysis/explain/identity.ts';
import type { FindingView, Overview, TraceSource } from '../../db/queries/trace-source.ts';
import type { BaselineEntry } from './baseline.ts';
import type { Suppression } from './suppressions.ts';

export interface Policy {
  suppressions?: Suppression[];
  baseline?: BaselineEntry[];
  /** The most that any one GPU may reach, in bytes. */
  budget?: { allocated?: number; reserved?: number };
  allowPartial?: boolean;
}

export interface JudgedFinding extends FindingView {
  /** The same after lines have moved, or the code is installed elsewhere. */
  fingerprint: string;
  inBaseline: boolean;
  suppressedBy: Pick<Suppression, 'origin' | 'reason'> | null;
}

export interface Overrun {
  process: string;
  device: number;
  level: 'allocated' | 'reserved';
  peakBytes: number;
  budgetBytes: number;
}

export interface Verdict {
  overview: Overview;
  findings: JudgedFinding[];
  suppressed: JudgedFinding[];
  unusedSuppressions: string[];
  overBudget: Overrun[];
  exitCode: 0 | 1 | 3;
}

function overruns({ title, devices, processes }: Overview, budget: Policy['budget'] = {}): Overrun[] {
  return (['allocated', 'reserved'] as const).flatMap((level) => {
    const budgetBytes = budget[level];
    if (budgetBytes === undefined) return [];
    const gpus = devices.filter(({ device }) => device !== HOST);
    if (gpus.length === 0 || gpus.some(({ peaks }) => peaks[level] === null)) {
      throw new Error(`${title}: this trace has no ${level} peak to hold against the budget`);
    }
    return gpus.flatMap(({ process, device, peaks }) => {
      const peakBytes = peaks[level]?.bytes ?? 0;
      const name = processes.find(({ id }) => id === process)?.name ?? '';
      return peakBytes > budgetBytes ? { process: name, device, level, peakBytes, budgetBytes } : [];
    });
  });
}

function isPartial({ processes }: Overview): boolean {
  return (
    processes.length === 0 ||
    processes.some(
      ({ sees, notes }) => !sees.accesses || notes.some(({ kind }) => kind === 'cut-short' || kind === 'opaque-pool'),
    )
  );
}

/** A known warning that has become an error is new. */
const withSeverity = <T extends BaselineEntry>(entry: T) => ({ entry, identity: entry.fingerprint + entry.severity });

export async function judge(source: TraceSource, policy: Policy = {}): Promise<Verdict> {
  const { suppressions = [], baseline = [] } = policy;
  const overview = await source.overview();
  const all = (await source.findings()).map((finding): JudgedFinding => {
    const suppression = suppressions.find((candidate) => candidate.matches(finding));
    return {
      ...finding,
      fingerprint: createHash('sha256').update(findingIdentity(finding)).digest('hex').slice(0, 32),
      inBaseline: false,
      suppressedBy: suppression ? { origin: suppression.origin, reason: suppression.reason } : null,
    };
  });
  const findings = all.filter(({ suppressedBy }) => suppressedBy === null);
  const { kept } = compareByIdentity(baseline.map(withSeverity), findings.map(withSeverity));
  for (const { entry } of kept) entry.inBaseline = true;

  const overBudget = overruns(overview, policy.budget);
  const fails =
    overBudget.length > 0 || findings.some(({ severity, inBaseline }) => severity === 'error' && !inBaseline);
  return {
    overview,
    findings,
    suppressed: all.filter(({ suppressedBy }) => suppressedBy !== null),
    unusedSuppressions: suppressions.filter(({ matches }) => !all.some(matches)).map(({ origin }) => origin),
    overBudget,
    exitCode: fails ? 1 : isPartial(overview) && !policy.allowPartial ? 3 : 0,
  };
}
