import type { Catalog } from '../catalog.ts';
import type { Finding, FindingSide } from '../records.ts';
import { type Cures, findCures, groupConflicts, lacksOrder, type Replay } from './causes.ts';
import { type Cluster, Conflict, holdOf } from './conflict.ts';
import { describeGroup, rankOf } from './describe.ts';
import { NextReaders } from './next-readers.ts';
import type { Report } from './report.ts';

/** A conflict, with those that one pass takes its missing wait to cure. */
interface Tally {
  report: Report;
  count: number;
  /** The time of its latest occurrence. */
  lastSeen: number;
  /** The same, `alsoCures` included. */
  lastCounted: number;
  /** Conflicts of its kind at other lines, which its missing wait would cure as well. */
  alsoCures: Set<Conflict>;
  /** Another cause, whose missing wait would cure this one too. */
  curedBy?: Tally;
}

const edgeOf = ({ earlier, later }: Report): string => `${earlier.stream}>${later.stream}`;

/** An error that nothing but a wait can cure. */
const needsWait = (report: Report): boolean =>
  report.severity === 'error' && report.remedy.type === 'order' && holdOf(report) === undefined;

/** One call that trips over several blocks is one occurrence. */
function count(cause: Tally, conflict: Conflict, { later: { time }, count = 1 }: Report): void {
  if (time === null || time !== cause.lastCounted) {
    cause.count += count;
    conflict.count += count;
  }
  cause.lastCounted = time ?? -1;
}

/** Merges reports into one finding for each cause. */
export class FindingBook {
  readonly nextReaders = new NextReaders();
  readonly #catalog: Catalog;
  readonly #conflicts = new Map<string, Conflict>();
  #cures: Cures = new Map();
  readonly #causes = new Map<string, Tally>();
  /** For each pair of streams, the cause that last lacked a wait between them. */
  readonly #lastMissingWait = new Map<string, Tally>();

  constructor(catalog: Catalog) {
    this.#catalog = catalog;
  }

  add(report: Report): void {
    const key = this.#key(report);
    const conflict = this.#conflictOf(key, report);
    let cause = this.#causes.get(key);
    const cure = this.#waitThatCures(report);
    if (cure !== undefined && cure !== cause && cure.report.kind === report.kind) {
      count(cure, conflict, report);
      cure.alsoCures.add(conflict);
      return;
    }
    if (cause === undefined)
      this.#causes.set(key, (cause = { report, count: 0, lastSeen: -1, lastCounted: -1, alsoCures: new Set() }));
    if (report.severity === 'error' && cause.report.severity !== 'error') cause.report = report;
    if (cure !== cause && holdOf(report) !== undefined) cause.curedBy ??= cure;
    count(cause, conflict, report);
    cause.lastSeen = report.later.time ?? -1;
    if (needsWait(report)) this.#lastMissingWait.set(edgeOf(report), cause);
  }

  get hasHazards(): boolean {
    return [...this.#conflicts.values()].some(({ report }) => report.severity !== 'advice');
  }

  clear(): void {
    for (const map of [this.#conflicts, this.#causes, this.#lastMissingWait]) map.clear();
  }

  #conflictOf(key: string, report: Report): Conflict {
    let conflict = this.#conflicts.get(key);
    if (conflict === undefined) {
      this.#conflicts.set(key, (conflict = new Conflict(key, report)));
      this.nextReaders.watch(conflict);
    }
    conflict.add(this.#catalog, report);
    return conflict;
  }

  /** The keys of the conflicts that a wait or a hold could cure. */
  unordered(): Set<string> {
    return new Set([...this.#conflicts.values()].filter(lacksOrder).map(({ key }) => key));
  }

  /** `keys` are those of the conflicts that the replay shows when nothing is edited. */
  findCures(keys: ReadonlySet<string>, replay: Replay, mostReplays: number): void {
    const conflicts = [...keys].flatMap((key) => this.#conflicts.get(key) ?? []);
    this.#cures = findCures(this.#catalog, conflicts, replay, mostReplays);
  }

  /** `conclusions` are reports that stand alone and are made anew each time. */
  findings(conclusions: Report[]): Finding[] {
    const alone = conclusions.map((report): Cluster => {
      const conflict = new Conflict(this.#key(report), report);
      conflict.add(this.#catalog, report);
      return { report, cure: report, count: report.count ?? 1, conflicts: [conflict] };
    });
    return groupConflicts(this.#catalog, [...this.#clusters(), ...alone], this.#cures)
      .map((group) => describeGroup(this.#catalog, group))
      .sort((a, b) => rankOf(a) - rankOf(b));
  }

  #clusters(): Cluster[] {
    const waits = Map.groupBy(
      [...this.#causes.values()].filter(({ report }) => needsWait(report)),
      ({ report }) => this.#missingWait(report),
    );
    const clusters = new Map<string, Cluster>();
    const placed = new Set(this.#causes.keys());
    for (const [ownKey, cause] of this.#causes) {
      const { report } = cause;
      // Holding a block back would hide its reuse, yet leave the other race that lacks the same wait.
      const cure = ((holdOf(report) && (cause.curedBy ?? waits.get(this.#missingWait(report))?.[0])) ?? cause).report;
      const key = `${report.kind} ${this.#key(cure)}`;
      const cluster = clusters.get(key) ?? { report, cure, count: 0, conflicts: [] };
      clusters.set(key, cluster);
      cluster.count += cause.count;
      cluster.conflicts.push(this.#conflicts.get(ownKey)!);
      for (const conflict of cause.alsoCures) {
        if (!placed.has(conflict.key)) cluster.conflicts.push(conflict);
        placed.add(conflict.key);
      }
    }
    return [...clusters.values()];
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

  #missingWait(report: Report): string {
    return `${edgeOf(report)} ${this.#place(report.later)}`;
  }

  /** The wait that was last found missing, if it lay in the same function and would have covered this too. */
  #waitThatCures(report: Report): Tally | undefined {
    const wait = report.remedy.type === 'order' ? this.#lastMissingWait.get(edgeOf(report)) : undefined;
    if (wait === undefined || (report.earlier.time ?? Infinity) >= wait.lastSeen) return undefined;
    const [theirs, ours] = [wait.report, report].map(({ later }) => this.#catalog.site(later.stack));
    return theirs?.file === ours?.file && theirs?.function === ours?.function ? wait : undefined;
  }
}
