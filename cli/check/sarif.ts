// SARIF 2.1.0, as code-scanning services read it.
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { FindingSideView, StackFrame } from '../../db/queries/trace-source.ts';
import manifest from '../../package.json' with { type: 'json' };
import { describeOverrun, describeSide } from './wording.ts';
import type { JudgedFinding, Verdict } from '../../service/check/verdict.ts';

const LEVELS = { error: 'error', warning: 'warning', advice: 'note' };

/** SARIF reads square brackets as links and braces as placeholders. */
const message = (text: string) => ({ text: text.replace(/[[\]\\]/g, '\\$&').replace(/[{}]/g, '$&$&') });

/** Files under the working directory are named from it, which is how a service finds them in the repository. */
function artifact(file: string): { uri: string } {
  const relative = path.relative(process.cwd(), file);
  if (relative.split(path.sep)[0] === '..' || path.isAbsolute(relative)) return { uri: pathToFileURL(file).href };
  return { uri: relative.toWellFormed().split(path.sep).map(encodeURIComponent).join('/') };
}

function location(frame: StackFrame) {
  const region = frame.line ? { startLine: frame.line } : undefined;
  return {
    physicalLocation: frame.file ? { artifactLocation: artifact(frame.file), region } : undefined,
    logicalLocations: [{ name: frame.function, kind: 'function' }],
  };
}

function sideLocations(side: FindingSideView) {
  return side.site ? [{ ...location(side.site), message: message(describeSide(side)) }] : [];
}

function result(finding: JudgedFinding, hasBaseline: boolean) {
  const { earlier, later, suppressedBy } = finding;
  return {
    ruleId: finding.kind,
    level: LEVELS[finding.severity],
    message: message(`${finding.message} ${finding.fix}`),
    locations: sideLocations(later.site ? later : earlier),
    relatedLocations: later.site ? sideLocations(earlier) : [],
    stacks: Object.entries({ Earlier: earlier, Later: later })
      .filter(([, side]) => side.stack.length > 0)
      .map(([name, side]) => ({
        message: message(`${name}: ${describeSide(side)}`),
        frames: side.stack.map((frame) => ({ location: location(frame) })),
      })),
    occurrenceCount: finding.count,
    partialFingerprints: { 'memlane/v1': finding.fingerprint },
    baselineState: hasBaseline ? (finding.inBaseline ? 'unchanged' : 'new') : undefined,
    suppressions: suppressedBy ? [{ kind: 'external', justification: suppressedBy.reason ?? undefined }] : [],
  };
}

export function verdictSarif({ overview, findings, suppressed, overBudget }: Verdict, hasBaseline: boolean) {
  const results = [
    ...[...findings, ...suppressed].map((finding) => result(finding, hasBaseline)),
    ...overBudget.map((overrun) => ({
      ruleId: 'peak-budget',
      level: 'error',
      message: message(describeOverrun(overrun)),
      baselineState: hasBaseline ? 'new' : undefined,
      suppressions: [],
    })),
  ];
  const rules = [...new Set(results.map(({ ruleId }) => ruleId))].map((id) => ({ id, shortDescription: { text: id } }));
  const notices = overview.notChecked.map((reason) => ({
    level: 'warning',
    message: message(`Not checked: ${reason}`),
  }));
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { name: 'Memlane', version: manifest.version, rules } },
        invocations: [{ executionSuccessful: true, toolExecutionNotifications: notices }],
        results,
      },
    ],
  };
}
