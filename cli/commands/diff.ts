import { Option, type Command } from 'commander';
import { siteName } from '../../analysis/explain/call-sites.ts';
import type { Diff, ProfiledFinding } from '../../db/queries/insights/insights.ts';
import { diff, type DiffOptions } from '../../service/diff.ts';
import { diffMarkdown } from '../diff/markdown.ts';
import { changesTable, closingSentences, runsTable, type Table } from '../diff/tables.ts';
import { joinSections, paragraph } from '../insights/print.ts';
import { rankOption, type RankOption } from '../rank-option.ts';
import { withRanks } from '../with-trace.ts';
import { formatTable, printJson } from '../output.ts';

const table = ({ rows, ...layout }: Table): string => formatTable(rows, { ...layout, indent: 2 });

function findingsSection(title: string, findings: ProfiledFinding[]): string | false {
  const lines = findings.map(({ severity, kind, site, message }) =>
    paragraph(`${severity} ${kind}${site ? ` at ${siteName(site)}` : ''}: ${message}`, '  ', '    '),
  );
  return lines.length > 0 && `${title}\n${lines.join('\n')}`;
}

export function formatDiff(result: Diff): string {
  const { warnings, sites, pinned, newFindings, resolvedFindings } = result;
  const lines = (sentences: string[]) => sentences.map((sentence) => paragraph(sentence)).join('\n');
  return joinSections([
    lines(warnings),
    paragraph(result.verdict),
    table(runsTable(result)),
    sites.length > 0 && table(changesTable(sites)),
    pinned && `Pinned host memory\n${paragraph(pinned.verdict, '  ')}\n\n${table(changesTable(pinned.sites))}`,
    findingsSection('New findings', newFindings),
    findingsSection('Resolved findings', resolvedFindings),
    lines(closingSentences(result)),
  ]);
}

export function register(program: Command): void {
  program
    .command('diff')
    .description('compare two runs, or two moments of one, by call site')
    .argument('<before>', 'a trace file, a folder of them, or a Memlane database')
    .argument('[after]', 'a second run')
    .option('--from <moment>', 'peak, start, end, step:N or a time such as 1.5s (default: peak; start for one run)')
    .option('--to <moment>', 'the same, for the second side (default: peak; end for one run)')
    .addOption(rankOption('compare the fullest GPU of these ranks'))
    .option('--json', 'print JSON')
    .addOption(new Option('--markdown', 'print Markdown, for a pull request').conflicts('json'))
    .action(
      async (
        first: string,
        second: string | undefined,
        options: DiffOptions & RankOption & { json?: boolean; markdown?: boolean },
      ) => {
        const result = await diff(first, second, options, withRanks(options.rank));
        if (options.json) printJson(result);
        else console.log((options.markdown ? diffMarkdown : formatDiff)(result));
      },
    );
}
