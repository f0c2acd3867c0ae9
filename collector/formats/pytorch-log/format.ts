// What PyTorch prints about memory, amid any other output: its out-of-memory message, and memory_summary().
import type { Emit, OpenProcess } from '../../../analysis/events.ts';
import { plural } from '../../../analysis/units.ts';
import type { Format, Input } from '../../format.ts';
import { NothingRecorded } from '../../input-error.ts';
import { StackTable } from '../../tables/stack-table.ts';
import { processInfo } from '../process-info.ts';
import { readByWriter } from '../syntax/lines.ts';
import type { Writer } from '../syntax/writers.ts';
import { isPartOf } from './message.ts';
import { type Failure, type Levels, type Report, REPORT_LINE, ReportReader } from './reports.ts';

const POOL = 1;
const NO_SIZE =
  'the log gives no size of a failed request, and no figure of memory; memlane record -- COMMAND records both';
const ABSURD_SIZE =
  'PyTorch refused a request of more than 1 EB: a shape is wrong or has overflowed, and no card has room';

interface Process {
  writer: Writer;
  reports: Report[];
}

export const pytorchLogFormat: Format = {
  id: 'pytorch-log',
  name: 'PyTorch log',
  recognises: () => false,
  marker:
    /(?:CUDA|HIP|XPU)\W{1,2}out\W{1,2}of\W{1,2}memory\.\W{1,20}Tried|would exceed allowed memory\. \(out of memory\)|Error: (?:(?:CUDA|HIP) error: out of memory|Allocation on device)|PyTorch CUDA memory summary, device ID \d/,
  secondHand: true,
  read,
};

async function read(input: Input, open: OpenProcess): Promise<void> {
  const readers = await readByWriter(input, REPORT_LINE, () => new ReportReader());
  const all = [...readers].map(([writer, reader]) => ({ writer, reports: reader.finish() }));
  const processes = withoutEchoes(all).filter(({ reports }) => reports.length > 0);
  if (processes.length === 0) {
    const isAbsurd = [...readers.values()].some((reader) => reader.askedForExabytes);
    throw new NothingRecorded(input.path, isAbsurd ? ABSURD_SIZE : NO_SIZE);
  }
  for (const { writer, reports } of processes) {
    const stacks = reports.some((report) => report.kind === 'failure' && report.stack.length > 0);
    const levels = reports.map((report) => (report.kind === 'failure' ? levelsAt(report) : report.peak));
    const gives = (level: keyof Levels) => levels.every((each) => each[level] !== undefined);
    const sees = {
      stacks,
      requestedSizes: gives('requested'),
      allocatedSizes: gives('allocated'),
      reservedSizes: gives('reserved'),
    };
    const emit = open(processInfo(input, pytorchLogFormat.id, { levels: 'reported', sees }, writer));
    emitReports(emit, reports);
    for (const [device, count] of failuresOnlyCounted({ writer, reports }, processes)) {
      const text = `PyTorch's summary of GPU ${device} counts ${plural(count, 'failed request')}, but the log lacks the error's message.`;
      emit({ type: 'note', kind: 'notice', text });
      emit({ type: 'oom-count', device, count });
    }
  }
}

/** PyTorch adds a rank's label to its traceback, but not to what the program prints. */
const mayBeSame = (printer: Writer, raiser: Writer): boolean =>
  printer.label === '' || `${raiser.label} `.startsWith(`${printer.label} `);

/** The highest count in each device's tables, unless a message tells of a failure there. */
function failuresOnlyCounted({ writer, reports }: Process, all: Process[]): Map<number, number> {
  const counts = new Map<number, number>();
  for (const table of reports) {
    if (table.kind === 'table' && table.failures > (counts.get(table.device) ?? 0))
      counts.set(table.device, table.failures);
  }
  if (counts.size === 0) return counts;
  const messages = all.flatMap((other) => (mayBeSame(writer, other.writer) ? other.reports : []));
  for (const report of messages) if (report.kind === 'failure') counts.delete(report.message.device ?? 0);
  return counts;
}

/** A launcher prints its worker's error again, and a server quotes it. Neither ran out of memory itself. */
function withoutEchoes(processes: Process[]): Process[] {
  const mayEcho = ({ label, rank }: Writer, { raised }: Failure) => label === '' || (rank === null && !raised);
  const originals = processes.flatMap(({ writer, reports }) =>
    reports.flatMap((report) => (report.kind === 'failure' && !mayEcho(writer, report) ? report.message : [])),
  );
  const bySize = Map.groupBy(originals, ({ requestBytes }) => requestBytes);
  const echoes = (writer: Writer, report: Report) =>
    report.kind === 'failure' &&
    mayEcho(writer, report) &&
    bySize.get(report.message.requestBytes)?.some((original) => isPartOf(report.message, original));
  return processes.map(({ writer, reports }) => ({ writer, reports: reports.filter((one) => !echoes(writer, one)) }));
}

function emitReports(emit: Emit, reports: Report[]): void {
  const stacks = new StackTable();
  emit({ type: 'pool', id: POOL, allocator: 'pytorch', name: 'PyTorch allocator', graphPrivate: false });
  for (const report of reports) {
    if (report.kind === 'failure') emitFailure(emit, report, stacks);
    else {
      emitLevels(emit, report.device, report.peak);
      emitLevels(emit, report.device, report.current);
    }
  }
  emit({ type: 'note', kind: 'notice', text: 'The log gives rounded totals at a few moments, and no blocks.' });
}

const levelsAt = ({ message }: Failure): Levels => ({
  allocated: message.stated.liveBytes,
  reserved: message.reservedBytes,
});

function emitFailure(emit: Emit, failure: Failure, stacks: StackTable): void {
  const { device = 0, requestBytes: size, totalBytes, freeBytes, stated } = failure.message;
  const stack = stacks.stackId(failure.stack);
  stacks.declare(emit);
  if (totalBytes !== undefined) emit({ type: 'device', device, name: null, totalBytes });
  emitLevels(emit, device, levelsAt(failure));
  const deviceFreeBytes = freeBytes ?? null;
  emit({ type: 'oom', time: 0, device, size, deviceFreeBytes, pool: POOL, stream: null, stack, stated });
}

function emitLevels(emit: Emit, device: number, levels: Levels): void {
  const { requested = null, allocated = null, reserved = null } = levels;
  emit({ type: 'totals', time: 0, device, requested, allocated, reserved, anonymousAllocations: 0 });
}
