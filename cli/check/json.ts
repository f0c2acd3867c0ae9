// The fields of `check --json`. Programs rely on them: add, but never rename or remove.
import { skippedIn } from '../../db/queries/skipped.ts';
import type { FindingSideView, StackFrame } from '../../db/queries/trace-source.ts';
import type { JudgedFinding, JudgedUnseen } from '../../service/check/hazards.ts';
import { isDeep, type Verdict } from '../../service/check/verdict.ts';
import { processNames } from './wording.ts';

const frameJson = ({ file, line, function: name, library }: StackFrame) => ({ file, line, function: name, library });

const siteJson = (site: StackFrame) => ({ ...frameJson(site), source: site.source });

function sideJson(side: FindingSideView) {
  const { process, operation, kernel, role, known, stream, site, stack, forwardStack, block } = side;
  return {
    process,
    operation,
    kernel,
    role,
    known,
    stream,
    site: site && siteJson(site),
    stack: stack.map(frameJson),
    forwardStack: forwardStack.map(frameJson),
    block: block && { id: block.id, address: block.address, size: block.size, registration: block.registration },
  };
}

export function verdictJson(verdict: Verdict) {
  const { overview } = verdict;
  const findingJson = (finding: JudgedFinding) => {
    const { kind, severity, count, message, fix, edit, device, address, size, fingerprint, inBaseline } = finding;
    return {
      ...{ kind, severity, count, message, fix, edit, device, address, size, fingerprint, inBaseline },
      processes: processNames(overview, finding),
      confirmation: finding.confirmation,
      earlier: sideJson(finding.earlier),
      later: sideJson(finding.later),
      stake: finding.stake,
      buffers: finding.cause?.buffers ?? [],
      consumer: finding.cause?.consumer ?? null,
      covers: finding.cause?.covers ?? [],
      replayed: finding.cause?.replayed ?? false,
    };
  };
  const unseenJson = (entry: JudgedUnseen) => {
    const { kind, open, count, message, remedy, suppression, fingerprint, inBaseline } = entry;
    return {
      ...{ kind, open, count, message, remedy, suppression, fingerprint, inBaseline },
      processes: processNames(overview, entry),
      sites: entry.sites.map(({ frame, stack }) => ({ ...siteJson(frame), stack: stack.map(frameJson) })),
    };
  };
  return {
    scope: verdict.scope,
    deep: isDeep(verdict),
    olderRules: overview.olderRules,
    notChecked: overview.notChecked,
    skipped: skippedIn(overview),
    findings: verdict.findings.map(findingJson),
    suppressed: verdict.suppressed.map((each) => ({ ...findingJson(each), suppressedBy: each.suppressedBy })),
    overBudget: verdict.overBudget,
    unseen: verdict.unseen.map(unseenJson),
    suppressedUnseen: verdict.suppressedUnseen.map((each) => ({
      ...unseenJson(each),
      suppressedBy: each.suppressedBy,
    })),
    evidence: verdict.evidence,
    job: verdict.job,
    failedOn: verdict.failedOn,
    regressions: verdict.regressions,
    leaks: verdict.leaks,
    leaksUnchecked: verdict.leaksUnchecked,
    staleInBaseline: verdict.staleInBaseline,
    peaks: verdict.peaks,
  };
}
