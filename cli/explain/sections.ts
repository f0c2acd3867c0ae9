// The parts of `explain`'s text. Each is an answer, then what to do, then the figures behind it.
import { isUnplaced, siteName, UNNAMED } from '../../analysis/explain/call-sites.ts';
import { sumOf } from '../../analysis/sum.ts';
import { formatBytes, formatShare, plural } from '../../analysis/units.ts';
import type {
  CardExplanation,
  Conclusion,
  DeviceExplanation,
  HoldBackExplanation,
  LeakExplanation,
  OomExplanation,
  Owner,
  PeakExplanation,
  PinnedExplanation,
  Saving,
} from '../../db/queries/insights/insights.ts';
import { describeSite, paragraph } from '../insights/print.ts';
import { formatTable } from '../output.ts';

/** How many rows a list may have. */
export interface Lengths {
  savings: number;
  advice: number;
  owners: number;
  rows: number;
  /** Whether to add the same memory's other sums: by whole line, and by module. */
  otherSums: boolean;
}

/** For what follows the answer. */
export const BACKGROUND: Lengths = { savings: 1, advice: 2, owners: 3, rows: 3, otherSums: false };
export const BRIEF: Lengths = { savings: 3, advice: 4, owners: 4, rows: 3, otherSums: true };
export const LONG: Lengths = { savings: 5, advice: 10, owners: 10, rows: 8, otherSums: true };

/** Of the whole. Less is noise in the text, and is left to the JSON. */
export const LEAST_SHARE = 0.005;

const lines = (...parts: (string | false | null)[]): string => parts.filter(Boolean).join('\n');

/** A row that wrapped would take two lines of the screen, and break its table. */
function withinTerminal(row: string): string {
  const { isTTY, columns } = process.stdout;
  return isTTY && columns > 40 && row.length > columns ? `${row.slice(0, columns - 1)}…` : row;
}

export function section(title: string, { verdict, advice }: Conclusion, most: Lengths, ...details: (string | false)[]) {
  const steps = advice.slice(0, most.advice).map((line) => paragraph(line, '  - ', '    '));
  const evidence = lines(...details).replace(/^.*$/gm, withinTerminal);
  return [lines(title, paragraph(verdict, '  '), ...steps), evidence]
    .filter(Boolean)
    .join(steps.length > 0 ? '\n\n' : '\n');
}

const figures = (label: string, parts: string[]): string =>
  paragraph(`${label}: ${parts.join('; ')}`, '    ', '      ');

function ownersTable(all: Owner[], total: number, most: Lengths, unattributedBytes = 0): string | false {
  const owners = all.slice(0, most.owners).filter(({ bytes }, rank) => rank === 0 || bytes >= LEAST_SHARE * total);
  const rest: [number, string][] = [
    [total - unattributedBytes - sumOf(owners, ({ bytes }) => bytes), 'other call sites'],
    [unattributedBytes, 'not described by the trace'],
  ];
  const rows = [
    ...owners.map((owner) => [owner.bytes, plural(owner.blocks, 'block'), describeSite(owner)] as const),
    ...rest.filter(([bytes]) => bytes >= LEAST_SHARE * total).map(([bytes, name]) => [bytes, '', name] as const),
  ].map(([bytes, ...cells]) => [formatBytes(bytes), formatShare(bytes, total), ...cells]);
  const wholeLines = new Set(
    owners.flatMap(({ site, lineBytes }) => (site && lineBytes ? `${siteName(site)} ${formatBytes(lineBytes)}` : [])),
  );
  const namesNobody = rows.length === 1 && owners.some(isUnplaced);
  const table = owners.length > 0 && !namesNobody && formatTable(rows, { right: [0, 1, 2], indent: 4 });
  return (
    table &&
    lines(table, most.otherSums && wholeLines.size > 0 && figures('By line, as in `memlane summary`', [...wholeLines]))
  );
}

export function oomSection(oom: OomExplanation, most: Lengths): string {
  const long = most === LONG;
  const memory = [
    ['live', oom.liveBytes],
    ['pending free', oom.pendingFreeBytes],
    ['cached', oom.cachedBytes],
    ['largest hole', oom.largestHoleBytes],
    ['graph pools', oom.graphPoolBytes],
    ...oom.outsideParts.map(({ name, bytes }) => [name.toLowerCase(), bytes] as const),
    ...oom.otherProcesses.slice(0, most.rows).map(({ pid, bytes }) => [`of that, process ${pid}`, bytes] as const),
    ['free on the card', oom.deviceFreeBytes],
  ] as const;
  const stated = memory
    .filter(([, bytes]) => long || bytes)
    .map(([name, bytes]) => `${name} ${bytes === null ? 'unknown' : formatBytes(bytes)}`);
  const fragmented = oom.cause === 'fragmentation';
  const segments = oom.pinnedSegments.slice(0, long || fragmented ? most.rows : 0).map((segment) => {
    const { size, freeBytes, blockCount, pins } = segment;
    const more = blockCount > pins.length ? [`${blockCount - pins.length} more`] : [];
    const named = pins.map(({ size, name }) => formatBytes(size) + (name === UNNAMED ? '' : ` from ${name}`));
    return [formatBytes(size), formatBytes(freeBytes), [...named, ...more].join(', ')];
  });
  const buffers = oom.peakBuffers
    .slice(0, most.owners)
    .map((one) => [formatBytes(one.bytes), one.shape, describeSite(one)]);
  const inUse = Math.max(
    oom.liveBytes ?? 0,
    sumOf(oom.owners, ({ bytes }) => bytes),
  );
  // The last advice is how to record, where the trace has no lines.
  const advice = oom.advice.filter((line, rank) => rank < most.advice || line.includes('memlane record'));
  return section(
    `Out of memory${oom.count > 1 ? ` (the first of ${oom.count} times)` : ''}`,
    { ...oom, advice },
    LONG,
    (long || segments.length === 0) && ownersTable(oom.owners, inUse, { ...most, otherSums: long }),
    buffers.length > 0 && formatTable(buffers, { head: ['Planned', 'Shape', 'For'], right: [0], indent: 4 }),
    segments.length > 0 && formatTable(segments, { head: ['Segment', 'Free', 'Pinned by'], right: [0, 1], indent: 4 }),
    // The verdict has given the figures of these.
    (long || !['live-memory', 'unknown', 'request-size'].includes(oom.cause)) && figures('Memory', stated),
  );
}

