import { findingMarkdown } from '../../db/queries/finding-markdown.ts';
import { prose } from '../../db/queries/markdown.ts';
import type { Verdict } from '../../service/check/verdict.ts';
import { describeOverrun } from './wording.ts';

/** Each finding stands alone, to be pasted into an issue. The scope follows, so that an empty list claims no more. */
export function verdictMarkdown({ findings, overBudget, overview, scope, unseen }: Verdict): string {
  const questions = unseen.filter(({ open }) => open).map(({ kind, message }) => `Open (${kind}): ${message}`);
  const closing = [...(findings.length > 0 ? [] : ['No findings.']), ...overBudget.map(describeOverrun)];
  return [
    ...findings.map((finding) => findingMarkdown(finding, overview)),
    [...closing, ...new Set(questions), scope].map(prose).join('\n\n'),
  ].join('\n\n---\n\n');
}
