// The words in which every front says what its verdict covers.
import { nameRanks, type Ranks } from '../../../analysis/job/ranks.ts';
import type { EvidenceTally } from '../../../analysis/records.ts';
import { RULES_VERSION } from '../../../analysis/rules-version.ts';
import { sumOf } from '../../../analysis/sum.ts';
import { formatCount, plural } from '../../../analysis/units.ts';
import { distinct } from '../distinct.ts';
import type { LedgerView, Overview } from '../trace-source.ts';

const GRADES = ['observed', 'declared', 'guessed'] as const;
const ALWAYS_UNCHECKED = 'what this run did not do';

function accessesPhrase(evidence: EvidenceTally | null): string {
  if (evidence === null) return 'the recorded accesses';
  const grades = GRADES.filter((grade) => evidence[grade] > 0);
  const total = sumOf(grades, (grade) => evidence[grade]);
  const parts = grades.map((grade) => `${formatCount(evidence[grade])} ${grade}`);
  return total === 0 ? 'no accesses' : `${plural(total, 'access', 'accesses')} (${parts.join(', ')})`;
}

function checkedPhrase({ processes, lanes }: Overview, evidence: EvidenceTally | null): string | null {
  const seeing = new Set(processes.filter(({ sees }) => sees.accesses).map(({ id }) => id));
  if (seeing.size === 0) return null;
  const streams = lanes.filter((lane) => seeing.has(lane.process) && lane.stream !== null && lane.operations > 0);
  const share = seeing.size < processes.length ? `${formatCount(seeing.size)} of ` : '';
  return [
    accessesPhrase(evidence),
    streams.length > 0 && `on ${plural(streams.length, 'stream')}`,
    `in ${share}${plural(processes.length, 'process', 'processes')}`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function scopeOf(
  overview: Overview,
  { unseen, evidence, sharedMemoryChecked }: Pick<LedgerView, 'unseen' | 'evidence' | 'sharedMemoryChecked'>,
  chosenRanks: Ranks | null,
): string {
  const checked = [checkedPhrase(overview, evidence), sharedMemoryChecked && 'races in shared memory'].filter(Boolean);
  if (unseen.some(({ kind }) => kind === 'sanitizer-only')) checked.push("compute-sanitizer's reports");
  const subjects = [
    ...(chosenRanks ? [`all but ${nameRanks(chosenRanks)}`] : []),
    ...distinct(unseen, ({ kind }) => kind).map(({ subject }) => subject),
  ];
  return `Checked ${checked.join(', and ') || 'no accesses'}; not checked: ${subjects.join('; ') || ALWAYS_UNCHECKED}.`;
}

export function olderRulesOf({ olderRules }: Overview): string | null {
  if (olderRules === null) return null;
  return (
    `Version ${olderRules} of Memlane's rules gave this verdict, and version ${RULES_VERSION} checks more. ` +
    'The file holds no logs, so it cannot be analysed again: import the logs or record anew.'
  );
}
