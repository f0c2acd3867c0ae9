// What a recording does not show, for a terminal: open questions in full, and the rest in two lines each.
import { isDeepStrictEqual, styleText } from 'node:util';
import { portableFile } from '../../analysis/explain/identity.ts';
import { formatCount, plural } from '../../analysis/units.ts';
import type { Overview, UnseenSite } from '../../db/queries/trace-source.ts';
import { isOpenQuestion, type JudgedUnseen, type Hazards } from '../../service/check/hazards.ts';
import { printable } from '../output.ts';
import { bold, callerNotes, dim, headline, noteLine, place, siteLines } from './terminal.ts';
import { describeProcesses } from './wording.ts';

const SHOWN_ENTRIES = 5;
const SHOWN_SITES = 4;
const BRIEF_SITES = 2;

type Group = [JudgedUnseen, ...JudgedUnseen[]];

const attention = (text: string): string => styleText(['bold', 'yellow'], printable(text));

/** Sites in one function share their callers, which are given once, after the last. */
function sitesLines(sites: UnseenSite[]): string[] {
  const callers = sites.map(({ frame, stack }) => callerNotes(frame, stack));
  return sites.flatMap(({ frame }, index) => [
    ...siteLines(frame),
    ...(isDeepStrictEqual(callers[index], callers[index + 1]) ? [] : callers[index]!.map(noteLine)),
  ]);
}

const briefPlace = ({ frame }: UnseenSite): string => place({ ...frame, file: portableFile(frame.file) });

/** "train.py:42, train.py:57 and 3 more". */
function briefList(places: string[]): string {
  const distinct = [...new Set(places)];
  const more = distinct.length - BRIEF_SITES;
  return distinct.slice(0, BRIEF_SITES).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** Takes the questions that one suppression would accept, and gives the first in full. */
function questionLines([question, ...alike]: Group, overview: Overview): string[] {
  const { kind, sites, remedy, suppression } = question;
  const hidden = sites.length - SHOWN_SITES;
  const shown = sites.map(briefPlace);
  const others = alike.flatMap((other) => other.sites.map(briefPlace)).filter((each) => !shown.includes(each));
  const also = `${plural(alike.length, 'more question')} like it${others.length > 0 ? `, at ${briefList(others)}` : ''}`;
  return [
    headline(attention(`open question[${kind}]`), question, overview),
    ...sitesLines(sites.slice(0, SHOWN_SITES)),
    ...(hidden > 0 ? [noteLine(`and ${plural(hidden, 'more line')}`)] : []),
    ...(alike.length > 0 ? [`  ${bold('also    ')} ${also}`] : []),
    `  ${styleText(['bold', 'green'], 'remedy  ')} ${printable(remedy)}`,
    ...(suppression
      ? [`  ${bold('accept  ')} ${printable(suppression)}  ${dim('# a line for --suppressions FILE')}`]
      : []),
    '',
  ];
}

function briefLines(entry: JudgedUnseen, overview: Overview): string[] {
  const { kind, open, message, remedy, sites, processes } = entry;
  const heading = [
    open ? attention(`not checked[${kind}]`) : bold(printable(`limit[${kind}]`)),
    sites.length > 0 && `at ${briefList(sites.map(briefPlace))}`,
    processes.length < overview.processes.length && printable(describeProcesses(overview, entry) ?? ''),
  ].filter(Boolean);
  return open
    ? [`${heading.join(' ')}: ${printable(message)}`, `  ${printable(remedy)}`]
    : [heading.join(' '), dim(`  ${printable(`${message} ${remedy}`)}`)];
}

/** Kinds take turns, so that a common one hides no other. */
function firstFew(entries: JudgedUnseen[], lines: (group: Group) => string[], after: string[] = []): string[] {
  const groups = [...Map.groupBy(entries, (entry) => entry.suppression ?? entry).values()] as Group[];
  const byTurn = [...Map.groupBy(groups, ([{ kind }]) => kind).values()]
    .flatMap((ofKind) => ofKind.map((group, turn) => ({ group, turn })))
    .sort((a, b) => a.turn - b.turn);
  const shown = new Set(byTurn.slice(0, SHOWN_ENTRIES).map(({ group }) => group));
  const rest = Map.groupBy(groups.filter((group) => !shown.has(group)).flat(), ({ kind }) => kind);
  const counts = [...rest].map(([kind, { length }]) => `${formatCount(length)} more ${printable(kind)}`);
  return [
    ...groups.filter((group) => shown.has(group)).flatMap(lines),
    ...(rest.size > 0
      ? [`${attention('not shown')}: ${counts.join(', ')}. --json and the app list them all.`, ...after]
      : []),
  ];
}

const isJobGap = ({ kind }: JudgedUnseen): boolean => kind === 'missing-rank' || kind === 'damaged-file';

/** The parts of the job that the trace lacks. They are told before the findings. */
export const jobGapLines = ({ unseen, overview }: Hazards): string[] =>
  unseen.filter(isJobGap).flatMap((gap) => briefLines(gap, overview));

/** Questions that the baseline has are left to the closing line's count. */
export function unseenLines({ unseen, overview }: Hazards): string[] {
  const questions = unseen.filter((entry) => isOpenQuestion(entry) && !entry.inBaseline);
  const gaps = unseen.filter((entry) => entry.open && !isOpenQuestion(entry) && !isJobGap(entry));
  return [
    ...firstFew(questions, (group) => questionLines(group, overview), ['']),
    ...firstFew(gaps, ([gap]) => briefLines(gap, overview)),
    ...unseen.filter(({ open }) => !open).flatMap((limit) => briefLines(limit, overview)),
  ];
}
