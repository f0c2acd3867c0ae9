// A comparison for a pull request.
import { siteName } from '../../analysis/explain/call-sites.ts';
import type { Diff, ProfiledFinding, SiteChange } from '../../db/queries/insights/insights.ts';
import { code, prose } from '../../db/queries/markdown.ts';
import { joinSections } from '../insights/print.ts';
import { CALL_SITE_COLUMN, changesTable, closingSentences, runsTable, type Table } from './tables.ts';

/** A bar ends a cell even inside a code span, unless it is escaped. */
const inCell = (markdown: string): string => markdown.replace(/(?<!\\)\|/g, '\\|');

function table({ head, rows, right }: Table, codeColumn = -1): string {
  const cell = (text: string | null, column: number) => inCell((column === codeColumn ? code : prose)(text ?? '-'));
  const rule = head.map((_, column) => (right.includes(column) ? '--:' : '---'));
  return [head, rule, ...rows.map((row) => row.map(cell))].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

const changes = (sites: SiteChange[]): string => table(changesTable(sites), CALL_SITE_COLUMN);

function findings(title: string, list: ProfiledFinding[]): string | false {
  const lines = list.map(
    ({ severity, kind, site, message }) =>
      `- **${prose(`${severity} ${kind}`)}**${site ? ` at ${code(siteName(site))}` : ''}: ${prose(message)}`,
  );
  return lines.length > 0 && `#### ${title}\n\n${lines.join('\n')}`;
}

export function diffMarkdown(result: Diff): string {
  const { warnings, verdict, sites, pinned, newFindings, resolvedFindings } = result;
  return joinSections([
    '### GPU memory',
    ...warnings.map((warning) => `> ${prose(warning)}`),
    prose(verdict),
    table(runsTable(result)),
    sites.length > 0 && changes(sites),
    pinned && `#### Pinned host memory\n\n${prose(pinned.verdict)}\n\n${changes(pinned.sites)}`,
    findings('New findings', newFindings),
    findings('Resolved findings', resolvedFindings),
    closingSentences(result).map(prose).join(' '),
  ]);
}
