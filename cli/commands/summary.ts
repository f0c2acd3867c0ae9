import type { Command } from 'commander';
import type { Coverage } from '../../analysis/events.ts';
import { groupAlike } from '../../analysis/job/alike.ts';
import type { DumpSeries, Job } from '../../analysis/job/job.ts';
import { nameProcesses } from '../../analysis/job/ranks.ts';
import { deviceName, isExplained, leadSentences } from '../../analysis/job/words.ts';
import { formatBytes, formatChange, formatCount, plural } from '../../analysis/units.ts';
import type { LineOwner } from '../../db/queries/owners.ts';
import type { DeviceSummary, Outlier, Summary } from '../../db/queries/summary.ts';
import type { ProcessView } from '../../db/queries/trace-source.ts';
import { summarise } from '../../service/summary.ts';
import { devicesName, joinSections, paragraph, span } from '../insights/print.ts';
import { rankOption, type RankOption } from '../rank-option.ts';
import { withRanks } from '../with-trace.ts';
import { formatTable, printable, printJson } from '../output.ts';

const OWNERS_SHOWN = 5;
const DUMPS_SHOWN = 4;

const COVERAGE_NAMES: Record<keyof Coverage, string> = {
  clock: 'times',
  addresses: 'addresses',
  lifetimes: 'lifetimes',
  requestedSizes: 'requested sizes',
  allocatedSizes: 'allocated sizes',
  reservedSizes: 'reserved sizes',
  streams: 'streams',
  stacks: 'stacks',
  accesses: 'accesses',
};

const MEASURE_NAMES: Record<Outlier['measure'], string> = {
  peakAllocatedBytes: 'allocated',
  peakRequestedBytes: 'requested',
  peakReservedBytes: 'reserved',
};

const peakOf = (device: DeviceSummary) => device.peakAllocatedBytes ?? device.peakRequestedBytes ?? 0;

/** Ranks that are alike share a row, and the fullest comes first. */
function peaksTable({ devices, hostMemory, job, processes }: Summary): string {
  if (devices.length + hostMemory.length === 0) {
    const seesSizes = processes.some(({ sees }) => sees.requestedSizes || sees.allocatedSizes || sees.reservedSizes);
    return seesSizes ? 'The trace shows no memory in use.' : 'The trace gives no figures of memory.';
  }
  const dumpOf = new Map(job.series.flatMap(({ dumps }) => dumps.map(({ processId, name }) => [processId, name])));
  const lastDumps = new Set(job.series.map(({ dumps }) => dumps.at(-1)!.processId));
  const figures = (one: DeviceSummary) => [peakOf(one), one.peakRequestedBytes, one.peakReservedBytes];
  // Of many dumps, the table of their growth tells the earlier ones.
  const listed = (one: DeviceSummary) =>
    job.dumps <= job.processes * DUMPS_SHOWN || !dumpOf.has(one.processId) || lastDumps.has(one.processId);
  const kind = (one: DeviceSummary) => [one.name, one.ooms > 0, dumpOf.get(one.processId)].join();
  const groups = [devices, hostMemory].flatMap((some) =>
    job.dumps > 1 ? groupAlike(some.filter(listed), figures, kind) : some.map((one) => [one]),
  );
  const rows = groups.map((alike) => [
    nameProcesses(alike.map(({ process }) => process)),
    devicesName(alike) + (alike[0]!.name ? ` (${alike[0]!.name})` : ''),
    span(
      // A device on which none was seen has no history, so its count is unknown.
      alike.map(({ allocations }) => allocations || null),
      formatCount,
    ),
    ...(['peakRequestedBytes', 'peakAllocatedBytes', 'peakReservedBytes'] as const).map((peak) =>
      span(alike.map((one) => one[peak])),
    ),
  ]);
  const head = ['Process', 'Device', 'Allocations', 'Peak requested', 'Peak allocated', 'Peak reserved'];
  return formatTable(rows, { head, right: [2, 3, 4, 5] });
}

/** For the fullest device that needs one. */
function requestedNote({ devices, hostMemory }: Summary): string | false {
  const all = [...devices, ...hostMemory];
  const [one] = all.filter(({ requestedPeakNote }) => requestedPeakNote).sort((a, b) => peakOf(b) - peakOf(a));
  return one !== undefined && paragraph(`${one.process}, ${deviceName(one.device)}: ${one.requestedPeakNote}`);
}

