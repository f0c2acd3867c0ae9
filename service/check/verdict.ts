// Weighs a trace's findings and open questions against what a team accepts, and decides the exit status.
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { HOST } from '../../analysis/events.ts';
import { causeIdentity, compareByIdentity, findingIdentity, siteIdentity } from '../../analysis/explain/identity.ts';
import type { LinePair } from '../../analysis/records.ts';
import type {
  FindingView,
  LedgerView,
  Overview,
  StackFrame,
  TraceSource,
  UnseenView,
} from '../../db/queries/trace-source.ts';
import type { Baseline } from './baseline.ts';
import type { Suppression } from './suppressions.ts';

export interface Policy {
  suppressions?: Suppression[];
  baseline?: Baseline;
  /** The most that any one GPU may reach, in bytes. */
  budget?: { allocated?: number; reserved?: number };
  allowPartial?: boolean;
}

export interface Judgement {
  /** The same after lines have moved, or the code is installed elsewhere. */
  fingerprint: string;
  inBaseline: boolean;
  suppressedBy: Pick<Suppression, 'origin' | 'reason'> | null;
}

export type JudgedFinding = FindingView & Judgement;
export type JudgedUnseen = UnseenView & Judgement;

export interface Overrun {
  process: string;
  device: number;
  level: 'allocated' | 'reserved';
  peakBytes: number;
  budgetBytes: number;
}

export interface Verdict extends LedgerView {
  overview: Overview;
  findings: JudgedFinding[];
  suppressed: JudgedFinding[];
  unseen: JudgedUnseen[];
  suppressedUnseen: JudgedUnseen[];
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
      const peakBytes = (level === 'allocated' ? peaks.allocatedEver : undefined) ?? peaks[level]?.bytes ?? 0;
      const name = processes.find(({ id }) => id === process)?.name ?? '';
      return peakBytes > budgetBytes ? { process: name, device, level, peakBytes, budgetBytes } : [];
    });
  });
}

/** An open entry without sites leaves the check incomplete too, but there is no place at which to accept it. */
export const isOpenQuestion = ({ open, sites }: UnseenView): boolean => open && sites.length > 0;

const questionSites = (entry: UnseenView): StackFrame[] => (entry.open ? entry.sites.map(({ frame }) => frame) : []);

const unseenIdentity = (entry: UnseenView): string =>
  [entry.kind, ...questionSites(entry).map(siteIdentity).sort()].join(' | ');

const isShown = ({ suppressedBy }: Judgement): boolean => suppressedBy === null;

function markBaseline<T extends { fingerprint: string; severity?: string }>(known: T[], found: (T & Judgement)[]) {
  // A known warning that has become an error is new.
  const identify = <U extends T>(entry: U) => ({ entry, identity: entry.fingerprint + (entry.severity ?? '') });
  for (const { entry } of compareByIdentity(known.map(identify), found.map(identify)).kept) entry.inBaseline = true;
}

const fingerprintOf = (identity: string): string => createHash('sha256').update(identity).digest('hex').slice(0, 32);

/** Release 0.1.0 knew a finding by its two lines. To have accepted one of a cause's pairs is to accept the cause. */
function markFormerBaseline(known: Baseline['findings'], found: JudgedFinding[]): void {
  const former = found.flatMap((finding) =>
    (finding.cause?.formerly ?? [])
      .filter(({ severity }) => severity === finding.severity)
      .map((pair) => ({ finding, pair })),
  );
  // What was one finding may be several now, and its one entry accepts them all.
  const entries = [...Map.groupBy(former, ({ pair }) => JSON.stringify(pair)).values()].map((heirs) => {
    const { pair } = heirs[0]!;
    return { heirs, identity: fingerprintOf(findingIdentity(pair)) + pair.severity };
  });
  const accepted = known.map(({ fingerprint, severity }) => ({ identity: fingerprint + severity }));
  for (const { heirs } of compareByIdentity(accepted, entries).kept)
    for (const { finding } of heirs) finding.inBaseline = true;
}

/**
 * The rules that accept a finding. One of its pairs of lines stands for the others if a replay has shown that the same
 * edit cures them, and no other is more severe. Otherwise each that could be a finding of its own needs a rule.
 */
function rulesFor(finding: FindingView, suppressions: Suppression[]): Suppression[] {
  const matching = ({ kind, earlier, later }: LinePair) =>
    suppressions.filter(({ matches }) => matches(kind, [earlier.site, later.site]));
  const { cause, severity } = finding;
  if (cause === null || cause.covers.length === 1) return matching(finding);
  const rules = cause.covers.filter((pair) => pair.severity === severity).flatMap(matching);
  const isCovered = (pair: LinePair) => cause.covers.some((each) => isDeepStrictEqual(each, pair));
  const needRules = cause.replayed ? [] : cause.formerly.filter(isCovered);
  return needRules.every((pair) => matching(pair).length > 0) ? rules : [];
}

export async function judge(source: TraceSource, policy: Policy = {}): Promise<Verdict> {
  const { suppressions = [], baseline = { findings: [], unseen: [] } } = policy;
  const [overview, found, ledger] = await Promise.all([source.overview(), source.findings(), source.ledger()]);
  const unused = new Set(suppressions);

  function judged<T>(item: T, identity: string, matching: Suppression[]): T & Judgement {
    for (const suppression of matching) unused.delete(suppression);
    return {
      ...item,
      fingerprint: fingerprintOf(identity),
      inBaseline: false,
      suppressedBy: matching[0] ? { origin: matching[0].origin, reason: matching[0].reason } : null,
    };
  }

  const allFindings = found.map((each) => judged(each, causeIdentity(each), rulesFor(each, suppressions)));
  const allUnseen = ledger.unseen.map((each) =>
    judged(
      each,
      unseenIdentity(each),
      suppressions.filter(({ matches }) => matches(each.kind, questionSites(each))),
    ),
  );
  const [findings, unseen] = [allFindings.filter(isShown), allUnseen.filter(isShown)];
  markBaseline(baseline.findings, findings);
  markFormerBaseline(baseline.findings, findings);
  markBaseline(baseline.unseen, unseen.filter(isOpenQuestion));

  const overBudget = overruns(overview, policy.budget);
  const fails =
    overBudget.length > 0 || findings.some(({ severity, inBaseline }) => severity === 'error' && !inBaseline);
  const incomplete = unseen.some(({ open, inBaseline }) => open && !inBaseline);
  return {
    ...ledger,
    overview,
    findings,
    suppressed: allFindings.filter((each) => !isShown(each)),
    unseen,
    suppressedUnseen: allUnseen.filter((each) => !isShown(each)),
    unusedSuppressions: [...unused].map(({ origin }) => origin),
    overBudget,
    exitCode: fails ? 1 : incomplete && !policy.allowPartial ? 3 : 0,
  };
}
