// Which processes share what, from the keys in their journals.
import type { Journal, JournalEntry, JournalSummary } from './journal.ts';

type Share = Extract<JournalEntry, { type: 'mapping' | 'event' }> & { process: number };

export interface Sharer {
  summary: JournalSummary;
  /** For each mapping whose exporter is known, a name that all processes give that memory. */
  memories: Map<number, string>;
  /** The keys of its events that another process has too. */
  events: Set<string>;
  /** Whether the other side's journal is there, for all that it exported and for the imports that it worked on. */
  matched: JournalSummary['unkeyed'];
}

export interface Run {
  /** By their index among the journals. */
  sharers: Map<number, Sharer>;
  /** The memories that more than one of them worked on. */
  contested: Set<string>;
}

function survey(journal: Journal, process: number) {
  const shares: Share[] = [];
  const accessed = new Set<number>();
  let summary: JournalSummary | undefined;
  for (const entry of journal) {
    if (entry.type === 'mapping' || entry.type === 'event') shares.push({ ...entry, process });
    else if (entry.type === 'work') for (const { mapping } of entry.accesses) accessed.add(mapping);
    else if (entry.type === 'end') summary = entry;
  }
  return summary ? [{ process, shares, accessed, summary }] : [];
}

/** Splits the journals into sets of processes that share with each other. One that shares with none is left out. */
export function linkRuns(journals: readonly Journal[]): Run[] {
  const surveys = new Map(journals.flatMap(survey).map((each) => [each.process, each]));
  const sharers = new Map<number, Sharer>();
  const fellows = new Map<number, Set<number>>();
  for (const { process, summary } of surveys.values()) {
    const matched = { export: !summary.unkeyed.export, import: !summary.unkeyed.import };
    sharers.set(process, { summary, memories: new Map(), events: new Set(), matched });
    fellows.set(process, new Set([process]));
  }

  const shares = [...surveys.values()].flatMap((each) => each.shares);
  const nameOf = ({ process, type, key }: Share) => `${sharers.get(process)!.summary.machine} ${type} ${key}`;
  for (const [name, alike] of Map.groupBy(shares, nameOf)) {
    const exports = alike.filter(({ direction }) => direction === 'export');
    const first = exports[0];
    // Two exporters of one key are two runs, or one log read twice. Memory imported before its export has another counter.
    const isSole = first !== undefined && exports.every(({ process }) => process === first.process);
    const isInTime = ({ type, sequence }: Share) => type === 'event' || sequence > first!.sequence;
    const imports = isSole ? alike.filter((each) => each.direction === 'import' && isInTime(each)) : [];
    if (imports.length === 0) {
      for (const { process } of exports) sharers.get(process)!.matched.export = false;
      continue;
    }
    // An allocation may be exported under several keys.
    const memory = (first!.type === 'mapping' && sharers.get(first!.process)!.memories.get(first!.id)) || name;
    for (const share of [...exports, ...imports]) {
      const sharer = sharers.get(share.process)!;
      if (share.type === 'mapping') sharer.memories.set(share.id, memory);
      else sharer.events.add(share.key);
      const [joined, joining] = [fellows.get(first!.process)!, fellows.get(share.process)!];
      if (joined === joining) continue;
      for (const process of joining) fellows.set(process, joined.add(process));
    }
  }

  for (const share of shares) {
    const { memories, matched } = sharers.get(share.process)!;
    const isLoose = share.type === 'mapping' && share.direction === 'import' && !memories.has(share.id);
    if (isLoose && surveys.get(share.process)!.accessed.has(share.id)) matched.import = false;
  }

  return [...new Set(fellows.values())]
    .filter((processes) => processes.size > 1)
    .map((processes) => {
      const members = [...processes].sort((a, b) => a - b);
      const used = members.flatMap((process) => {
        const { memories } = sharers.get(process)!;
        return [...new Set([...surveys.get(process)!.accessed].flatMap((mapping) => memories.get(mapping) ?? []))];
      });
      const contested = [...Map.groupBy(used, (memory) => memory)].filter(([, users]) => users.length > 1);
      return {
        sharers: new Map(members.map((process) => [process, sharers.get(process)!])),
        contested: new Set(contested.map(([memory]) => memory)),
      };
    });
}
