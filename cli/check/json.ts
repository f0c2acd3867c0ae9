// The fields of `check --json`. Programs rely on them: add, but never rename or remove.
import type { FindingSideView, StackFrame } from '../../db/queries/trace-source.ts';
import type { JudgedFinding, Verdict } from '../../service/check/verdict.ts';

const frameJson = ({ file, line, function: name, library }: StackFrame) => ({ file, line, function: name, library });

function sideJson({ operation, kernel, role, stream, site, stack, forwardStack, block }: FindingSideView) {
  return {
    operation,
    kernel,
    role,
    stream,
    site: site && { ...frameJson(site), source: site.source },
    stack: stack.map(frameJson),
    forwardStack: forwardStack.map(frameJson),
    block: block && { id: block.id, address: block.address, size: block.size, registration: block.registration },
  };
}

export function verdictJson({ overview, findings, suppressed, overBudget }: Verdict) {
  const findingJson = (finding: JudgedFinding) => {
    const { kind, severity, count, message, fix, edit, device, address, size, fingerprint, inBaseline } = finding;
    return {
      ...{ kind, severity, count, message, fix, edit, device, address, size, fingerprint, inBaseline },
      processes: overview.processes.filter(({ id }) => finding.processes.includes(id)).map(({ name }) => name),
      earlier: sideJson(finding.earlier),
      later: sideJson(finding.later),
    };
  };
  return {
    notChecked: overview.notChecked,
    findings: findings.map(findingJson),
    suppressed: suppressed.map((finding) => ({ ...findingJson(finding), suppressedBy: finding.suppressedBy })),
    overBudget,
  };
}
