// The layout that `summary`, `explain`, `whatif` and `diff` share.
import { HOST } from '../../analysis/events.ts';
import type { Job } from '../../analysis/job/job.ts';
import { formatRanks, ranksOf } from '../../analysis/job/ranks.ts';
import { cutSentences, gapSentences, isExplained, leadSentences } from '../../analysis/job/words.ts';
import { formatBytes } from '../../analysis/units.ts';
import type { CallSite, NamedDevice } from '../../db/queries/insights/insights.ts';
import { printable } from '../output.ts';

export const TRACES_HELP = 'trace files, folders of them, or a Memlane database';

export const bytesOrDash = (bytes: number | null): string | null => (bytes === null ? null : formatBytes(bytes));

/** "243 MiB", or "240 MiB to 243 MiB". */
export function span(values: (number | null)[], format = formatBytes): string | null {
  const sorted = values.filter((value) => value !== null).sort((a, b) => a - b);
  return sorted.length === 0 ? null : [...new Set([format(sorted[0]!), format(sorted.at(-1)!)])].join(' to ');
}

export function devicesName(alike: { device: number }[]): string {
  return alike[0]!.device === HOST ? 'host' : `GPU ${formatRanks(ranksOf(alike.map(({ device }) => device)))}`;
}

export function deviceTitle({ process, device }: NamedDevice): string {
  return printable(`${process}, GPU ${device}`);
}

/** "train.py:56 in step", then the line's code where the trace holds it. */
export function describeSite({ name, site }: Pick<CallSite, 'name' | 'site'>): string {
  if (!site?.line) return name;
  const code = site.source?.trim().replace(/^(.{69}).{2,}/, '$1…');
  return `${name} in ${site.function}${code ? `: ${code}` : ''}`;
}

/** Wraps at the terminal's width. Piped text stays on one line, where `grep` finds it. */
export function paragraph(text: string, indent = '', hanging = indent): string {
  const safe = printable(text);
  if (!process.stdout.isTTY) return indent + safe;
  const width = Math.max(40, Math.min(process.stdout.columns, 110) - hanging.length - 1);
  const lines = safe.match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S+`, 'g')) ?? [];
  return indent + lines.join(`\n${hanging}`);
}

export function joinSections(sections: (string | null | false)[]): string {
  return sections.filter(Boolean).join('\n\n');
}

/** Of a single process, the command's own text tells of its GPUs' failures. */
export function jobLead(job: Job): string {
  const isAlone = job.processes <= 1 && job.series.length === 0;
  const isTold = isAlone && job.outOfMemory.some(isExplained);
  const sentences = isTold ? [...gapSentences(job), ...cutSentences(job)] : leadSentences(job);
  return sentences.map((sentence) => paragraph(sentence)).join('\n');
}
