// Puts a run's hazards, failures and peaks to a team's policy, and decides the exit status.
import { isWhole, ranOutOfMemory } from '../../analysis/job/ending.ts';
import type { Job, OutOfMemory } from '../../analysis/job/job.ts';
import { SEVERITIES, type Place } from '../../analysis/records.ts';
import { job } from '../../db/queries/job/job.ts';
import { readTrace, type StoredTrace } from '../../db/queries/stored-trace.ts';
import type { OpenTrace } from '../open-trace.ts';
import { overruns, type Budget, type Overrun } from './budgets.ts';
import type { FailOn } from './fail-on.ts';
import { peaksToKeep, regressions, type GrowthLimit, type KeptPeak, type Regression } from './growth.ts';
import {
  isOpenQuestion,
  judgeHazards,
  unmatchedEntries,
  type Accepted,
  type Hazards,
  type StaleEntry,
} from './hazards.ts';
import { findLeaks, type Leak } from './leaks.ts';

export interface Policy extends Accepted {
  budget?: Budget;
  maxGrowth?: GrowthLimit;
  failOn?: FailOn[];
  /** Gives the verdict the peaks that a baseline keeps, which takes a pass over the fullest GPU's blocks. */
  withPeaks?: boolean;
  allowPartial?: boolean;
}

interface Memory {
  job: Job;
  /** Those of the job that no suppression accepts. */
  outOfMemory: OutOfMemory[];
  /** The origins of the suppressions that accept an OOM or a leak, one for each. */
  acceptedBy: string[];
  overBudget: Overrun[];
  peaks: KeptPeak[];
  regressions: Regression[];
  /** Only `--fail-on leak` looks for them. */
  leaks: Leak[];
  /** It did, and found no steps to measure them by. */
  leaksUnchecked: boolean;
}

export interface Verdict extends Hazards, Memory {
  staleInBaseline: StaleEntry[];
  /** The words of `--fail-on` that the run met. */
  failedOn: FailOn[];
  exitCode: 0 | 1 | 3;
}

export const isDeep = ({ overview }: Hazards): boolean => overview.processes.some(({ sees }) => sees.deep);

function judgeMemory(trace: StoredTrace, title: string, policy: Policy): Memory {
  const { suppressions = [], baselines = [], budget = {}, maxGrowth, failOn = [], withPeaks } = policy;
  const peaks = withPeaks || maxGrowth ? peaksToKeep(trace) : [];
  const known = baselines.flatMap((baseline) => baseline.peaks);
  const leaks = failOn.includes('leak') ? findLeaks(trace) : [];
  const acceptedBy: string[] = [];
  const isShown = (kind: string, site: Place | null): boolean => {
    const rule = suppressions.find(({ matches }) => matches(kind, [site]));
    if (rule) acceptedBy.push(rule.origin);
    return !rule;
  };
  return {
    job: job(trace),
    outOfMemory: job(trace).outOfMemory.filter(({ site }) => isShown('out-of-memory', site)),
    acceptedBy,
    overBudget: overruns(trace, budget),
    peaks,
    regressions: maxGrowth ? regressions(title, known, peaks, maxGrowth) : [],
    leaks: (leaks ?? []).filter(({ site }) => isShown('leak', site)),
    leaksUnchecked: leaks === null,
  };
}

/** Only a whole run that could have shown an entry's fault shows that it is gone. */
function staleEntries(hazards: Hazards, run: Job, { baselines = [] }: Policy): StaleEntry[] {
  const hasGaps = hazards.unseen.some((entry) => entry.open && !isOpenQuestion(entry));
  if (hasGaps || run.chosenRanks || !isWhole(run)) return [];
  const seesAccesses = hazards.overview.processes.some(({ sees }) => sees.accesses);
  return baselines
    .filter(({ deep }) => !deep || isDeep(hazards))
    .flatMap((baseline) => unmatchedEntries(baseline, hazards))
    .filter(({ kind }) => (kind === 'shared-memory-race' ? hazards.sharedMemoryChecked : seesAccesses));
}

function meets(word: FailOn, verdict: Omit<Verdict, 'failedOn' | 'exitCode'>): boolean {
  if (word === 'oom') return verdict.outOfMemory.length > 0;
  if (word === 'leak') return verdict.leaks.length > 0;
  if (word === 'stale-baseline') return verdict.staleInBaseline.length > 0;
  const atLeast: readonly string[] = SEVERITIES.slice(0, SEVERITIES.findIndex((severity) => severity === word) + 1);
  return (
    verdict.findings.some(
      ({ kind, severity, inBaseline }) => !inBaseline && (kind === word || atLeast.includes(severity)),
    ) || verdict.unseen.some(({ kind, inBaseline }) => !inBaseline && kind === word)
  );
}

export async function judge(
  { source, driver }: Pick<OpenTrace, 'source' | 'driver'>,
  policy: Policy = {},
): Promise<Verdict> {
  const hazards = await judgeHazards(source, policy);
  const memory = readTrace(driver, (trace) => judgeMemory(trace, hazards.overview.title, policy));
  const run = { ...hazards, ...memory, staleInBaseline: staleEntries(hazards, memory.job, policy) };
  const failedOn = [...new Set(policy.failOn)].filter((word) => meets(word, run));
  const fails =
    ranOutOfMemory(run) ||
    meets('error', run) ||
    [run.overBudget, run.regressions, failedOn].some(({ length }) => length > 0);
  const incomplete = run.leaksUnchecked || run.unseen.some(({ open, inBaseline }) => open && !inBaseline);
  const unusedSuppressions = run.unusedSuppressions.filter((origin) => !run.acceptedBy.includes(origin));
  return { ...run, unusedSuppressions, failedOn, exitCode: fails ? 1 : incomplete && !policy.allowPartial ? 3 : 0 };
}
