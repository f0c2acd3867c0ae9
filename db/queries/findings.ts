import { type FindingSide, SEVERITIES } from '../../analysis/records.ts';
import { sumOf } from '../../analysis/sum.ts';
import { baseName } from '../../analysis/units.ts';
import { idRange, processOf, referenced } from '../ids.ts';
import { blockView } from './blocks.ts';
import { confirmationOf } from './confirmations.ts';
import { lastUpTo } from './last-up-to.ts';
import { storedOperation } from './operations.ts';
import { describeBytes } from './finding-bytes.ts';
import { causeView, describeStake } from './finding-cause.ts';
import { overview } from './overview.ts';
import { shifted } from './records.ts';
import { perTrace, type StoredTrace } from './stored-trace.ts';
import type { FindingSideView, FindingView, OperationView } from './trace-source.ts';

/** With local ids and times. `process` counts from the finding's own. */
type StoredSide = Omit<FindingSide, 'stack' | 'forwardStack'> &
  Record<'stack' | 'forwardStack', number | null> & { process?: number };

type Row<Side> = Pick<
  FindingView,
  'id' | 'kind' | 'severity' | 'count' | 'message' | 'fix' | 'device' | 'address' | 'size'
> & { edit: string | null; cause: string | null; earlier: Side; later: Side };
type StoredFinding = Row<StoredSide>;

const WAITS_SHOWN = 6;
const WAITS_SEARCHED = 20_000;

function causeOf(trace: StoredTrace, { id, kind, earlier, later }: StoredFinding): string {
  const places = [earlier, later].map((side) => {
    const site = trace.stacks.site(referenced(id, side.stack));
    return site ? [site.file, site.line, site.function] : side.operation;
  });
  return JSON.stringify([kind, ...places]);
}

/** compute-sanitizer prints what it also saves as XML. Its text has no folders, so only file names can match. */
function withoutPrintedCopies(trace: StoredTrace, findings: StoredFinding[]): StoredFinding[] {
  const formats = new Map(overview(trace).processes.map(({ id, format }) => [id, format]));
  const isFrom = (format: string, { id }: StoredFinding) => formats.get(processOf(id)) === format;
  const linesOf = ({ id, kind, severity, earlier, later }: StoredFinding) => {
    const places = [earlier, later].map((side) => {
      const site = trace.stacks.site(referenced(id, side.stack));
      return site?.line ? `${baseName(site.file)}:${site.line}` : side.operation;
    });
    return JSON.stringify([kind, severity, ...places]);
  };
  const saved = new Set(findings.filter((finding) => isFrom('sanitizer-xml', finding)).map(linesOf));
  return findings.filter((finding) => !(isFrom('sanitizer-text', finding) && saved.has(linesOf(finding))));
}

/** The findings that processes share, most severe first. Within one process the analysis has told the causes apart. */
const groups = perTrace((trace): StoredFinding[][] => {
  const order = new Map(overview(trace).processes.map(({ id }, index) => [id, index]));
  const findings = trace.driver
    .all<Row<string>>('SELECT * FROM _finding ORDER BY id')
    .map((row): StoredFinding => ({ ...row, earlier: JSON.parse(row.earlier), later: JSON.parse(row.later) }))
    .sort(
      (a, b) =>
        SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
        order.get(processOf(a.id))! - order.get(processOf(b.id))!,
    );
  const repeats = new Map<string, number>();
  const byCause = Map.groupBy(withoutPrintedCopies(trace, findings), (finding) => {
    const cause = causeOf(trace, finding);
    const inProcess = processOf(finding.id) + cause;
    repeats.set(inProcess, (repeats.get(inProcess) ?? 0) + 1);
    return repeats.get(inProcess) + cause;
  });
  return [...byCause.values()];
});

const streamNames = perTrace((trace): Map<number | null, string> => {
  const alike = Map.groupBy(overview(trace).streams, ({ process, name }) => `${process} ${name}`);
  return new Map(
    [...alike.values()].flatMap((streams) =>
      streams.map(({ id, name, device }) => [id, streams.length > 1 ? `${name} of GPU ${device}` : name] as const),
    ),
  );
});

const processName = (trace: StoredTrace, process: number) =>
  overview(trace).processes.find(({ id }) => id === process)?.name ?? null;

function sideView(trace: StoredTrace, finding: number, side: StoredSide): FindingSideView {
  const { stacks } = trace;
  const process = processOf(finding) + (side.process ?? 0);
  const stack = referenced(finding, side.stack);
  const forwardStack = referenced(finding, side.forwardStack);
  const streamId = referenced(finding, side.stream);
  const site = stacks.site(stack) ?? stacks.site(forwardStack);
  return {
    process: side.process === undefined ? null : processName(trace, process),
    operation: side.operation,
    kernel: side.kernel,
    role: side.role,
    known: side.known ?? null,
    stream: streamNames(trace).get(streamId) ?? 'host',
    streamId,
    time: shifted(side.time, trace.clock(process).offset),
    stack: stacks.stack(stack),
    forwardStack: stacks.stack(forwardStack),
    site,
    excerpt: site?.line ? stacks.excerpt(site.file, site.line, process) : null,
    block: blockView(trace, referenced(finding, side.block)),
  };
}

function waitsBefore(trace: StoredTrace, { id, earlier, later }: StoredFinding): OperationView[] {
  if (later.time === null) return [];
  const process = processOf(id);
  const streams = [earlier.stream, later.stream];
  // A wait with neither stream is about a whole context.
  const waits = trace.driver.all<{ id: number }>(
    `SELECT id FROM (SELECT * FROM _wait WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT ${WAITS_SEARCHED})
     WHERE stream IN (?, ?) OR target_stream IN (?, ?) OR coalesce(stream, target_stream) IS NULL
     ORDER BY id DESC LIMIT ${WAITS_SHOWN}`,
    idRange(process)[0],
    lastUpTo(trace, '_wait', process, later.time),
    ...streams,
    ...streams,
  );
  return waits.reverse().flatMap((wait) => storedOperation(trace, wait.id)?.view ?? []);
}

export const findings = perTrace((trace): FindingView[] =>
  groups(trace).map((group) => {
    const first = group[0]!;
    const [earlier, later] = [sideView(trace, first.id, first.earlier), sideView(trace, first.id, first.later)];
    const cause = causeView(trace, group);
    return {
      ...first,
      cause,
      stake: describeStake(cause),
      count: sumOf(group, ({ count }) => count),
      processes: [
        ...new Set(group.flatMap(({ id, earlier }) => [processOf(id) + (earlier.process ?? 0), processOf(id)])),
      ],
      edit: JSON.parse(first.edit ?? 'null'),
      bytes: describeBytes(first, earlier.block, later.block),
      earlier,
      later,
      confirmation: confirmationOf(trace, first.id),
      waits: waitsBefore(trace, first),
    };
  }),
);

export function findingsOfBlock(trace: StoredTrace, block: number): number[] {
  const names = ({ id, earlier, later }: StoredFinding) =>
    [earlier, later].some((side) => referenced(id, side.block) === block);
  return groups(trace)
    .filter((group) => group.some(names))
    .map((group) => group[0]!.id);
}
