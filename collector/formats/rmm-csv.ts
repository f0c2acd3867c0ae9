// The CSV of RMM's logging_resource_adaptor and rmm.enable_logging.
import { basename } from 'node:path';
import { type Address, type Emit, NO_STACK, type NoteEvent, type OpenProcess } from '../../analysis/events.ts';
import type { Format, Input } from '../format.ts';
import { NothingRecorded } from '../input-error.ts';
import { StreamTable } from '../tables/stream-table.ts';
import { processInfo } from './process-info.ts';
import type { Row } from './syntax/csv-row.ts';
import type { Layout } from './syntax/csv-tables.ts';
import { hasColumns, readTables } from './syntax/csv.ts';
import { asTime, deviceNumber } from './syntax/numbers.ts';
import type { Writer } from './syntax/writers.ts';

const WRITTEN_ROW =
  /\b\d{1,20},\d\d:\d\d:\d\d[.:]\d{6},(?:allocate(?: failure)?|free),(?:0x[\da-f]{1,16}|0|\(nil\)),\d/;

const LAYOUT: Layout = {
  columns: ['Time', 'Action', 'Pointer', 'Size', 'Stream'],
  rowPattern: /(?:^|,)(?:allocate(?: failure)?|free)(?:,|$)|^\d+,\d\d?:\d\d:|,0x[\da-f]+,\d/i,
  headless: {
    columns: ['Thread', 'Time', 'Action', 'Pointer', 'Size', 'Stream'],
    row: new RegExp(`^${WRITTEN_ROW.source}`),
  },
  // No figure depends on the stream, if enough of it is left to read.
  isWhole: (row, column) => column === 'Stream' && row.address(column) >= 0n,
};
const POOL = 1;
const DAY_NS = 86_400e9;
/** The fraction followed a colon until RMM 0.19. */
const TIME_OF_DAY = /^(\d\d?):(\d\d):(\d\d)(?:[.:,](\d{1,9}))?$/;

export const rmmCsvFormat: Format = {
  id: 'rmm-csv',
  name: 'RMM log',
  recognises: (input) => hasColumns(input, LAYOUT),
  marker: new RegExp(`Time,Action,Pointer,Size,Stream|${WRITTEN_ROW.source}`),
  read,
};

async function read(input: Input, open: OpenProcess): Promise<void> {
  const tables = await readTables(input, LAYOUT, (writer) => new RmmLog(input, open, writer));
  if (tables.length === 0) throw new NothingRecorded(input.path, 'an RMM log without a complete row');
  for (const { reader, notes } of tables) reader.finish(notes);
}

class RmmLog {
  private readonly emit: Emit;
  private readonly streams: StreamTable;
  private readonly device: number;
  private readonly live = new Set<Address>();
  private unmatchedFrees = 0;
  private previousNs: number | null = null;
  private elapsedNs = 0;

  constructor(input: Input, open: OpenProcess, writer: Writer) {
    const sees = { clock: true, addresses: true, lifetimes: true, requestedSizes: true, streams: true };
    this.emit = open(processInfo(input, rmmCsvFormat.id, { sees }, writer));
    this.streams = new StreamTable(this.emit);
    this.device = deviceNumber(/\.dev(\d+)\b/.exec(basename(input.path))?.[1] ?? '0');
    this.emit({ type: 'pool', id: POOL, allocator: 'rmm', name: 'RMM', graphPrivate: false });
  }

  add(row: Row): void {
    const { device } = this;
    const time = this.timeOf(row);
    const address = row.address('Pointer');
    const size = row.integer('Size');
    const common = { time, device, pool: POOL, stack: NO_STACK };
    const stream = () => this.streams.id(device, row.address('Stream'));
    switch (row.text('Action').toLowerCase()) {
      case 'allocate':
        if (address === 0n) return;
        this.live.add(address);
        return this.emit({
          type: 'alloc',
          address,
          requestedSize: size,
          size: null,
          stream: stream(),
          registration: 'device',
          ...common,
        });
      case 'free':
        if (this.live.delete(address))
          this.emit({ type: 'free', time, address, device, reusable: true, stack: NO_STACK });
        else if (address !== 0n) this.unmatchedFrees++;
        return;
      case 'allocate failure':
        return this.emit({ type: 'oom', size, deviceFreeBytes: null, stream: stream(), ...common });
      default:
        throw row.invalid('Action', 'allocate, free or allocate failure');
    }
  }

  finish(notes: NoteEvent[]): void {
    for (const note of notes) this.emit(note);
    if (this.unmatchedFrees === 0) return;
    const text = `Memory allocated before logging began is not counted; ${this.unmatchedFrees} of the frees belong to it.`;
    this.emit({ type: 'note', kind: 'notice', text });
  }

  /** The log has no dates: a step back of over half a day is midnight, and a smaller one is threads racing to log. */
  private timeOf(row: Row): number {
    const [, hours, minutes, seconds, fraction = ''] = TIME_OF_DAY.exec(row.text('Time')) ?? [];
    if (hours === undefined) throw row.invalid('Time', 'a time of day such as 22:30:49.650739');
    const ns = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1e9 + Number(fraction.padEnd(9, '0'));
    const step = ns - (this.previousNs ?? ns);
    this.elapsedNs += step < -DAY_NS / 2 ? step + DAY_NS : step > DAY_NS - 60e9 ? step - DAY_NS : step;
    this.previousNs = ns;
    return asTime(this.elapsedNs);
  }
}
