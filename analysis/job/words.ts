// The sentences with which every command leads.
import { HOST } from '../events.ts';
import { inProse } from '../explain/call-sites.ts';
import { formatBytes, formatChange, formatCount, plural } from '../units.ts';
import { type Ending, ranOutOfMemory } from './ending.ts';
import type { DamagedFile, Excess, Job, OutOfMemory, Roster } from './job.ts';
import { countRanks, nameProcesses, nameRanks, ranksOf } from './ranks.ts';

const LISTED = 3;
/** Peaks that lie closer than this share are alike. */
export const ALIKE = 0.01;

export const capitalised = (text: string): string =>
  text.replace(/^(?:rank|pid)/, (word) => word[0]!.toUpperCase() + word.slice(1));

export const deviceName = (device: number): string => (device === HOST ? 'host' : `GPU ${device}`);

function aftermath({ survived, then, exitStatus }: OutOfMemory): string {
  if (then === 'went-on') return 'and went on';
  if (survived) return 'but exited with status 0, with no more GPU work';
  if (then === 'exited') return `and exited with status ${exitStatus}`;
  return then === 'killed' ? 'and was then killed' : 'with no GPU work seen after it';
}

/** Whether `explain` has a cause to give for it. */
export const isExplained = ({ device, requestBytes }: OutOfMemory): boolean => device !== HOST && requestBytes !== null;

/** Takes failures with one line and one outcome. */
function oomSentence(alike: OutOfMemory[], alone: boolean): string {
  const first = alike[0]!;
  const { device, count, requestBytes, name } = first;
  const who = alone ? 'The run' : capitalised(nameProcesses(alike.map(({ process }) => process)));
  const what = device === HOST ? 'host memory' : alike.length > 1 ? 'memory' : `memory on GPU ${device}`;
  const request =
    requestBytes === null
      ? `it counted ${plural(count, 'failed request')}, but the log lacks the error's message`
      : `${count > 1 ? `the last of ${formatCount(count)} failed requests was` : 'it asked'} for ${formatBytes(requestBytes)}`;
  const detail = alike.length > 1 && !alone ? request.replace(/^it /, `${first.process} `) : request;
  return `${who} ran out of ${what} ${aftermath(first)}: ${detail}${name ? ` at ${name}` : ''}.`;
}

/** One for each line and outcome, and a few at most. */
export function oomSentences({
  outOfMemory,
  processes,
}: Pick<Job, 'outOfMemory' | 'processes'>): { message: string; first: OutOfMemory }[] {
  const groups = [...Map.groupBy(outOfMemory, ({ then, survived, name }) => [then, survived, name].join()).values()];
  const rest = groups.slice(LISTED).flat();
  return [
    ...groups.slice(0, LISTED).map((alike) => ({ message: oomSentence(alike, processes === 1), first: alike[0]! })),
    ...rest.slice(0, 1).map((first) => ({
      message: `${capitalised(nameProcesses(rest.map(({ process }) => process)))} ran out of memory at other lines.`,
      first,
    })),
  ];
}

export function missingSentence({ missingRanks, worldSize }: Roster): string | null {
  if (missingRanks.length === 0) return null;
  const of = worldSize === null ? '' : ` of ${formatCount(worldSize)}`;
  return `${capitalised(nameRanks(missingRanks))}${of} ${countRanks(missingRanks) === 1 ? 'is' : 'are'} missing.`;
}

export function damagedSentences(damaged: DamagedFile[]): string[] {
  const rest = damaged.slice(LISTED);
  const ranks = ranksOf(rest.flatMap(({ rank }) => rank ?? []));
  return [
    ...damaged
      .slice(0, LISTED)
      .map(({ file, rank, cause }) =>
        rank === null
          ? `${file} is damaged, and was left out: ${cause}.`
          : `Rank ${rank} is damaged, and was left out: ${file}: ${cause}.`,
      ),
    ...(rest.length > 0
      ? [
          `So ${rest.length === 1 ? 'is' : 'are'} ${plural(rest.length, 'more file')}${ranks.length > 0 ? `, of ${nameRanks(ranks)}` : ''}.`,
        ]
      : []),
  ];
}

