import type { Command } from 'commander';
import { siteName } from '../../analysis/explain/call-sites.ts';
import { formatBytes, formatChange, plural } from '../../analysis/units.ts';
import type { Diff, ProfiledFinding, SiteChange } from '../../db/queries/insights/insights.ts';
import { diff, type DiffOptions } from '../../service/diff.ts';
import { bytesOrDash, describeSite, joinSections, paragraph } from '../insights/print.ts';
import { withTrace } from '../with-trace.ts';
import { formatTable, printJson } from '../output.ts';

const SITES_SHOWN = 20;

function remark({ status, before, after }: SiteChange): string {
  if (status !== 'changed') return status;
  return before!.name === after!.name ? '' : `was ${before!.name}`;
}

function changesTable(sites: SiteChange[]): string {
  const rows = sites
    .slice(0, SITES_SHOWN)
    .map((site) => [
      formatChange(site.deltaBytes),
      bytesOrDash(site.before?.bytes ?? null),
      bytesOrDash(site.after?.bytes ?? null),
      describeSite(site),
      remark(site),
    ]);
  return formatTable(rows, { head: ['Change', 'Before', 'After', 'Call site', ''], right: [0, 1, 2], indent: 2 });
}

function findingsSection(title: string, findings: ProfiledFinding[]): string | false {
  const lines = findings.map(({ severity, kind, site, message }) =>
    paragraph(`${severity} ${kind}${site ? ` at ${siteName(site)}` : ''}: ${message}`, '  ', '    '),
  );
  return lines.length > 0 && `${title}\n${lines.join('\n')}`;
}

export function formatDiff(result: Diff): string {
  const { before, after, sites, pinned, newFindings, resolvedFindings, keptFindings } = result;
  const runs = [before, after].map((run, index) => [
    index === 0 ? 'Before' : 'After',
    `${run.title} at ${run.moment}`,
    formatBytes(run.bytes),
    bytesOrDash(run.peakReservedBytes),
  ]);
  const rest = [
    sites.length > SITES_SHOWN && `${plural(sites.length - SITES_SHOWN, 'smaller change')} left out; --json lists all.`,
    result.unchangedSites > 0 && `Unchanged: ${plural(result.unchangedSites, 'call site')}.`,
    keptFindings > 0 && `In both: ${plural(keptFindings, 'finding')}.`,
    ...result.notes,
  ].flatMap((line) => (line ? paragraph(line) : []));
  return joinSections([
    paragraph(result.verdict),
    formatTable(runs, { head: ['', '', 'Live', 'Peak reserved'], right: [2, 3], indent: 2 }),
    sites.length > 0 && changesTable(sites),
    pinned && `Pinned host memory\n${paragraph(pinned.verdict, '  ')}\n\n${changesTable(pinned.sites)}`,
    findingsSection('New findings', newFindings),
    findingsSection('Resolved findings', resolvedFindings),
    rest.join('\n'),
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
    .option('--json', 'print JSON')
    .action(async (first: string, second: string | undefined, options: DiffOptions & { json?: boolean }) => {
      const result = await diff(first, second, options, withTrace);
      if (options.json) printJson(result);
      else console.log(formatDiff(result));
    });
}
