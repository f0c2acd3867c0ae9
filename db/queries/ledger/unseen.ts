import { UNSEEN_KINDS } from '../../../analysis/records.ts';
import { sumOf } from '../../../analysis/sum.ts';
import { processOf, referenced } from '../../ids.ts';
import { distinct } from '../distinct.ts';
import { isSanitizer, members } from '../job/roster.ts';
import { overview } from '../overview.ts';
import type { StoredTrace } from '../stored-trace.ts';
import type { StackFrame, UnseenSite, UnseenView } from '../trace-source.ts';
import { jobGaps } from './job-gaps.ts';
import { suppressionLines } from './suppression-lines.ts';

/** Ranks mostly repeat each other's sites, so stacks and excerpts are read only for those that are left. */
interface BareSite {
  frame: StackFrame;
  stackId: number;
}

type Entry = Omit<UnseenView, 'suppression' | 'sites'> & { sites: BareSite[] };

const NO_PROCESS: UnseenView = {
  id: 0,
  kind: 'no-accesses',
  open: true,
  count: 1,
  subject: 'the whole run',
  message: 'No process was recorded, so nothing was checked.',
  remedy: 'Run a program that uses CUDA under `memlane record`.',
  sites: [],
  processes: [],
  suppression: null,
};

const placeOf = ({ file, line, function: name }: StackFrame): string => JSON.stringify([file, line, name]);

const onePerPlace = (sites: BareSite[]): BareSite[] => distinct(sites, ({ frame }) => placeOf(frame));

function siteAt({ stacks }: StoredTrace, stackId: number): BareSite[] {
  const frame = stacks.site(stackId);
  return frame === null ? [] : [{ frame, stackId }];
}

function wholeSite({ stacks }: StoredTrace, { frame, stackId }: BareSite): UnseenSite {
  const excerpt = frame.line ? stacks.excerpt(frame.file, frame.line, processOf(stackId)) : null;
  return { frame, stack: stacks.stack(stackId), excerpt };
}

function storedEntries(trace: StoredTrace): Entry[] {
  const { driver } = trace;
  const sites = Map.groupBy(
    driver.all<{ id: number; unseen: number; stack: number }>('SELECT * FROM _unseen_site ORDER BY id'),
    ({ id, unseen }) => referenced(id, unseen),
  );
  return driver
    .all<Omit<Entry, 'open' | 'sites' | 'processes'> & { open: number }>('SELECT * FROM _unseen ORDER BY id')
    .map((row) => ({
      ...row,
      open: row.open === 1,
      processes: (sites.get(row.id) ?? []).map(({ id, stack }) => processOf(referenced(id, stack))),
      sites: onePerPlace((sites.get(row.id) ?? []).flatMap(({ id, stack }) => siteAt(trace, referenced(id, stack)))),
    }));
}

/** Without sites only its words tell an open entry from another, such as two reasons for logs being cut short. */
function causeOf({ kind, open, sites, message }: Entry): string {
  if (!open) return kind;
  return JSON.stringify([kind, sites.length > 0 ? sites.map(({ frame }) => placeOf(frame)).sort() : message]);
}

function merged(trace: StoredTrace, group: Entry[]): Omit<UnseenView, 'suppression'> {
  const first = group[0]!;
  return {
    ...first,
    count: sumOf(group, ({ count }) => count),
    message: first.open ? first.message : [...new Set(group.map(({ message }) => message))].join(' '),
    sites: onePerPlace(group.flatMap(({ sites }) => sites)).map((site) => wholeSite(trace, site)),
    processes: [...new Set(group.flatMap(({ id, processes }) => [processOf(id), ...processes]))],
  };
}

/** Of a question's sites, its suppression names the one that accepts the most questions. */
function withSuppressions(entries: Omit<UnseenView, 'suppression'>[]): UnseenView[] {
  const choices = entries.map(({ kind, open, sites }) => (open ? suppressionLines(kind, sites) : []));
  const uses = Map.groupBy(choices.flat(), (line) => line);
  const byUse = (a: string, b: string) => uses.get(b)!.length - uses.get(a)!.length;
  return entries.map((entry, index) => ({ ...entry, suppression: choices[index]!.sort(byUse)[0] ?? null }));
}

/** A sanitizer's output holds findings and no memory. Beside a recording, it leaves no memory's accesses unknown. */
function isCovered(trace: StoredTrace, { id, kind }: Entry): boolean {
  if (!['no-accesses', 'sanitizer-only', 'racecheck-only'].includes(kind)) return false;
  const own = members(trace).get(processOf(id));
  return own !== undefined && isSanitizer(own) && overview(trace).processes.some(({ sees }) => sees.accesses);
}

export function unseen(trace: StoredTrace): UnseenView[] {
  const order = new Map(overview(trace).processes.map(({ id }, index) => [id, index]));
  if (order.size === 0) return [NO_PROCESS];
  const ranked = storedEntries(trace)
    .filter((entry) => !isCovered(trace, entry))
    .sort(
      (a, b) =>
        Number(b.open) - Number(a.open) ||
        UNSEEN_KINDS.indexOf(a.kind) - UNSEEN_KINDS.indexOf(b.kind) ||
        order.get(processOf(a.id))! - order.get(processOf(b.id))!,
    );
  const stored = withSuppressions([...Map.groupBy(ranked, causeOf).values()].map((group) => merged(trace, group)));
  const gaps = jobGaps(trace);
  return [...gaps.filter(({ open }) => open), ...stored, ...gaps.filter(({ open }) => !open)];
}
