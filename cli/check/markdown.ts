import { gapSentences, standingSentences } from '../../analysis/job/words.ts';
import { findingMarkdown } from '../../db/queries/finding-markdown.ts';
import { prose } from '../../db/queries/markdown.ts';
import type { Verdict } from '../../service/check/verdict.ts';
import { failureSentence, gateEntries, LEAKS_UNCHECKED, oomEntries, type GateEntry } from './gate.ts';

const entryMarkdown = ({ level, rule, message, details }: GateEntry): string =>
  [`**${level}[${rule}]** ${prose(message)}`, ...details.map((detail) => `- ${prose(detail)}`)].join('\n');

/** Each finding stands alone, to be pasted into an issue. The scope follows, so that an empty list claims no more. */
export function verdictMarkdown(verdict: Verdict): string {
  const { findings, job, overview, scope, unseen, leaksUnchecked } = verdict;
  const lead = [
    ...oomEntries(verdict).map(entryMarkdown),
    ...[...gapSentences(job), ...standingSentences(job)].map(prose),
    ...gateEntries(verdict).map(entryMarkdown),
  ];
  const closing = [
    findings.length === 0 && 'No findings.',
    ...new Set(unseen.filter(({ open }) => open).map(({ kind, message }) => `Open (${kind}): ${message}`)),
    leaksUnchecked && LEAKS_UNCHECKED,
    scope,
    failureSentence(verdict),
  ].filter((sentence) => typeof sentence === 'string');
  return [
    ...(lead.length > 0 ? [lead.join('\n\n')] : []),
    ...findings.map((finding) => findingMarkdown(finding, overview)),
    closing.map(prose).join('\n\n'),
  ].join('\n\n---\n\n');
}
