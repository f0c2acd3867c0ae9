// SARIF 2.1.0, as code-scanning services read it.
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { skippedIn } from '../../db/queries/skipped.ts';
import type { FindingSideView, Overview, Stack, StackFrame } from '../../db/queries/trace-source.ts';
import manifest from '../../package.json' with { type: 'json' };
import { isOpenQuestion, type JudgedFinding, type JudgedUnseen, type Judgement } from '../../service/check/hazards.ts';
import type { Verdict } from '../../service/check/verdict.ts';
import { gateEntries, LEAKS_UNCHECKED, oomEntries, type GateEntry } from './gate.ts';
import { describeProcesses, describeSide } from './wording.ts';

const LEVELS = { error: 'error', warning: 'warning', advice: 'note' };

/** SARIF reads square brackets as links and braces as placeholders. */
const message = (text: string) => ({ text: text.replace(/[[\]\\]/g, '\\$&').replace(/[{}]/g, '$&$&') });

/** Files under the working directory are named from it, which is how a service finds them in the repository. */
function artifact(file: string): { uri: string } {
  const relative = path.relative(process.cwd(), file);
  if (relative.split(path.sep)[0] === '..' || path.isAbsolute(relative))
    return { uri: pathToFileURL(file).href.replace(/[[\]|^]/g, encodeURIComponent) };
  return { uri: relative.toWellFormed().split(path.sep).map(encodeURIComponent).join('/') || '.' };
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

const frames = (stack: Stack) => stack.map((frame) => ({ location: location(frame) }));

function judgement({ count, fingerprint, inBaseline }: Judgement & { count: number }, hasBaseline: boolean) {
  return {
    occurrenceCount: count,
    partialFingerprints: { 'memlane/v1': fingerprint },
    baselineState: hasBaseline ? (inBaseline ? 'unchanged' : 'new') : undefined,
  };
}

function findingResult(finding: JudgedFinding, hasBaseline: boolean) {
  const { earlier, later } = finding;
  return {
    ruleId: finding.kind,
    level: LEVELS[finding.severity],
    message: message(`${finding.message} ${finding.bytes ? `In conflict: ${finding.bytes}. ` : ''}${finding.fix}`),
    properties: { address: finding.address, size: finding.size, known: { earlier: earlier.known, later: later.known } },
    locations: sideLocations(later.site ? later : earlier),
    relatedLocations: later.site ? sideLocations(earlier) : [],
    stacks: Object.entries({ Earlier: earlier, Later: later })
      .filter(([, side]) => side.stack.length > 0)
      .map(([name, side]) => ({ message: message(`${name}: ${describeSide(side)}`), frames: frames(side.stack) })),
    ...judgement(finding, hasBaseline),
  };
}

function questionResult(question: JudgedUnseen, hasBaseline: boolean) {
  const locations = question.sites.map(({ frame }) => location(frame));
  return {
    ruleId: question.kind,
    level: 'warning',
    message: message(`Open question: ${question.message} ${question.remedy}`),
    locations: locations.slice(0, 1),
    relatedLocations: locations.slice(1),
    stacks: question.sites.map(({ stack }) => ({ frames: frames(stack) })),
    ...judgement(question, hasBaseline),
  };
}

function gateResult({ rule, level, message: text, details, site }: GateEntry, hasBaseline: boolean) {
  return {
    ruleId: rule,
    level,
    message: message([text, ...details].join('\n')),
    locations: site ? [location(site)] : [],
    baselineState: hasBaseline ? 'new' : undefined,
  };
}

/** A result would open an alert, which nobody could close for a limit, and which needs a line. */
function notification(entry: JudgedUnseen, overview: Overview) {
  const heading = [entry.open ? 'Not checked' : 'Limit', describeProcesses(overview, entry)].filter(Boolean).join(' ');
  return {
    descriptor: { id: entry.kind },
    level: entry.open ? 'warning' : 'note',
    message: message(`${heading}: ${entry.message} ${entry.remedy}`),
    locations: entry.sites.map(({ frame }) => location(frame)),
  };
}

/** GitHub refuses a whole upload if one result has no file. What has none in the program is placed at the trace. */
function located<Result extends object>(
  result: Result & { locations?: { physicalLocation?: object }[] },
  trace: string,
) {
  const [first] = result.locations ?? [];
  const physicalLocation = first?.physicalLocation ?? { artifactLocation: artifact(trace), region: { startLine: 1 } };
  return { ...result, locations: [{ ...first, physicalLocation }] };
}

/** What a suppression accepts is left out, since GitHub ignores SARIF's own suppressions and would show it as open. */
export function verdictSarif(verdict: Verdict, trace: string, hasBaseline: boolean) {
  const { overview, findings, unseen, scope, evidence, olderRules } = verdict;
  const results = [
    ...oomEntries(verdict).map((entry) => gateResult(entry, hasBaseline)),
    ...findings.map((finding) => findingResult(finding, hasBaseline)),
    ...unseen.filter(isOpenQuestion).map((question) => questionResult(question, hasBaseline)),
    ...gateEntries(verdict).map((entry) => gateResult(entry, hasBaseline)),
  ].map((result) => located(result, trace));
  const notices = unseen.filter((entry) => !isOpenQuestion(entry)).map((entry) => notification(entry, overview));
  const subjects = new Map<string, string>(unseen.map(({ kind, subject }) => [kind, `Not checked: ${subject}`]));
  const descriptors = (ids: string[]) =>
    [...new Set(ids)].map((id) => ({ id, shortDescription: message(subjects.get(id) ?? id) }));
  const driver = {
    name: 'Memlane',
    version: manifest.version,
    rules: descriptors(results.map(({ ruleId }) => ruleId)),
    notifications: descriptors(notices.map(({ descriptor }) => descriptor.id)),
  };
  const notes = [
    ...skippedIn(overview),
    ...(olderRules ? [olderRules] : []),
    ...(verdict.leaksUnchecked ? [LEAKS_UNCHECKED] : []),
  ].map((text) => ({
    level: 'note',
    message: message(text),
  }));
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver },
        invocations: [{ executionSuccessful: true, toolExecutionNotifications: [...notices, ...notes] }],
        results,
        properties: { scope, evidence },
      },
    ],
  };
}
