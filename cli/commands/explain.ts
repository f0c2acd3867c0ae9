import type { Command } from 'commander';
import { sumOf } from '../../analysis/sum.ts';
import { formatBytes, formatShare, plural } from '../../analysis/units.ts';
import type {
  Conclusion,
  DeviceExplanation,
  Explanation,
  HoldBackExplanation,
  LeakExplanation,
  OomExplanation,
  Owner,
  PeakExplanation,
  Saving,
} from '../../db/queries/insights/insights.ts';
import { explain } from '../../service/explain.ts';
import {
  bytesOrDash,
  describeSite,
  deviceTitle,
  jobLead,
  joinSections,
  paragraph,
  TRACES_HELP,
} from '../insights/print.ts';
import { rankOption, type RankOption } from '../rank-option.ts';
import { withRanks } from '../with-trace.ts';
import { formatTable, printJson } from '../output.ts';

const SEGMENTS_SHOWN = 5;
const BUFFERS_SHOWN = 8;
const SCOPES_SHOWN = 5;
/** Of the peak. Less is noise in the text, and is left to the JSON. */
const LEAST_SHARE = 0.005;

function section(title: string, { verdict, advice }: Conclusion, ...details: (string | false)[]): string {
  const steps = advice.map((line) => paragraph(line, '  - ', '    '));
  return joinSections([
    `${title}\n${paragraph(verdict, '  ')}`,
    ...details,
    steps.length > 0 && `  What to do\n${steps.join('\n')}`,
  ]);
}

function ownersTable(owners: Owner[], total: number, rest: [number, string][] = []): string | false {
  const rows = [
    ...owners.map((owner) => [owner.bytes, plural(owner.blocks, 'block'), describeSite(owner)] as const),
    ...rest.filter(([bytes]) => bytes > 0).map(([bytes, name]) => [bytes, '', name] as const),
  ].map(([bytes, ...cells]) => [formatBytes(bytes), formatShare(bytes, total), ...cells]);
  return rows.length > 0 && formatTable(rows, { right: [0, 1, 2], indent: 4 });
}

function oomSection(oom: OomExplanation): string {
  const figures = [
    ['Failed request', oom.requestBytes],
    ['Live', oom.liveBytes],
    ['Pending free', oom.pendingFreeBytes],
    ['Cached but unusable', oom.cachedBytes],
    ['  largest hole', oom.largestHoleBytes],
    ['Graph pools', oom.graphPoolBytes],
    ['Outside the pool', oom.outOfPoolBytes],
    ...oom.otherProcesses.map(({ pid, bytes }) => [`  process ${pid}`, bytes] as const),
    ['Free on the card', oom.deviceFreeBytes],
  ] as const;
  const segments = oom.pinnedSegments.slice(0, SEGMENTS_SHOWN).map(({ size, freeBytes, blockCount, pins }) => {
    const more = blockCount > pins.length ? [`${blockCount - pins.length} more`] : [];
    const named = pins.map((pin) => `${formatBytes(pin.size)} from ${pin.name}`);
    return [formatBytes(size), formatBytes(freeBytes), [...named, ...more].join(', ')];
  });
  const buffers = oom.peakBuffers
    .slice(0, BUFFERS_SHOWN)
    .map((one) => [formatBytes(one.bytes), one.shape, describeSite(one)]);
  const inUse = Math.max(
    oom.liveBytes ?? 0,
    sumOf(oom.owners, (owner) => owner.bytes),
  );
  return section(
    `Out of memory${oom.count > 1 ? ` (the first of ${oom.count} times)` : ''}`,
    oom,
    formatTable(
      figures.map(([name, bytes]) => [name, bytesOrDash(bytes) ?? 'unknown']),
      { right: [1], indent: 4 },
    ),
    ownersTable(oom.owners, inUse),
    buffers.length > 0 && formatTable(buffers, { head: ['Planned', 'Shape', 'For'], right: [0], indent: 4 }),
    segments.length > 0 && formatTable(segments, { head: ['Segment', 'Free', 'Pinned by'], right: [0, 1], indent: 4 }),
  );
}

/** After a failure at the peak, its table would repeat the failure's. */
function repeatsFailure({ owners }: PeakExplanation, ooms: OomExplanation[]): boolean {
  const isClose = (a: Owner, b: Owner | undefined) => a.name === b?.name && Math.abs(a.bytes - b.bytes) <= a.bytes / 10;
  return ooms.some((oom) => owners.slice(0, 3).every((owner, rank) => isClose(owner, oom.owners[rank])));
}

function peakSection(peak: PeakExplanation, { ooms, savings }: DeviceExplanation): string {
  if (repeatsFailure(peak, ooms)) {
    const advice = peak.advice.filter((line) =>
      ooms.every((oom) => oom.cause !== 'live-memory' && !oom.advice.includes(line)),
    );
    return section('Peak', { ...peak, advice });
  }
  const owners = peak.owners.filter((owner, rank) => rank === 0 || owner.bytes >= LEAST_SHARE * peak.bytes);
  const unlisted = sumOf(peak.owners.slice(owners.length), (owner) => owner.bytes);
  const scopes = peak.scopes
    .slice(0, SCOPES_SHOWN)
    .map(({ name, bytes }) => `${name} ${formatShare(bytes, peak.bytes)}`);
  const rest: [number, string][] = [
    [peak.otherBytes + unlisted, 'other call sites'],
    [peak.unattributedBytes, 'not described by the trace'],
  ];
  return section(
    'Peak',
    savings.length > 0 ? { ...peak, advice: [] } : peak,
    ownersTable(owners, peak.bytes, rest),
    scopes.length > 1 && paragraph(`By module or scope: ${scopes.join(', ')}`, '    '),
  );
}

