// The rows of a comparison, for the terminal and for Markdown.
import { formatBytes, formatChange, formatCount, plural } from '../../analysis/units.ts';
import type { Diff, ProfileHeading, SiteChange } from '../../db/queries/insights/insights.ts';
import { bytesOrDash, describeSite } from '../insights/print.ts';

const SITES_SHOWN = 20;
export const CALL_SITE_COLUMN = 3;

export interface Table {
  head: string[];
  rows: (string | null)[][];
  /** The columns of figures. */
  right: number[];
}

const gpuOf = ({ process, device, devices }: ProfileHeading): string | null =>
  process && `${process}, GPU ${device}${devices > 1 ? ` (of ${formatCount(devices)})` : ''}`;

export function runsTable({ before, after }: Diff): Table {
  const several = Math.max(before.devices, after.devices) > 1;
  const rows = [before, after].map((run, index) => [
    index === 0 ? 'Before' : 'After',
    `${run.title} at ${run.moment}`,
    ...(several ? [gpuOf(run)] : []),
    formatBytes(run.bytes),
    bytesOrDash(run.peakReservedBytes),
  ]);
  const head = ['', '', ...(several ? ['Fullest GPU'] : []), 'Live', 'Peak reserved'];
  return { head, rows, right: [head.length - 2, head.length - 1] };
}

function remark({ status, before, after }: SiteChange): string {
  if (status !== 'changed') return status;
  return before!.name === after!.name ? '' : `was ${before!.name}`;
}

export function changesTable(sites: SiteChange[]): Table {
  const rows = sites
    .slice(0, SITES_SHOWN)
    .map((site) => [
      formatChange(site.deltaBytes),
      bytesOrDash(site.before?.bytes ?? null),
      bytesOrDash(site.after?.bytes ?? null),
      describeSite(site),
      remark(site),
    ]);
  return { head: ['Change', 'Before', 'After', 'Call site', ''], rows, right: [0, 1, 2] };
}

export function closingSentences({ sites, unchangedSites, keptFindings, notes }: Diff): string[] {
  return [
    sites.length > SITES_SHOWN && `${plural(sites.length - SITES_SHOWN, 'smaller change')} left out; --json lists all.`,
    unchangedSites > 0 && `Unchanged: ${plural(unchangedSites, 'call site')}.`,
    keptFindings > 0 && `In both: ${plural(keptFindings, 'finding')}.`,
    ...notes,
  ].filter((sentence) => sentence !== false);
}
