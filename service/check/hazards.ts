// Weighs a trace's findings and open questions against what a team accepts.
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { causeIdentity, compareByIdentity, findingIdentity, siteIdentity } from '../../analysis/explain/identity.ts';
import { SEVERITIES, type LinePair, type Place, type Severity } from '../../analysis/records.ts';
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

export interface Accepted {
  suppressions?: Suppression[];
  baselines?: Baseline[];
}

export interface Judgement {
  /** The same after lines have moved, or the code is installed elsewhere. */
  fingerprint: string;
  inBaseline: boolean;
  suppressedBy: Pick<Suppression, 'origin' | 'reason'> | null;
}

export type JudgedFinding = FindingView & Judgement;
export type JudgedUnseen = UnseenView & Judgement;

/** An entry of a baseline that matches nothing, and so would accept its fault's return. */
export interface StaleEntry {
  fingerprint: string;
  kind: string | null;
  sites: Pick<Place, 'file' | 'line'>[];
}

export interface Hazards extends LedgerView {
  overview: Overview;
  findings: JudgedFinding[];
  suppressed: JudgedFinding[];
  unseen: JudgedUnseen[];
  suppressedUnseen: JudgedUnseen[];
  unusedSuppressions: string[];
}

/** An open entry without sites leaves the check incomplete too, but there is no place at which to accept it. */
export const isOpenQuestion = ({ open, sites }: UnseenView): boolean => open && sites.length > 0;

const questionSites = (entry: UnseenView): StackFrame[] => (entry.open ? entry.sites.map(({ frame }) => frame) : []);

const unseenIdentity = (entry: UnseenView): string =>
  [entry.kind, ...questionSites(entry).map(siteIdentity).sort()].join(' | ');

const isShown = ({ suppressedBy }: Judgement): boolean => suppressedBy === null;

interface Identified {
  fingerprint: string;
  severity?: string;
}

function markBaseline(known: Identified[], found: (Identified & Judgement)[]): void {
  // A known warning that has become an error is new.
  const identify = <T extends Identified>(entry: T) => ({
    entry,
    identity: entry.fingerprint + (entry.severity ?? ''),
  });
  for (const { entry } of compareByIdentity(known.map(identify), found.map(identify)).kept) entry.inBaseline = true;
}

const fingerprintOf = (identity: string): string => createHash('sha256').update(identity).digest('hex').slice(0, 32);

const formerFingerprint = (pair: LinePair): string => fingerprintOf(findingIdentity(pair));

/** Release 0.1.0 knew a finding by its two lines. To have accepted one of a cause's pairs is to accept the cause. */
function markFormerBaseline(known: Baseline['findings'], found: JudgedFinding[]): void {
  const former = found.flatMap((finding) =>
    (finding.cause?.formerly ?? [])
      .filter(({ severity }) => severity === finding.severity)
      .map((pair) => ({ finding, pair })),
  );
  // What was one finding may be several now, and its one entry accepts them all.
  const entries = [...Map.groupBy(former, ({ pair }) => JSON.stringify(pair)).values()].map((heirs) => ({
    heirs,
    identity: formerFingerprint(heirs[0]!.pair) + heirs[0]!.pair.severity,
  }));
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

/** The identities of the baseline entries that a finding shows to occur still, be it in a worse form. */
function entriesShownBy({ fingerprint, severity, cause }: JudgedFinding): string[] {
  const orMilder = (print: string, worst: Severity) =>
    SEVERITIES.slice(SEVERITIES.indexOf(worst)).map((each) => print + each);
  // Two pairs of lines with the same text were two entries.
  const former = (cause?.formerly ?? []).flatMap((pair) => orMilder(formerFingerprint(pair), pair.severity));
  return [...former, ...orMilder(fingerprint, severity).filter((identity) => !former.includes(identity))];
}

/** The entries that nothing in the run matches. */
export function unmatchedEntries(baseline: Baseline, hazards: Hazards): StaleEntry[] {
  const [found, unseen] = [
    [...hazards.findings, ...hazards.suppressed],
    [...hazards.unseen, ...hazards.suppressedUnseen],
  ];
  const present = [...found.flatMap(entriesShownBy), ...unseen.map(({ fingerprint }) => fingerprint)];
  const known = [
    ...baseline.findings.map(({ earlier, later, ...entry }) => ({
      ...entry,
      identity: entry.fingerprint + entry.severity,
      sites: [earlier?.site, later?.site].filter((site) => site !== null && site !== undefined),
    })),
    ...baseline.unseen.flatMap(({ open, sites, ...entry }) =>
      open && sites?.length ? { ...entry, identity: entry.fingerprint, sites } : [],
    ),
  ];
  return compareByIdentity(
    known,
    present.map((identity) => ({ identity })),
  ).resolved.map(({ fingerprint, kind = null, sites }) => ({ fingerprint, kind, sites }));
}

export async function judgeHazards(
  source: TraceSource,
  { suppressions = [], baselines = [] }: Accepted = {},
): Promise<Hazards> {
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
  const known = baselines.flatMap((baseline) => baseline.findings);
  markBaseline(known, findings);
  markFormerBaseline(known, findings);
  markBaseline(
    baselines.flatMap((baseline) => baseline.unseen),
    unseen.filter(isOpenQuestion),
  );
  return {
    ...ledger,
    ...{ overview, findings, unseen },
    suppressed: allFindings.filter((each) => !isShown(each)),
    suppressedUnseen: allUnseen.filter((each) => !isShown(each)),
    unusedSuppressions: [...unused].map(({ origin }) => origin),
  };
}