/** The first dumps and the last, for each set of ranks that grew alike. */
function dumpsSection({ series }: Job): string | false {
  const shown = ({ dumps }: DumpSeries) => [...dumps.slice(0, -1).slice(0, DUMPS_SHOWN - 1), dumps.at(-1)!];
  const live = (one: DumpSeries) => shown(one).map(({ liveBytes }) => liveBytes);
  const tables = [
    ...Map.groupBy(series, (one) =>
      shown(one)
        .map(({ name }) => name)
        .join(),
    ).values(),
  ].map((same) => {
    const names = shown(same[0]!).map(({ name }) => name);
    const rows = groupAlike(same, (one) => live(one).reverse()).map((alike) => [
      nameProcesses(alike.map(({ process }) => process)),
      devicesName(alike),
      ...names.map((_, index) => span(alike.map((one) => live(one)[index]!))),
      span(
        alike.map(({ growthBytes }) => growthBytes),
        formatChange,
      ),
    ]);
    const head = ['Process', 'Device', ...names, 'Growth'];
    return formatTable(rows, { head, right: [...head.keys()].slice(2), indent: 2 });
  });
  return tables.length > 0 && `Live memory at each dump:\n${tables.join('\n')}`;
}

function outlierLine(outlier: Outlier): string {
  const figures = `${formatBytes(outlier.bytes)} ${MEASURE_NAMES[outlier.measure]}`;
  const where = `${outlier.process}, ${deviceName(outlier.device)}`;
  return printable(
    `Outlier: ${where} peaks at ${figures}, against ${formatBytes(outlier.typicalBytes)} for the others.`,
  );
}

function ownerName(owner: LineOwner): string {
  if (owner.file === null) return owner.label ?? '(no stack)';
  const place = owner.line === null ? owner.file : `${owner.file}:${owner.line}`;
  return [place, owner.function].filter(Boolean).join(' in ');
}

function ownersSection(device: DeviceSummary): string {
  const peak = peakOf(device);
  const shown = device.peakOwners.slice(0, OWNERS_SHOWN);
  const share = (bytes: number) => [formatBytes(bytes), `${Math.round((100 * bytes) / Math.max(peak, bytes, 1))}%`];
  const rows = shown.map((owner) => [...share(owner.bytes), plural(owner.blocks, 'block'), ownerName(owner)]);
  const rest = shown.reduce((left, { bytes }) => left - bytes, peak);
  if (rest > 0) rows.push([...share(rest), '', 'the rest']);
  const heading = `Owners of the ${formatBytes(peak)} peak (${device.process}, ${deviceName(device.device)}):`;
  return `${printable(heading)}\n${formatTable(rows, { right: [0, 1, 2], indent: 2 })}`;
}

/** Ranks are mostly alike, so only the largest GPU and the outlier are itemised. */
function itemised({ devices, hostMemory, outlier }: Summary): DeviceSummary[] {
  const named = (device: DeviceSummary) => device.peakOwners.some(({ file, label }) => file !== null || label !== null);
  const largestFirst = (devices.length > 0 ? devices : hostMemory).filter(named).sort((a, b) => peakOf(b) - peakOf(a));
  return largestFirst.filter(
    ({ processId, device }, index) => index === 0 || (processId === outlier?.processId && device === outlier.device),
  );
}

function sourceLines({ formatName, sees, startsMidRun, allocatorSettings, notes }: ProcessView): string[] {
  const aspects = (seen: boolean) =>
    Object.entries(COVERAGE_NAMES).flatMap(([aspect, name]) => (sees[aspect as keyof Coverage] === seen ? name : []));
  const lacks = aspects(false).length > 0 ? `; it lacks ${aspects(false).join(', ')}` : '';
  return [
    `This ${formatName} shows ${aspects(true).join(', ') || 'no blocks'}${lacks}.`,
    ...(startsMidRun ? ['It starts mid-run, so earlier peaks and allocations are unknown.'] : []),
    ...(allocatorSettings ? [`Allocator settings: ${allocatorSettings}`] : []),
    ...notes.filter(({ kind }) => kind === 'notice').map(({ text }) => text),
  ];
}

export function formatSummary(result: Summary): string {
  const { job, outlier, processes, notChecked } = result;
  const lines = (texts: string[]) => [...new Set(texts)].map(printable).join('\n');
  const lead = [
    ...leadSentences(job),
    ...(job.outOfMemory.some(isExplained) ? ['`memlane explain` says why memory ran out.'] : []),
  ];
  return joinSections([
    lead.map((sentence) => paragraph(sentence)).join('\n'),
    peaksTable(result),
    requestedNote(result),
    dumpsSection(job),
    outlier && outlier.processId !== job.fullest?.processId && outlierLine(outlier),
    ...itemised(result).map(ownersSection),
    lines([...processes.flatMap(sourceLines), ...notChecked.map((reason) => `Not checked: ${reason}`)]),
  ]);
}

export function register(program: Command): void {
  program
    .command('summary')
    .description('show the peaks, their owners, and what the source could see')
    .argument('<trace...>', 'trace files, folders of them, or a Memlane database')
    .addOption(rankOption())
    .option('--json', 'print JSON')
    .action(async (paths: string[], { json, rank }: RankOption & { json?: boolean }) => {
      const result = await summarise(paths, withRanks(rank));
      if (json) printJson(result);
      else console.log(formatSummary(result));
    });
}
