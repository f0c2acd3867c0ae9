// Reads one device's blocks, segments and failures into the form that explanations and replays work on.
import {
  emptyColumns,
  firstRows,
  type RecordedOom,
  type RecordedSegment,
} from '../../../analysis/allocator/history.ts';
import type { StatedMemory } from '../../../analysis/events.ts';
import type { History } from '../../../analysis/explain/call-sites.ts';
import type { Annotation } from '../../../analysis/explain/steps.ts';
import { globalId, idRange } from '../../ids.ts';
import type { Driver } from '../driver.ts';
import { overview } from '../overview.ts';
import { settingsOf } from '../records.ts';
import type { StoredTrace } from '../stored-trace.ts';
import type { DeviceView, Stack } from '../trace-source.ts';

const PAGE_ROWS = 20_000;

interface ClassRow {
  id: number;
  stream: number | null;
  pool: number | null;
  label: string | null;
  preexisting: number;
  deferred: number;
  stack: number | null;
  heldStack: number | null;
}

export function readHistory(trace: StoredTrace, device: DeviceView): History {
  const { driver } = trace;
  const { processes, pools } = overview(trace);
  const process = processes.find(({ id }) => id === device.process)!;
  const idBase = globalId(process.id, 0);
  const range = idRange(process.id);
  const { offset } = trace.clock(process.id);
  const time = (local: number | null) => (local === null ? Infinity : local + offset);
  const positionOf = positions(driver, process.id);

  const segments = driver
    .all<Omit<RecordedSegment, 'address'>>(
      `SELECT address AS hexAddress, size, ifnull(pool, 0) AS pool, ifnull(stream, 0) AS stream,
         registration = 'virtual' AS expandable, preexisting, continued, add_time AS addTime,
         ifnull(add_stack, 0) AS addStack, remove_time AS removeTime, ifnull(remove_stack, 0) AS removeStack
       FROM _segment WHERE id BETWEEN ? AND ? AND device = ? ORDER BY id`,
      ...range,
      device.device,
    )
    .map((row) => ({
      ...row,
      address: positionOf(row.hexAddress),
      addTime: time(row.addTime),
      removeTime: time(row.removeTime),
    }));
  const ooms = driver.all<Omit<RecordedOom, 'stated'> & { stated: string | null }>(
    `SELECT time + ? AS time, size, device_free_bytes AS deviceFreeBytes, ifnull(pool, 0) AS pool,
       ifnull(stream, 0) AS stream, ifnull(stack, 0) AS stack, stated
     FROM _oom WHERE id BETWEEN ? AND ? AND device = ? ORDER BY time`,
    offset,
    ...range,
    device.device,
  );
  const stacks = new Map<number, Stack>([[0, []]]);
  return {
    ...readBlocks(driver, device, offset),
    segments,
    ooms: ooms.map((oom) => ({ ...oom, stated: oom.stated ? (JSON.parse(oom.stated) as StatedMemory) : undefined })),
    idBase,
    pools: new Map(pools.filter((pool) => pool.process === process.id).map((pool) => [pool.id - idBase, pool])),
    frames: (stack) => stacks.get(stack) ?? stacks.set(stack, trace.stacks.stack(idBase + stack)).get(stack)!,
    conf: settingsOf(trace, process.id, device.device) ?? '',
    totalBytes: device.totalBytes,
    sees: process.sees,
    pooled: device.pooled,
  };
}

export function readAnnotations(trace: StoredTrace, process: number): Annotation[] {
  const { offset } = trace.clock(process);
  return trace.driver.all<Annotation>(
    `SELECT name, start_time + ? AS start, end_time + ? AS "end" FROM _range WHERE id BETWEEN ? AND ?
       AND (name LIKE '%step%' OR name LIKE '%iter%' OR name LIKE '%batch%')`,
    offset,
    offset,
    ...idRange(process),
  );
}

/** Places a segment on the line that blocks are stored on, where an address above 2^52 is near a known block's. */
function positions(driver: Driver, process: number): (address: string) => number {
  let anchor: { position: number; address: string } | null | undefined;
  return (address) => {
    if (Number(address) < 2 ** 52) return Number(address);
    anchor ??= driver.all<NonNullable<typeof anchor>>(
      'SELECT position, high_address AS address FROM _block WHERE id BETWEEN ? AND ? AND high_address NOTNULL LIMIT 1',
      ...idRange(process),
    )[0];
    return anchor ? anchor.position + Number(BigInt(address) - BigInt(anchor.address)) : Number(address);
  };
}

function readBlocks(
  driver: Driver,
  { process, device }: DeviceView,
  offset: number,
): Pick<History, 'blocks' | 'labels'> {
  const [idBase, lastId] = idRange(process);
  const classRows = driver.all<ClassRow>(
    `SELECT c.id - ? AS id, l.stream, c.pool, c.label, c.preexisting, c.deferred, c.alloc_stack AS stack,
       c.held_stack AS heldStack
     FROM _block_class c JOIN _lane l ON l.id = ? + c.lane WHERE c.id BETWEEN ? AND ? AND l.device = ?`,
    idBase,
    idBase,
    idBase,
    lastId,
    device,
  );
  const labels = ['', ...new Set(classRows.flatMap(({ label }) => label || []))];
  const labelIds = new Map(labels.map((label, id) => [label, id]));
  const classes = new Map(classRows.map((row) => [row.id, { ...row, label: labelIds.get(row.label ?? '')! }]));
  const [{ most }] = driver.all<{ most: number }>(
    'SELECT count(*) AS most FROM _block WHERE id BETWEEN ? AND ?',
    idBase,
    lastId,
  ) as [{ most: number }];

  const blocks = emptyColumns(most);
  const time = (local: number) => (local < 0 ? Infinity : local + offset);
  let count = 0;
  for (let after = idBase; classes.size > 0;) {
    // One JSON array a page is several times faster to fetch than an object for each row.
    const [row] = driver.all<{ page: string | null }>(
      `SELECT group_concat(concat_ws(',', id - ?, class, position, size, ifnull(requested_size, size), alloc_time,
         ifnull(free_time, -1), ifnull(reusable_time, -1))) AS page
       FROM (SELECT * FROM _block WHERE id > ? AND id <= ? ORDER BY id LIMIT ${PAGE_ROWS})`,
      idBase,
      after,
      lastId,
    );
    if (!row?.page) break;
    const values = Float64Array.from(JSON.parse(`[${row.page}]`) as number[]);
    for (let at = 0; at < values.length; at += 8) {
      const shared = classes.get(values[at + 1]!);
      if (!shared) continue;
      const i = count++;
      blocks.id[i] = values[at]!;
      blocks.address[i] = values[at + 2]!;
      blocks.size[i] = values[at + 3]!;
      blocks.requested[i] = values[at + 4]!;
      blocks.allocTime[i] = time(values[at + 5]!);
      blocks.freeTime[i] = time(values[at + 6]!);
      blocks.reusableTime[i] = time(values[at + 7]!);
      blocks.stack[i] = shared.stack ?? 0;
      blocks.label[i] = shared.label;
      blocks.stream[i] = shared.stream ?? 0;
      blocks.pool[i] = shared.pool ?? 0;
      blocks.heldBy[i] = shared.deferred ? (shared.heldStack ?? 0) : -1;
      if (shared.preexisting && blocks.preexisting === i) blocks.preexisting++;
    }
    after = Math.max(after + 1, idBase + values.at(-8)!);
  }
  return { blocks: firstRows(blocks, count), labels };
}
