// What a recording does not show, for a terminal: open questions in full, and the rest in two lines each.
import { isDeepStrictEqual, styleText } from 'node:util';
import { portableFile } from '../../analysis/explain/identity.ts';
import { formatCount, plural } from '../../analysis/units.ts';
import type { Overview, UnseenSite } from '../../db/queries/trace-source.ts';
import { isOpenQuestion, type JudgedUnseen, type Verdict } from '../../service/check/verdict.ts';
import { printable } from '../output.ts';
import { bold, callerNotes, dim, headline, noteLine, place, siteLines } from './terminal.ts';
import { describeProcesses } from './wording.ts';

const SHOWN_ENTRIES = 5;
const SHOWN_SITES = 4;
const BRIEF_SITES = 2;

const attention = (text: string): string => styleText(['bold', 'yellow'], printable(text));

/** Sites in one function share their callers, which are given once, after the last. */
function sitesLines(sites: UnseenSite[]): string[] {
  const callers = sites.map(({ frame, stack }) => callerNotes(frame, stack));
  return sites.flatMap(({ frame }, index) => [
    ...siteLines(frame),
    ...(isDeepStrictEqual(callers[index], callers[index + 1]) ? [] : callers[index]!.map(noteLine)),
  ]);
}

function questionLines(question: JudgedUnseen, overview: Overview): string[] {
  const { kind, sites, remedy, suppression } = question;
  const hidden = sites.length - SHOWN_SITES;
  return [
    headline(attention(`open question[${kind}]`), question, overview),
    ...sitesLines(sites.slice(0, SHOWN_SITES)),
    ...(hidden > 0 ? [noteLine(`and ${plural(hidden, 'more line')}`)] : []),
    `  ${styleText(['bold', 'green'], 'remedy  ')} ${printable(remedy)}`,
    ...(suppression
      ? [`  ${bold('accept  ')} ${printable(suppression)}  ${dim('# a line for --suppressions FILE')}`]
      : []),
    '',
  ];
}

/** "train.py:42, train.py:57 and 3 more". */
function briefSites(sites: UnseenSite[]): string {
  const places = [...new Set(sites.map(({ frame }) => place({ ...frame, file: portableFile(frame.file) })))];
  const more = places.length - BRIEF_SITES;
  return places.slice(0, BRIEF_SITES).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

function briefLines(entry: JudgedUnseen, overview: Overview): string[] {
  const { kind, open, message, remedy, sites, processes } = entry;
  const heading = [
    open ? attention(`not checked[${kind}]`) : bold(printable(`limit[${kind}]`)),
    sites.length > 0 && `at ${briefSites(sites)}`,
    processes.length < overview.processes.length && printable(describeProcesses(overview, entry) ?? ''),
  ].filter(Boolean);
  return open
    ? [`${heading.join(' ')}: ${printable(message)}`, `  ${printable(remedy)}`]
    : [heading.join(' '), dim(`  ${printable(`${message} ${remedy}`)}`)];
}

/** Kinds take turns, so that a common one hides no other. */
function firstFew(entries: JudgedUnseen[], lines: (entry: JudgedUnseen) => string[], after: string[] = []): string[] {
  const kinds = [...Map.groupBy(entries, ({ kind }) => kind).values()];
  const byTurn = kinds
    .flatMap((ofKind) => ofKind.map((entry, turn) => ({ entry, turn })))
    .sort((a, b) => a.turn - b.turn);
  const shown = new Set(byTurn.slice(0, SHOWN_ENTRIES).map(({ entry }) => entry));
  const rest = Map.groupBy(
    entries.filter((entry) => !shown.has(entry)),
    ({ kind }) => kind,
  );
  const counts = [...rest].map(([kind, { length }]) => `${formatCount(length)} more ${printable(kind)}`);
  return [
    ...entries.filter((entry) => shown.has(entry)).flatMap(lines),
    ...(rest.size > 0
      ? [`${attention('not shown')}: ${counts.join(', ')}. --json and the app list them all.`, ...after]
      : []),
  ];
}

/** Questions that the baseline has are left to the closing line's count. */
export function unseenLines({ unseen, overview }: Verdict): string[] {
  const questions = unseen.filter((entry) => isOpenQuestion(entry) && !entry.inBaseline);
  const gaps = unseen.filter((entry) => entry.open && !isOpenQuestion(entry));
  return [
    ...firstFew(questions, (question) => questionLines(question, overview), ['']),
    ...firstFew(gaps, (gap) => briefLines(gap, overview)),
    ...unseen.filter(({ open }) => !open).flatMap((limit) => briefLines(limit, overview)),
  ];
}