/** What the trace lacks of the job. */
export const gapSentences = (roster: Roster): string[] => [
  ...[missingSentence(roster) ?? []].flat(),
  ...damagedSentences(roster.damaged),
];

/** For a command whose figures would pass for those of a whole run. An OOM or a death has said so already. */
export function cutSentences(ending: Ending): string[] {
  const { cutShort, diedFirst, processes } = ending;
  if (cutShort.length === 0 || diedFirst || ranOutOfMemory(ending)) return [];
  const whose = processes > 1 ? ` of ${nameProcesses(cutShort)}` : '';
  return [`The trace${whose} is cut short, so its figures may be too low.`];
}

function deathSentence({ diedFirst, processes }: Ending): string | null {
  if (!diedFirst) return null;
  const { process, cause, exitStatus, failed } = diedFirst;
  const who = processes > 1 ? capitalised(process) : 'The run';
  const how = {
    'out-of-memory': 'ran out of memory',
    exited: `exited with status ${exitStatus}`,
    killed: 'was killed or crashed',
  }[cause];
  if (failed > 1) return `${who} stopped first, of ${formatCount(failed)} that failed: it ${how}.`;
  return cause === 'out-of-memory' ? null : `${who} ${how}.`;
}

const listLines = (lines: Excess[]): string =>
  lines.map(({ name, bytes }) => `${formatChange(bytes)} at ${inProse(name)}`).join(', ');

function fullestSentence({ fullest, processes }: Job): string | null {
  if (!fullest) return null;
  const { process, device, bytes, leastBytes, typical, excess, amongRanks } = fullest;
  const noun = amongRanks ? 'ranks' : 'processes';
  if (bytes - leastBytes <= bytes * ALIKE) {
    return `The ${formatCount(processes)} ${noun} are alike: the fullest, ${process}, peaks at ${formatBytes(bytes)} allocated.`;
  }
  const lead = `${capitalised(process)} is the fullest of ${formatCount(processes)} ${noun}: its GPU ${device} peaks at ${formatBytes(bytes)} allocated`;
  if (bytes - typical.bytes <= bytes * ALIKE) return `${lead}, as most do. The least is ${formatBytes(leastBytes)}.`;
  const against = `${formatBytes(typical.bytes)} on ${processes > 2 ? `a typical one, ${typical.process}` : typical.process}`;
  return `${lead}, against ${against}.${excess.length > 0 ? ` It holds ${listLines(excess)}.` : ''}`;
}

function seriesSentence({ series, grewAt, processes }: Job): string | null {
  const [most] = series;
  if (!most) return null;
  const { process, dumps, growthBytes } = most;
  const span = `Over ${plural(dumps.length, 'dump')}, from ${dumps[0]!.name} to ${dumps.at(-1)!.name}, live memory`;
  if (growthBytes <= 0) return `${span} ${processes > 1 ? 'grew on no rank' : 'did not grow'}.`;
  const where = processes > 1 ? ` most on ${process},` : '';
  return `${span} grew${where} by ${formatBytes(growthBytes)}${grewAt.length > 0 ? `: ${listLines(grewAt)}` : ''}.`;
}

function lackingSentence({ lackingDump }: Job): string | null {
  if (!lackingDump) return null;
  const { dump, ranks } = lackingDump;
  return `${capitalised(nameRanks(ranks))} ${countRanks(ranks) === 1 ? 'lacks' : 'lack'} the last dump, ${dump}.`;
}

/** Why a run's figures are not those of a whole one. */
export const endingSentences = (ending: Ending): string[] => [
  ...oomSentences(ending).map(({ message }) => message),
  ...gapSentences(ending),
  ...[deathSentence(ending) ?? []].flat(),
  ...cutSentences(ending),
];

/** Which rank died first and which is fullest, and how the dumps grew. */
export const standingSentences = (job: Job): string[] =>
  [deathSentence(job), lackingSentence(job), fullestSentence(job), seriesSentence(job)].filter(
    (sentence) => sentence !== null,
  );

export const leadSentences = (job: Job): string[] => [
  ...oomSentences(job).map(({ message }) => message),
  ...gapSentences(job),
  ...cutSentences(job),
  ...standingSentences(job),
];
