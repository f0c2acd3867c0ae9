// MXNet's GPU memory profile: the allocations that were live when it was dumped.
import { basename } from 'node:path';
import { type AllocEvent, NO_STACK, type OpenProcess } from '../../analysis/events.ts';
import { formatBytes } from '../../analysis/units.ts';
import type { Format, Input } from '../format.ts';
import { NothingRecorded } from '../input-error.ts';
import { LIMITS } from '../limits.ts';
import { clipName } from '../tables/stack-table.ts';
import { processInfo } from './process-info.ts';
import { forEachRow, hasColumns } from './syntax/csv.ts';

const COLUMNS = ['Attribute Name', 'Requested Size', 'Device', 'Actual Size'];
const POOL = 1;

export const mxnetCsvFormat: Format = {
  id: 'mxnet-csv',
  name: 'MXNet GPU memory profile',
  recognises: (input) => hasColumns(input, COLUMNS),
  read,
};

async function read(input: Input, open: OpenProcess): Promise<void> {
  const blocks: AllocEvent[] = [];
  const notices: string[] = [];
  const cutShort = await forEachRow(input, COLUMNS, (row) => {
    const label = clipName(row.text('Attribute Name'));
    const device = row.integer('Device', LIMITS.device);
    if (label === 'nvml_amend') {
      // The writer's unsigned subtraction wraps when NVML reports less than MXNet counted.
      const bytes = BigInt.asIntN(64, row.bigint('Actual Size'));
      if (bytes > 0n)
        notices.push(`The process held ${formatBytes(Number(bytes))} more on device ${device} than is listed.`);
      return;
    }
    const sizes = { requestedSize: row.integer('Requested Size'), size: row.integer('Actual Size') };
    const place = { address: null, device, pool: POOL, stream: null, registration: 'device' } as const;
    blocks.push({ type: 'alloc', time: 0, ...sizes, ...place, stack: NO_STACK, label, preexisting: true });
  });
  if (blocks.length === 0) throw new NothingRecorded(input.path, 'an MXNet memory profile without allocations');

  const pid = Number(/pid_(\d{1,9})/.exec(basename(input.path))?.[1]) || null;
  const emit = open(
    processInfo(input, mxnetCsvFormat.id, { pid, sees: { requestedSizes: true, allocatedSizes: true } }),
  );
  emit({ type: 'pool', id: POOL, allocator: 'other', name: 'MXNet storage', graphPrivate: false });
  for (const block of blocks) emit(block);
  for (const text of notices) emit({ type: 'note', kind: 'notice', text });
  if (cutShort) emit({ type: 'note', kind: 'cut-short', text: cutShort });
}
