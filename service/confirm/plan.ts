// What `memlane-run --confirm` needs to know of a recording's findings.
import { hasRank, type Ranks } from '../../analysis/job/ranks.ts';
import type { FindingKind } from '../../analysis/records.ts';
import { baseName } from '../../analysis/units.ts';
import { findingsDigest, storedConflicts } from '../../db/confirmations.ts';
import { openDatabase } from '../../db/database.ts';
import { processOf } from '../../db/ids.ts';
import { noSuchRanks } from '../../db/job.ts';
import { processOrigins } from '../../db/kept-logs.ts';
import type { FindingSideView, FindingView } from '../../db/queries/trace-source.ts';
import { readKeptLog } from '../analyse/read-kept-log.ts';
import type { OpenTrace } from '../open-trace.ts';
import { findTargets, type Target } from './find-targets.ts';

export interface Plan {
  memlanePlan: 1;
  /** Tells the recording's findings from any others. */
  recording: string;
  limitMs: number;
  targets: (Target & { finding: number; title: string })[];
}

export interface Planned {
  plan: Plan;
  /** The errors and warnings that cannot be tried. */
  leftOut: (FindingView & { reason: string })[];
}

export const DEFAULT_LIMIT_MS = 2000;
export const MAX_LIMIT_MS = 600_000;
/** Each attempt takes one of the agent's 1,024 mailboxes. */
const MAX_TARGETS = 128;
const ORDERABLE: FindingKind[] = ['stream-race', 'unsafe-reuse', 'free-in-flight', 'host-race'];
const NOT_ORDERABLE = 'Its sides cannot be reordered and compared.';
const NO_LOG = "The trace lacks the agent's log: import that, or record the program again.";

const placeOf = ({ site, operation }: FindingSideView) =>
  site?.line ? `${baseName(site.file)}:${site.line}` : operation;

export const titleOf = ({ kind, earlier, later }: FindingView): string =>
  `${kind}, ${placeOf(earlier)} and ${placeOf(later)}`;

export async function makePlan(
  { source, databasePath }: OpenTrace,
  limitMs = DEFAULT_LIMIT_MS,
  ranks?: Ranks,
): Promise<Planned> {
  const { title: name, processes } = await source.overview();
  const chosen = new Set(processes.filter(({ rank }) => !ranks || hasRank(ranks, rank)).map(({ id }) => id));
  if (ranks && chosen.size === 0)
    throw noSuchRanks(
      name,
      ranks,
      processes.flatMap(({ rank }) => rank ?? []),
    );
  const findings = (await source.findings()).filter(
    (finding) => finding.severity !== 'advice' && finding.processes.some((id) => chosen.has(id)),
  );
  const orderable = findings.filter(({ kind }) => ORDERABLE.includes(kind)).slice(0, MAX_TARGETS);
  const db = openDatabase(databasePath, name);
  try {
    const conflicts = storedConflicts(db).filter(({ id }) => orderable.some((finding) => finding.id === id));
    const found = new Map<number, Target>();
    const kept = processOrigins(db).filter(({ logBytes }) => logBytes > 0);
    for (const origin of kept) {
      const own = conflicts.filter(({ id }) => processOf(id) === origin.id);
      if (own.length === 0) continue;
      const targets = await findTargets((open) => readKeptLog(db, origin, open, { name }), own);
      targets.forEach((target, id) => found.set(id, target));
    }
    const targets = findings.flatMap((finding) => {
      const target = found.get(finding.id);
      return target ? { finding: finding.id, title: titleOf(finding), ...target } : [];
    });
    const lacksLog = ({ id, kind }: FindingView) =>
      ORDERABLE.includes(kind) && !kept.some((origin) => origin.id === processOf(id));
    return {
      plan: { memlanePlan: 1, recording: findingsDigest(db), limitMs, targets },
      leftOut: findings
        .filter(({ id }) => !found.has(id))
        .map((finding) => ({ ...finding, reason: lacksLog(finding) ? NO_LOG : NOT_ORDERABLE })),
    };
  } finally {
    db.close();
  }
}
