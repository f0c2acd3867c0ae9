import type { Command } from 'commander';
import { HOST, type Coverage } from '../../analysis/events.ts';
import { formatBytes, formatCount, plural } from '../../analysis/units.ts';
import type { DeviceSummary, Outlier, PeakOwner, Summary } from '../../db/queries/summary.ts';
import type { ProcessView } from '../../db/queries/trace-source.ts';
import { summarise } from '../../service/summary.ts';
import { bytesOrDash, joinSections } from '../insights/print.ts';
import { withTrace } from '../with-trace.ts';
import { formatTable, printable, printJson } from '../output.ts';

const OWNERS_SHOWN = 5;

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

const deviceName = ({ device }: { device: number }) => (device === HOST ? 'host' : `GPU ${device}`);
const peakOf = (device: DeviceSummary) => device.peakAllocatedBytes ?? device.peakRequestedBytes ?? 0;

function peaksTable(devices: DeviceSummary[]): string {
  if (devices.length === 0) return 'The trace shows no memory in use.';
  const rows = devices.map((device) => [
    device.process,
    deviceName(device) + (device.name ? ` (${device.name})` : ''),
    formatCount(device.allocations),
    bytesOrDash(device.peakRequestedBytes),
    bytesOrDash(device.peakAllocatedBytes),
    bytesOrDash(device.peakReservedBytes),
  ]);
  const head = ['Process', 'Device', 'Allocations', 'Peak requested', 'Peak allocated', 'Peak reserved'];
  return formatTable(rows, { head, right: [2, 3, 4, 5] });
}

function outlierLine(outlier: Outlier): string {
  const figures = `${formatBytes(outlier.bytes)} ${MEASURE_NAMES[outlier.measure]}`;
  const where = `${outlier.process}, ${deviceName(outlier)}`;
  return printable(
    `Outlier: ${where} peaks at ${figures}, against ${formatBytes(outlier.typicalBytes)} for the others.`,
  );
}

function ownerName(owner: PeakOwner): string {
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
  const heading = `Owners of the ${formatBytes(peak)} peak (${device.process}, ${deviceName(device)}):`;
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
  const { devices, hostMemory, outlier, processes, notChecked } = result;
  const lines = (texts: string[]) => [...new Set(texts)].map(printable).join('\n');
  const ooms = [...devices, ...hostMemory]
    .filter(({ ooms }) => ooms > 0)
    .map(
      (d) =>
        `${d.process}, ${deviceName(d)} ran out of memory ${plural(d.ooms, 'time')}; \`memlane explain\` says why.`,
    );
  return joinSections([
    peaksTable([...devices, ...hostMemory]),
    lines(ooms),
    outlier && outlierLine(outlier),
    ...itemised(result).map(ownersSection),
    lines([...processes.flatMap(sourceLines), ...notChecked.map((reason) => `Not checked: ${reason}`)]),
  ]);
}

export function register(program: Command): void {
  program
    .command('summary')
    .description('show the peaks, their owners, and what the source could see')
    .argument('<trace...>', 'trace files, folders of them, or a Memlane database')
    .option('--json', 'print JSON')
    .action(async (paths: string[], { json }: { json?: boolean }) => {
      const result = await summarise(paths, withTrace);
      if (json) printJson(result);
      else console.log(formatSummary(result));
    });
}