function savingLines(saving: Saving, peakBytes: number): string {
  const state = { dead: 'never used again', 'never-used': 'never used', idle: 'idle until the backward pass' }[
    saving.kind
  ];
  const holder = saving.holder && saving.kind !== 'idle' ? `, held by ${saving.holder}` : '';
  const fall = `${formatBytes(peakBytes)} -> ${formatBytes(saving.peakBytesAfter)}`;
  return [
    paragraph(`${fall}  ${describeSite(saving)}`, '    ', '      '),
    paragraph(`${formatBytes(saving.bytes)} is ${state}${holder}. ${saving.remedy ?? ''}`, '      '),
  ].join('\n');
}

function savingsSection({ savings, savingsSummary, peak }: DeviceExplanation): string {
  const listed = savings.length > 0 ? savings : savingsSummary.idle;
  return section('Savings', savingsSummary, listed.map((saving) => savingLines(saving, peak?.bytes ?? 0)).join('\n'));
}

function leakSection(growth: LeakExplanation): string {
  const rows = growth.leaks.map((leak) => [
    formatBytes(leak.bytesPerStep),
    formatBytes(leak.bytes),
    describeSite(leak),
  ]);
  const head = ['Per step', 'Held', 'Allocated at'];
  return section('Leaks', growth, rows.length > 0 && formatTable(rows, { head, right: [0, 1], indent: 4 }));
}

/** A buffer that grows is worth advice only if it comes to something beside the peak. */
function withoutNoise({ growth, peak }: DeviceExplanation): LeakExplanation {
  const [buffer] = growth.growingBuffers;
  if (!buffer || buffer.bytes >= LEAST_SHARE * (peak?.bytes ?? 0)) return growth;
  return { ...growth, advice: growth.advice.filter((line) => !line.startsWith(`${buffer.name} replaces`)) };
}

function heldBackSection(heldBack: HoldBackExplanation): string {
  const rows = heldBack.sites.map((site) => [
    formatBytes(site.peakBytes),
    plural(site.blocks, 'block'),
    `${site.names === 'allocation' ? 'allocated' : 'recorded'} at ${describeSite(site)}`,
  ]);
  const table = formatTable(rows, { head: ['At most', 'Waited', ''], right: [0, 1], indent: 4 });
  return section('Held back by record_stream', heldBack, table);
}

/** A log that shows only failures leaves the other sections nothing to add. */
function showsOnlyFailures({ ooms, peak }: DeviceExplanation): boolean {
  return ooms.length > 0 && (!peak || (peak.owners.length === 0 && ooms.some((oom) => oom.liveBytes === peak.bytes)));
}

function deviceSections(device: DeviceExplanation): string {
  if (showsOnlyFailures(device)) return joinSections([`== ${deviceTitle(device)} ==`, ...device.ooms.map(oomSection)]);
  const leaks = leakSection(withoutNoise(device));
  const saves = device.savings.length > 0;
  const leaking = device.growth.leaks.length > 0;
  return joinSections([
    `== ${deviceTitle(device)} ==`,
    saves && savingsSection(device),
    ...device.ooms.map(oomSection),
    leaking && leaks,
    device.peak && peakSection(device.peak, device),
    !saves && savingsSection(device),
    !leaking && leaks,
    device.hole && section('Private pool', device.hole),
    device.heldBack && heldBackSection(device.heldBack),
  ]);
}

/** Ranks are mostly alike: the first with each kind of trouble and the fullest are told in full, the rest in a table. */
export function formatExplanation(explanation: Explanation, all = false): string {
  const devices = explanation.devices.filter((device) => device.peak || device.ooms.length > 0);
  if (devices.length === 0) return 'The trace shows no GPU memory in use, so there is nothing to explain.';
  const fullest = devices.reduce((a, b) => ((b.peak?.bytes ?? 0) > (a.peak?.bytes ?? 0) ? b : a));
  const trouble = ({ ooms, growth }: DeviceExplanation) => [ooms[0]?.cause, growth.leaks[0]?.name];
  const kinds = Map.groupBy(devices, (device) => trouble(device).join());
  const told = [...kinds.values()].map((alike) => (alike.includes(fullest) ? fullest : alike[0]!));
  if (all || told.length === devices.length) return joinSections(devices.map(deviceSections));
  const rows = devices.map((device) => [
    deviceTitle(device),
    bytesOrDash(device.peak?.bytes ?? null),
    ...trouble(device).map((cell) => cell ?? null),
  ]);
  const table = formatTable(rows, { head: ['GPU', 'Peak', 'Out of memory', 'Leak'], right: [1] });
  return joinSections([...told.map(deviceSections), `== Every GPU (--all explains each) ==`, table]);
}

export function register(program: Command): void {
  program
    .command('explain')
    .description('say what to free, who owns the peak, why memory ran out, what leaks, and what to do')
    .argument('<trace...>', TRACES_HELP)
    .addOption(rankOption())
    .option('--all', 'explain every GPU, not only one of each kind')
    .option('--own <packages>', 'installed packages that count as your code, with commas between', (list) =>
      list.split(','),
    )
    .option('--json', 'print JSON')
    .action(
      async (
        paths: string[],
        { json, all, own, rank }: RankOption & { json?: boolean; all?: boolean; own?: string[] },
      ) => {
        const result = await explain(paths, withRanks(rank), { own });
        if (json) printJson(result);
        else console.log(joinSections([jobLead(result.job), formatExplanation(result, all)]));
      },
    );
}
