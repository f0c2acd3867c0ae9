import type { Catalog } from '../catalog.ts';
import type { Finding, FindingSide, Severity } from '../records.ts';
import { wordFix } from './fix.ts';
import type { Report } from './report.ts';

const SEVERITIES: Severity[] = ['error', 'warning', 'advice'];

interface Cause {
  report: Report;
  count: number;
  /** The time of its latest occurrence. */
  lastSeen: number;
}

const edgeOf = ({ earlier, later }: Report): string => `${earlier.stream}>${later.stream}`;

/** Merges reports into one finding for each cause. */
export class FindingBook {
  readonly #catalog: Catalog;
  readonly #causes = new Map<string, Cause>();
  /** For each kind and pair of streams, the cause that last lacked a wait between them. */
  readonly #lastOnEdge = new Map<string, Cause>();

  constructor(catalog: Catalog) {
    this.#catalog = catalog;
  }

  add(report: Report): void {
    const edge = `${report.kind} ${edgeOf(report)}`;
    const previous = report.remedy.type === 'order' ? this.#lastOnEdge.get(edge) : undefined;
    const key = this.#key(report);
    let cause = this.#causes.get(key);
    if (previous !== undefined && previous !== cause && this.#curedTogether(previous, report)) return;
    if (cause === undefined) this.#causes.set(key, (cause = { report, count: 0, lastSeen: -1 }));
    if (report.severity === 'error' && cause.report.severity !== 'error') cause.report = report;
    // One call that trips over several blocks is one occurrence.
    const time = report.later.time;
    if (time === null || time !== cause.lastSeen) cause.count += report.count ?? 1;
    cause.lastSeen = time ?? -1;
    if (report.remedy.type === 'order') this.#lastOnEdge.set(edge, cause);
  }

  /** `conclusions` are reports that stand alone and are made anew each time. */
  findings(conclusions: Report[]): Finding[] {
    const causes = [...this.#causes.values()];
    return [...causes, ...conclusions.map((report) => ({ report, count: report.count ?? 1 }))]
      .map(({ report, count }): Finding => {
        const { remedy, ...facts } = report;
        const held = remedy.type === 'order' && !this.#needsWaitAnyway(report, causes) ? remedy.hold : undefined;
        const fix = remedy.type === 'words' ? { fix: remedy.fix, edit: null } : wordFix(this.#catalog, report, held);
        return { ...facts, count, ...fix };
      })
      .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  }

  /** A cause lies where its fix goes: any line may receive a block that was let go too early. */
  #key({ kind, remedy, earlier, later }: Report): string {
    if (remedy.type === 'words') return `${kind} ${this.#place(earlier)} ${this.#place(later)}`;
    const heldByPool = kind === 'unsafe-reuse' && (remedy.hold !== undefined || later.stream === null);
    if (heldByPool) return `${kind} after ${this.#place(earlier)}`;
    return `${kind} ${this.#place(earlier)} ${this.#place(later)}`;
  }

  #place({ stack, forwardStack, operation }: FindingSide): string {
    const site = this.#catalog.site(stack) ?? this.#catalog.site(forwardStack);
    return site === null ? operation : `${site.file}:${site.line ?? site.function}`;
  }

  #inOneFunction(a: FindingSide, b: FindingSide): boolean {
    const [first, second] = [this.#catalog.site(a.stack), this.#catalog.site(b.stack)];
    return first?.file === second?.file && first?.function === second?.function;
  }

  /** Whether the wait that an earlier cause lacked, a moment ago in the same code, would have covered this too. */
  #curedTogether(cause: Cause, report: Report): boolean {
    const { remedy, severity, earlier, later } = cause.report;
    if (severity !== 'error' && report.severity === 'error') return false;
    if ((report.earlier.time ?? Infinity) >= cause.lastSeen || !this.#inOneFunction(later, report.later)) return false;
    // Holding one block back does nothing for another.
    const holds = remedy.type === 'order' && remedy.hold !== undefined;
    return !holds || earlier.block === report.earlier.block;
  }

  /** Holding a block back would hide its reuse, yet leave another race that lacks the same wait. */
  #needsWaitAnyway(report: Report, causes: Cause[]): boolean {
    return causes.some(
      ({ report: other }) =>
        other.severity === 'error' &&
        other.remedy.type === 'order' &&
        other.remedy.hold === undefined &&
        edgeOf(other) === edgeOf(report) &&
        this.#inOneFunction(other.later, report.later),
    );
  }
}
