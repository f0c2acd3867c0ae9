// A finding as the text of an issue, for `check --markdown` and the app. It names no host, command or home folder.
import { describeConfirmation } from '../../analysis/confirmation.ts';
import { HOST } from '../../analysis/events.ts';
import { formatCount } from '../../analysis/units.ts';
import { code, codeBlock, prose } from './markdown.ts';
import { packagePath } from './source-path.ts';
import type { FindingSideView, FindingView, Overview, StackFrame } from './trace-source.ts';

type Place = Pick<StackFrame, 'file' | 'line'>;

/** These are told by two operations between which no order holds. */
const MISSING_ORDER = ['unsafe-reuse', 'free-in-flight', 'use-before-alloc', 'stream-race', 'host-race'];

const place = ({ file, line }: Place): string => code(line ? `${packagePath(file)}:${line}` : packagePath(file));

const languageOf = (file: string): string => (file.endsWith('.py') ? 'python' : 'cpp');

function actor({ streamId, stream, process }: FindingSideView): string {
  return `${streamId === null ? 'the host' : stream}${process ? ` of ${process}` : ''}`;
}

function sideParagraphs(label: string, side: FindingSideView): string[] {
  const { operation, role, known, site, streamId } = side;
  const where = site ? ` at ${place(site)}${site.function && ` in ${code(site.function)}`}` : '';
  const does = `${role}${streamId === null ? '' : `, on ${actor(side)}`}${known ? ` (${known})` : ''}`;
  return [
    `**${label}**${where}: ${code(operation)} ${prose(does)}.`,
    site?.source ? codeBlock(site.source.trim(), languageOf(site.file)) : '',
  ];
}

function missingOrder({ kind, earlier, later }: FindingView): string {
  if (!MISSING_ORDER.includes(kind) || later.time === null) return '';
  const [waiter, awaited] = [actor(later), actor(earlier)].map(prose);
  if (waiter === awaited) return '**Missing order:** nothing makes the later operation wait for the earlier one.';
  return `**Missing order:** nothing makes ${waiter} wait for the earlier operation on ${awaited}.`;
}

function fixParagraphs({ fix, edit }: FindingView): string[] {
  const words = `**Fix:** ${prose(fix)}`;
  if (edit === null) return [words];
  return [words, `The line that goes ${edit.place} ${place(edit)}:`, codeBlock(edit.code, languageOf(edit.file))];
}

function versions({ processes }: FindingView, overview: Overview): string {
  const software = overview.processes
    .filter(({ id }) => processes.includes(id))
    .flatMap((process) => process.versions.map(({ name, version }) => `${name} ${version}`));
  const gpus = overview.devices.flatMap(({ process, device, name }) =>
    processes.includes(process) && device !== HOST && name ? name : [],
  );
  const all = [...new Set([...software, ...gpus])];
  return all.length > 0 ? `**Recorded with:** ${prose(all.join(', '))}.` : '';
}

export const timesSeen = (count: number): string =>
  `Memlane saw this ${count === 1 ? 'once' : `${formatCount(count)} times`}.`;

export function findingMarkdown(finding: FindingView, overview: Overview): string {
  const { severity, kind, message, count, earlier, later, stake, confirmation } = finding;
  const site = finding.edit ?? later.site ?? earlier.site;
  return [
    `### ${prose(`${kind} (${severity})`)}${site ? ` at ${place(site)}` : ''}`,
    `${prose(message)} ${timesSeen(count)}`,
    ...sideParagraphs('Earlier', earlier),
    ...sideParagraphs('Later', later),
    missingOrder(finding),
    stake && prose(stake),
    ...fixParagraphs(finding),
    confirmation && `**Rerun with \`memlane confirm\`:** ${prose(describeConfirmation(confirmation))}`,
    versions(finding, overview),
  ]
    .filter(Boolean)
    .join('\n\n');
}
