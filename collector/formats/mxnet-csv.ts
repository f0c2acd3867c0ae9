// MXNet's GPU memory profile: the allocations that were live when it was dumped.
import { basename } from 'node:path';
import { type AllocEvent, NO_STACK, type OpenProcess } from '../../analysis/events.ts';
import { formatBytes } from '../../analysis/units.ts';
import type { Format, Input } from '../format.ts';
import { NothingRecorded } from '../input-error.ts';
import { LIMITS } from '../limits.ts';
import { clipName } from '../tables/stack-table.ts';
import { processInfo } from './process-info.ts';
import type { Row } from './syntax/csv-row.ts';
import type { Layout } from './syntax/csv-tables.ts';
import { hasColumns, readTables } from './syntax/csv.ts';

const LAYOUT: Layout = { columns: ['Attribute Name', 'Requested Size', 'Device', 'Actual Size'] };
const POOL = 1;

export const mxnetCsvFormat: Format = {
  id: 'mxnet-csv',
  name: 'MXNet GPU memory profile',
  recognises: (input) => hasColumns(input, LAYOUT),
  read,
};

async function read(input: Input, open: OpenProcess): Promise<void> {
  const tables = (await readTables(input, LAYOUT, () => new Profile())).filter(
    ({ reader }) => reader.blocks.length > 0,
  );
  if (tables.length === 0) throw new NothingRecorded(input.path, 'an MXNet memory profile without allocations');
  const pid = Number(/pid_(\d{1,9})/.exec(basename(input.path))?.[1]) || null;
  const sees = { requestedSizes: true, allocatedSizes: true };
  for (const { writer, reader, notes } of tables) {
    const emit = open(processInfo(input, mxnetCsvFormat.id, { pid: pid ?? writer.pid, sees }, writer));
    emit({ type: 'pool', id: POOL, allocator: 'other', name: 'MXNet storage', graphPrivate: false });
    for (const block of reader.blocks) emit(block);
    for (const text of reader.notices) emit({ type: 'note', kind: 'notice', text });
    for (const note of notes) emit(note);
  }
}

class Profile {
  readonly blocks: AllocEvent[] = [];
  readonly notices: string[] = [];

  add(row: Row): void {
    const label = clipName(row.text('Attribute Name'));
    const device = row.integer('Device', LIMITS.device);
    if (label === 'nvml_amend') {
      // The writer's unsigned subtraction wraps when NVML reports less than MXNet counted.
      const bytes = BigInt.asIntN(64, row.bigint('Actual Size'));
      if (bytes > 0n)
        this.notices.push(`The process held ${formatBytes(Number(bytes))} more on device ${device} than is listed.`);
      return;
    }
    const sizes = { requestedSize: row.integer('Requested Size'), size: row.integer('Actual Size') };
    const place = { address: null, device, pool: POOL, stream: null, registration: 'device' } as const;
    this.blocks.push({ type: 'alloc', time: 0, ...sizes, ...place, stack: NO_STACK, label, preexisting: true });
  }
}
