// Stored rows as the analysis's own records, but with global ids and on the trace's time axis.
import type { Registration } from '../../analysis/events.ts';
import type { Block, Segment } from '../../analysis/records.ts';
import { idRange, processOf, referenced } from '../ids.ts';
import type { StoredTrace } from './stored-trace.ts';

export interface BlockRow {
  id: number;
  class: number;
  position: number;
  size: number;
  requested_size: number | null;
  alloc_time: number;
  free_time: number | null;
  reusable_time: number | null;
  high_address: string | null;
}

export const BLOCK_COLUMNS =
  'id, class, position, size, requested_size, alloc_time, free_time, reusable_time, high_address';

interface SegmentRow {
  id: number;
  device: number;
  address: string;
  size: number;
  pool: number;
  stream: number | null;
  registration: Registration;
  preexisting: number;
  continued: number;
  add_time: number;
  add_stack: number | null;
  remove_time: number | null;
  remove_stack: number | null;
}

export const shifted = (time: number | null, offset: number): number | null => (time === null ? null : time + offset);

export function toBlock(trace: StoredTrace, row: BlockRow): Block {
  const shared = trace.classes.get(referenced(row.id, row.class));
  const { offset } = trace.clock(shared.process);
  return {
    id: row.id,
    device: shared.device,
    address: row.position < 0 ? null : BigInt(row.high_address ?? row.position),
    requestedSize: row.requested_size,
    size: row.size,
    pool: shared.pool,
    stream: shared.stream,
    registration: shared.registration,
    label: shared.label,
    preexisting: shared.preexisting,
    allocTime: row.alloc_time + offset,
    allocStack: shared.allocStack,
    freeTime: shifted(row.free_time, offset),
    freeStack: shared.freeStack,
    reusableTime: shifted(row.reusable_time, offset),
    deferred: shared.deferred,
    heldFor: shared.heldFor,
  };
}

function toSegment(trace: StoredTrace, row: SegmentRow): Segment {
  const { id, device, size, registration } = row;
  const { offset } = trace.clock(processOf(id));
  return {
    id,
    device,
    address: BigInt(row.address),
    size,
    pool: referenced(id, row.pool),
    stream: referenced(id, row.stream),
    registration,
    preexisting: row.preexisting === 1,
    continued: row.continued === 1,
    addTime: row.add_time + offset,
    addStack: referenced(id, row.add_stack) ?? 0,
    removeTime: shifted(row.remove_time, offset),
    removeStack: referenced(id, row.remove_stack) ?? 0,
  };
}

export function segmentById(trace: StoredTrace, id: number): Segment | null {
  const [row] = trace.driver.all<SegmentRow>('SELECT * FROM _segment WHERE id = ?', id);
  return row ? toSegment(trace, row) : null;
}

/** The last allocator settings of a process, or of one of its devices. */
export function settingsOf(trace: StoredTrace, process: number, device: number | null = null): string | null {
  const [row] = trace.driver.all<{ conf: string }>(
    'SELECT conf FROM _settings WHERE id BETWEEN ? AND ? AND ifnull(device = ?, 1) ORDER BY id DESC LIMIT 1',
    ...idRange(process),
    device,
  );
  return row?.conf ?? null;
}
