import type { Catalog } from '../catalog.ts';
import { type Finding, FINDING_KINDS, type FindingSide, SEVERITIES } from '../records.ts';
import { wordFix } from './fix.ts';
import type { Report, ReportSide } from './report.ts';
import { lineOf } from './source-names.ts';

interface Cause {
  report: Report;
  count: number;
  /** The time of its latest occurrence. */
  lastSeen: number;
  /** The same, `alsoCures` included. */
  lastCounted: number;
  /** Conflicts of its kind at other lines, which its missing wait would cure as well. */
  alsoCures: Map<string, Report>;
  /** Another cause, whose missing wait would cure this one too. */
  curedBy?: Cause;
}

const MOST_PAIRS_NAMED = 3;

const edgeOf = ({ earlier, later }: Report): string => `${earlier.stream}>${later.stream}`;

const holdOf = ({ remedy }: Report) => (remedy.type === 'order' ? remedy.hold : undefined);

/** An error that nothing but a wait can cure. */
const needsWait = (report: Report): boolean =>
  report.severity === 'error' && report.remedy.type === 'order' && holdOf(report) === undefined;

/** One call that trips over several blocks is one occurrence. */
function count(cause: Cause, { later: { time }, count = 1 }: Report): void {
  if (time === null || time !== cause.lastCounted) cause.count += count;
  cause.lastCounted = time ?? -1;
}

/** Merges reports into one finding for each cause. */
export class FindingBook {
  readonly #catalog: Catalog;
  readonly #causes = new Map<string, Cause>();
  /** For each pair of streams, the cause that last lacked a wait between them. */
  readonly #lastMissingWait = new Map<string, Cause>();

  constructor(catalog: Catalog) {
    this.#catalog = catalog;
  }

  add(report: Report): void {
    const key = this.#key(report);
    let cause = this.#causes.get(key);
    const cure = this.#waitThatCures(report);
    if (cure !== undefined && cure !== cause && cure.report.kind === report.kind) return this.#fold(cure, report, key);
    if (cause === undefined)
      this.#causes.set(key, (cause = { report, count: 0, lastSeen: -1, lastCounted: -1, alsoCures: new Map() }));
    if (report.severity === 'error' && cause.report.severity !== 'error') cause.report = report;
    if (cure !== cause && holdOf(report) !== undefined) cause.curedBy ??= cure;
    count(cause, report);
    cause.lastSeen = report.later.time ?? -1;
    if (needsWait(report)) this.#lastMissingWait.set(edgeOf(report), cause);
  }

  /** `conclusions` are reports that stand alone and are made anew each time. */
  findings(conclusions: Report[]): Finding[] {
    const causes = [...this.#causes.values()];
    const waits = Map.groupBy(
      causes.filter(({ report }) => needsWait(report)),
      ({ report }) => this.#missingWait(report),
    );
    const merged = new Map<string, Finding>();
    for (const cause of causes) {
      const { report, count } = cause;
      // Holding a block back would hide its reuse, yet leave the other race that lacks the same wait.
      const cure = holdOf(report) && (cause.curedBy ?? waits.get(this.#missingWait(report))?.[0]);
      const key = `${report.kind} ${this.#key((cure ?? cause).report)}`;
      const finding = merged.get(key);
      if (finding === undefined) {
        const fresh = this.#finding(report, count, cure?.report);
        merged.set(key, { ...fresh, fix: fresh.fix + this.#describeAlsoCured(cause) });
      } else finding.count += count;
    }
    const rank = ({ severity, kind }: Finding): number =>
      SEVERITIES.indexOf(severity) * FINDING_KINDS.length + FINDING_KINDS.indexOf(kind);
    return [...merged.values(), ...conclusions.map((report) => this.#finding(report, report.count ?? 1))].sort(
      (a, b) => rank(a) - rank(b),
    );
  }

  #finding(report: Report, count: number, cure: Report = report): Finding {
    const { remedy, ...facts } = report;
    const fix = remedy.type === 'words' ? { fix: remedy.fix, edit: null } : wordFix(this.#catalog, cure, holdOf(cure));
    return { ...facts, earlier: this.#side(report.earlier), later: this.#side(report.later), count, ...fix };
  }

  /** A wait goes beside a graph's launch, so that is blamed. Its role says which of the graph's nodes is meant. */
  #side({ nodeStack, ...side }: ReportSide): FindingSide {
    if (nodeStack === undefined) return side;
    const line = nodeStack === side.stack ? '' : lineOf(this.#catalog.workSite(nodeStack, side.forwardStack), '');
    return { ...side, role: `${side.role}, in a graph${line && ` (the node from ${line})`}` };
  }

  /** A cause lies where its fix goes: any line may receive a block that was let go too early. */
  #key(report: Report): string {
    const { kind, earlier, later } = report;
    const letGoEarly = kind === 'unsafe-reuse' && (holdOf(report) !== undefined || later.stream === null);
    return `${kind} ${this.#place(earlier)} ${letGoEarly ? '' : this.#place(later)}`;
  }

  #place({ stack, forwardStack, operation }: FindingSide): string {
    return this.#catalog.lineKey(this.#catalog.workStack(stack, forwardStack)) || operation;
  }

  /** Counts a report under the cause whose wait would cure it, which then names its lines too. */
  #fold(cause: Cause, report: Report, key: string): void {
    count(cause, report);
    if (!cause.alsoCures.has(key)) cause.alsoCures.set(key, report);
  }

  #describeAlsoCured({ alsoCures }: Cause): string {
    const reports = [...alsoCures].filter(([key]) => !this.#causes.has(key)).map(([, report]) => report);
    if (reports.length === 0) return '';
    const line = ({ stack, forwardStack, operation }: FindingSide) =>
      lineOf(this.#catalog.workSite(stack, forwardStack), operation);
    const pairs = reports
      .slice(0, MOST_PAIRS_NAMED)
      .map(({ earlier, later }) => `${line(earlier)} with ${line(later)}`);
    const rest = reports.length > pairs.length ? `, and ${reports.length - pairs.length} more` : '';
    return ` The same wait also orders ${pairs.join(', ')}${rest}.`;
  }

  #missingWait(report: Report): string {
    return `${edgeOf(report)} ${this.#place(report.later)}`;
  }

  /** The wait that was last found missing, if it lay in the same function and would have covered this too. */
  #waitThatCures(report: Report): Cause | undefined {
    const wait = report.remedy.type === 'order' ? this.#lastMissingWait.get(edgeOf(report)) : undefined;
    if (wait === undefined || (report.earlier.time ?? Infinity) >= wait.lastSeen) return undefined;
    const [theirs, ours] = [wait.report, report].map(({ later }) => this.#catalog.site(later.stack));
    return theirs?.file === ours?.file && theirs?.function === ours?.function ? wait : undefined;
  }
}