export function peakSection(peak: PeakExplanation, most: Lengths): string {
  const scopes = peak.scopes
    .filter(({ bytes }) => bytes >= LEAST_SHARE * peak.bytes)
    .slice(0, most.owners)
    .map(({ name, bytes }) => `${name} ${formatShare(bytes, peak.bytes)}`);
  return section(
    'Peak',
    peak,
    most,
    ownersTable(peak.owners, peak.bytes, most, peak.unattributedBytes),
    most.otherSums && scopes.length > 1 && figures('By module or scope', scopes),
  );
}

const fallOf = (saving: Saving, { peak, savingsSummary }: DeviceExplanation): string =>
  `${formatBytes(peak!.bytes)} -> ${savingsSummary.lowerBounds ? 'at least ' : ''}${formatBytes(saving.peakBytesAfter)}`;

function savingLines(saving: Saving, fall: string): string {
  const dead = saving.certain ? 'is never used again' : `has not been used since ${saving.lastUse ?? 'it was made'}`;
  const state = saving.kind === 'never-used' ? 'is never used' : dead;
  const holder = saving.holder ? `, held by ${saving.holder}` : '';
  const amount = saving.bytes > 0 ? formatBytes(saving.bytes) : 'It';
  return lines(
    paragraph(`${fall}  ${describeSite(saving)}`, '    ', '      '),
    paragraph(`${amount} ${state}${holder}. ${saving.remedy ?? ''}`, '      '),
  );
}

export function savingsSection(device: DeviceExplanation, most: Lengths): string {
  const { savings, savingsSummary } = device;
  const listed = savings.filter(({ makesRoom }, rank) => rank < most.savings || makesRoom);
  const rows = listed.map((saving) => savingLines(saving, fallOf(saving, device)));
  const more = savings.length - listed.length;
  return section('Savings', savingsSummary, most, ...rows, more > 0 && `    --long lists ${more} more.`);
}

export function idleSection(device: DeviceExplanation, most: Lengths): string {
  const { idle, idleBytes } = device.savingsSummary;
  const rows = idle
    .slice(0, most.rows)
    .map((saving) => [
      fallOf(saving, device),
      formatBytes(saving.bytes),
      saving.module ? `${saving.module}, called from ${saving.name}` : saving.name,
    ]);
  const verdict = `${formatBytes(idleBytes!)} of the peak waits for the backward pass. \`torch.utils.checkpoint\` or offloading would give at best:`;
  return section('Idle', { verdict, advice: [] }, most, formatTable(rows, { right: [1], indent: 4 }));
}

export function leakSection(growth: LeakExplanation, most: Lengths): string {
  const rows = growth.leaks
    .slice(0, most.owners)
    .map((leak) => [formatBytes(leak.bytesPerStep), formatBytes(leak.bytes), describeSite(leak)]);
  const head = ['Per step', 'Held', 'Allocated at'];
  const addsToVerdict = rows.length > 1 || most !== BACKGROUND;
  return section('Leaks', growth, most, addsToVerdict && formatTable(rows, { head, right: [0, 1], indent: 4 }));
}

export function heldBackSection(heldBack: HoldBackExplanation, most: Lengths): string {
  const rows = heldBack.sites
    .slice(0, most.rows)
    .map((site) => [
      formatBytes(site.peakBytes),
      plural(site.blocks, 'block'),
      `${site.names === 'allocation' ? 'allocated' : 'recorded'} at ${describeSite(site)}`,
    ]);
  const table = formatTable(rows, { head: ['At most', 'Waited', ''], right: [0, 1], indent: 4 });
  return section('Held back by record_stream', heldBack, most, table);
}

export function cardSection(card: CardExplanation, most: Lengths): string {
  const parts = card.parts.map(({ name, bytes }) => `${name} ${formatBytes(bytes)}`);
  return section('Whole card', { ...card, verdict: `${card.verdict.slice(0, -1)}: ${parts.join(', ')}.` }, most);
}

export function pinnedSection(pinned: PinnedExplanation, most: Lengths): string {
  const listsOwners = pinned.owners.length > 1 && (most === LONG || pinned.leaks.length > 0);
  return section('Pinned host memory', pinned, most, listsOwners && ownersTable(pinned.owners, pinned.bytes, most));
}
