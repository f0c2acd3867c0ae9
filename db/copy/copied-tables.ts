// All that a copy may hold. A table or column that is not named here stays behind, as the logs and their symbols do.
import { ID_SPAN } from '../ids.ts';
import { MAX_OOMS } from '../queries/overview.ts';
import type { Kept } from './choose-tiles.ts';

export const MAX_RANGES = 20_000;

export interface CopiedTable {
  columns: string[];
  /** The SQL that picks the rows of a reduced copy. Without it, all stay. */
  reduced?: (kept: Kept) => string;
}

const table = (columns: string, reduced?: CopiedTable['reduced']) => ({ columns: columns.split(/\s+/), reduced });

const each = (numbers: Iterable<number | number[]>) => `json_each('${JSON.stringify([...numbers])}')`;
const among = (ids: Set<number>) => `WHERE id IN (SELECT value FROM ${each(ids)})`;
const orUsedBy = (from: string, column: string, ids: Set<number>) =>
  `OR id IN (SELECT id - id % ${ID_SPAN} + ${column} FROM ${from} ${among(ids)})`;

export const COPIED_TABLES: Record<string, CopiedTable> = {
  _trace: table('title growing revision omitted chosen_ranks'),
  _process: table(
    'id name format format_name file pid rank host command origin_unix_ns sees starts_mid_run time_offset end_time',
  ),
  _job: table('id world_size dump exit_status exit_time last_kernel_time kernels_since_oom'),
  _uuid: table('id device uuid'),
  _unread: table('id file rank damage'),
  _rules: table('id version'),
  _note: table('id kind text'),
  _settings: table('id time conf device'),
  _oom_count: table('id device count'),
  _version: table('id name version'),
  _device: table('id device name total_bytes allocations pooled peaks'),
  _stream: table('id device name flavor context handle thread'),
  _pool: table('id allocator name graph_private'),
  _frame: table('id file line function language library class_name'),
  _stack: table('id frame parent site'),
  _source: table('id file first_line lines'),
  _confirmation: table('id outcome detail'),
  _finding: table('id kind severity count message fix edit device address size earlier later cause'),
  _unseen: table('id kind open count subject message remedy'),
  _unseen_site: table('id unseen stack'),
  _evidence: table('id observed declared guessed'),
  _set_aside: table('id heuristic reason count'),
  _lane: table('id device stream blocks operations height extents'),
  _block: table(
    'id class position size requested_size alloc_time free_time reusable_time high_address touches',
    ({ blocks }) => among(blocks),
  ),
  _late_touches: table('id touches', ({ blocks }) => among(blocks)),
  _block_class: table(
    'id lane pool registration label preexisting deferred alloc_stack free_stack held_stream held_stack',
    ({ classes, blocks }) => `${among(classes)} ${orUsedBy('_block', 'class', blocks)}`,
  ),
  _segment: table(
    'id device address size pool stream registration preexisting continued add_time add_stack remove_time remove_stack',
    ({ segments }) => among(segments),
  ),
  _operation: table('id time call accesses', ({ operations }) => among(operations)),
  _wait: table('id time stream target_stream target_time', ({ operations }) => among(operations)),
  _call: table(
    'id kind stream name operator stack forward_stack',
    ({ calls, operations }) => `${among(calls)} ${orUsedBy('_operation', 'call', operations)}`,
  ),
  _range: table(
    'id scale start_time end_time name thread',
    () => `ORDER BY end_time - start_time DESC LIMIT ${MAX_RANGES}`,
  ),
  _activity: table(
    'id track scale start_time end_time name queued_time',
    () => `ORDER BY end_time - start_time DESC LIMIT ${MAX_RANGES}`,
  ),
  _activity_track: table('id device queue rows'),
  _range_thread: table('id thread rows'),
  _oom: table(
    'id time device size device_free_bytes pool stream stack stated',
    () => `ORDER BY pool IS NOT NULL DESC, id DESC LIMIT ${MAX_OOMS}`,
  ),
  _track: table('id content owner scale'),
  _tile: table(
    'track level ordinal start_time end_time low high total records data',
    ({ finestLevels }) => `JOIN (SELECT value ->> 0 AS kept_track, value ->> 1 AS finest FROM ${each(finestLevels)})
     ON track = kept_track AND level >= finest`,
  ),
};
