// Decides which conflicts share a cause, by replaying the run with each proposed edit made.
import type { Catalog } from '../catalog.ts';
import type { Edit } from '../edits/edit.ts';
import { type Cluster, type Conflict, holdOf } from './conflict.ts';
import { type Proposal, proposeFix } from './fix.ts';
import type { Report } from './report.ts';

/** Gives the keys of the conflicts that remain with some edits made. */
export type Replay = (edits: Edit[]) => ReadonlySet<string>;

/** A proposal, and the report that it was made for. */
type Cure = Proposal & { report: Report };

/** For each conflict that a replay showed to be cured, the fix that did it. */
export type Cures = ReadonlyMap<Conflict, Cure>;

/** The conflicts that one fix cures. */
export interface Group {
  proposal: Cure;
  conflicts: Conflict[];
  /** Those that its conflicts came from. */
  clusters: Set<Cluster>;
  /** Whether a replay showed that the fix cures them all. */
  replayed: boolean;
}

function proposalFor(catalog: Catalog, report: Report): Cure {
  const { remedy } = report;
  if (remedy.type === 'words') return { fix: remedy.fix, edit: null, site: null, effect: null, report };
  return { ...proposeFix(catalog, report, holdOf(report)), report };
}

/** A report's wait, moved up to where the same stream lacks another in the same function. It may stand for both. */
function movedUp(catalog: Catalog, report: Report, tried: Cure[]): Cure[] {
  const site = catalog.site(report.later.stack);
  const first = tried.find(({ report: { later }, effect }) => {
    const other = catalog.site(later.stack);
    const isNear = other?.file === site?.file && other?.function === site?.function && other?.line !== site?.line;
    const follows = (report.earlier.time ?? Infinity) < (later.time ?? 0);
    return effect?.type !== 'hold' && later.stream === report.later.stream && isNear && follows;
  });
  if (first === undefined || holdOf(report)) return [];
  return [{ ...proposalFor(catalog, { ...report, later: first.report.later }), report }];
}

export const lacksOrder = ({ report }: Conflict): boolean => report.remedy.type === 'order';

/** One line of code may run with other streams or blocks each time, so it takes several edits to replay it. */
function editsOf(catalog: Catalog, { effect }: Proposal, { streamPairs, buffers, report }: Conflict): Edit[] {
  if (effect === null) return [];
  const number = (stream: number) => catalog.streamNumber(stream);
  if (effect.type === 'hold') {
    const streams = [...new Set(streamPairs.map(({ earlier }) => number(earlier)))];
    return [...buffers.values()].flatMap(({ allocStack }) => {
      const { file, line } = catalog.site(allocStack) ?? {};
      if (!file || !line) return [];
      return streams.map((stream): Edit => ({ type: 'hold', allocatedAt: { file, line }, usedAt: effect.at, stream }));
    });
  }
  // The code names the default stream outright, and any other by a variable.
  const isDefault = (stream: number | null) => catalog.stream(stream)?.flavor === 'legacy';
  return streamPairs
    .filter(({ earlier }) => isDefault(earlier) === isDefault(report.earlier.stream))
    .map(({ earlier, later }) => ({
      type: 'wait',
      before: effect.at,
      stream: later === null || effect.type === 'host-wait' ? null : number(later),
      waitsFor: number(earlier),
    }));
}

/** Tries each conflict's own fix, unless one tried before has cured it, and then takes those that cure the most. */
export function findCures(catalog: Catalog, conflicts: Conflict[], replay: Replay, mostReplays: number): Cures {
  // A wait may cure a reuse, but holding a block back cures no race. An early wait cures more than a late one.
  const inOrder = conflicts.toSorted(
    ({ report: a }, { report: b }) =>
      Number(holdOf(a) !== undefined) - Number(holdOf(b) !== undefined) || (a.later.time ?? 0) - (b.later.time ?? 0),
  );
  const trials: { proposal: Cure; cured: Conflict[] }[] = [];
  for (const conflict of inOrder) {
    if (trials.length >= mostReplays) break;
    const tried = trials.map(({ proposal }) => proposal);
    for (const proposal of [...movedUp(catalog, conflict.report, tried), proposalFor(catalog, conflict.report)]) {
      const edits = editsOf(catalog, proposal, conflict);
      const isCured = trials.some(({ cured }) => cured.includes(conflict));
      if (isCured || edits.length === 0 || trials.length >= mostReplays) continue;
      const remaining = replay(edits);
      trials.push({ proposal, cured: conflicts.filter(({ key }) => !remaining.has(key)) });
    }
  }
  const cures = new Map<Conflict, Cure>();
  for (;;) {
    const open = trials.map(({ proposal, cured }) => ({ proposal, cured: cured.filter((each) => !cures.has(each)) }));
    const [best] = open.sort((a, b) => b.cured.length - a.cured.length);
    if (!best?.cured.length) return cures;
    for (const conflict of best.cured) cures.set(conflict, best.proposal);
  }
}

/** What no replay has decided stays in its cluster. Groups whose edits are the same are one. */
export function groupConflicts(catalog: Catalog, clusters: Cluster[], cures: Cures): Group[] {
  const groups = new Map<string | Proposal, Group>();
  for (const cluster of clusters) {
    const shared = cures.has(cluster.conflicts[0]!) ? undefined : proposalFor(catalog, cluster.cure);
    for (const conflict of cluster.conflicts) {
      const proposal = cures.get(conflict) ?? shared ?? proposalFor(catalog, conflict.report);
      const key = proposal.edit ? JSON.stringify(proposal.edit) : proposal;
      const group = groups.get(key) ?? { proposal, conflicts: [], clusters: new Set(), replayed: true };
      groups.set(key, group);
      group.conflicts.push(conflict);
      group.clusters.add(cluster);
      group.replayed &&= cures.has(conflict);
    }
  }
  return [...groups.values()];
}
