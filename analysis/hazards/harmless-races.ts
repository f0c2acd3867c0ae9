// A stream race is no error if, each time, all that it could spoil was overwritten unread.
import type { Catalog } from '../catalog.ts';
import type { Report } from '../findings/report.ts';
import type { Clock } from '../ordering/clock.ts';
import { type Finding, SEVERITIES } from '../records.ts';
import { CopyResults } from './copy-results.ts';
import type { PlacedAccess } from './placed-access.ts';

const HARMLESS =
  "A copy races with a write to its source, but each time ordered work overwrote the copy's result before the GPU had read it or the host had waited for it.";

type Sides = Pick<Finding, 'earlier' | 'later'>;

/** The reports between two calls on two streams. */
interface Pair extends Sides {
  /** How many of their results may count. */
  standing: number;
}

function asAdvice({ cause, ...finding }: Finding): Finding {
  return { ...finding, severity: 'advice', message: HARMLESS, cause: cause && { ...cause, consumer: null } };
}

export class HarmlessRaces {
  readonly copies: CopyResults;
  readonly #catalog: Catalog;
  readonly #pairs = new Map<string, Pair>();
  readonly #followed = new WeakSet<Sides['earlier']>();

  constructor(catalog: Catalog, host: Readonly<Clock>) {
    this.#catalog = catalog;
    this.copies = new CopyResults(host);
  }

  follow(report: Report, rivals: PlacedAccess[], access: PlacedAccess, clock: Readonly<Clock>): void {
    const pair = this.#pairOf(report);
    this.#followed.add(report.earlier);
    for (const reader of access.mode === 'read' ? [access] : rivals) {
      const result = reader.mode === 'read' ? this.copies.of(reader.call) : undefined;
      if (!result || result.hiddenRead > clock.at(reader.timeline)) pair.standing = Infinity;
      else if (!result.overwritten && pair.standing < Infinity) {
        pair.standing++;
        result.listeners.push(() => pair.standing--);
      }
    }
  }

  /** Told of every error and warning. */
  reported(report: Sides): void {
    if (!this.#followed.has(report.earlier)) this.#pairOf(report).standing = Infinity;
  }

  clear(): void {
    this.#pairs.clear();
  }

  /** Most severe first. */
  weigh(findings: Finding[]): Finding[] {
    const pairs = [...this.#pairs.values()];
    const standing = pairs.filter((pair) => pair.standing > 0);
    if (standing.length === pairs.length) return findings;
    const isHarmless = (finding: Finding): boolean =>
      (finding.cause?.covers ?? [finding]).every(({ kind }) => kind === 'stream-race') &&
      finding.earlier.stream !== null &&
      !standing.some((pair) => this.#mayShareCause(pair, finding));
    if (standing.length > 0 && findings.every((each) => each.severity === 'advice' || isHarmless(each)))
      return findings;
    return findings
      .map((finding) => (isHarmless(finding) ? asAdvice(finding) : finding))
      .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  }

  /** A finding also stands for the reports that its wait would cure. */
  #mayShareCause(a: Sides, b: Sides): boolean {
    const line = ({ stack, forwardStack }: Sides['earlier']) =>
      this.#catalog.lineKey(this.#catalog.workStack(stack, forwardStack));
    return (['earlier', 'later'] as const).some(
      (side) => a[side].stream === b[side].stream || line(a[side]) === line(b[side]),
    );
  }

  #pairOf({ earlier, later }: Sides): Pair {
    const key = [earlier, later].map(({ stream, stack, forwardStack }) => `${stream} ${stack} ${forwardStack}`).join();
    let pair = this.#pairs.get(key);
    if (!pair) this.#pairs.set(key, (pair = { earlier, later, standing: 0 }));
    return pair;
  }
}
