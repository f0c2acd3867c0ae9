// The views that users query. Their names and columns are a promise: docs/database.md lists them.
import { ID_SPAN } from '../ids.ts';

/** Joins the process of `row` as `p`. */
const processOf = (row: string) => `JOIN _process p ON p.id = ${row}.id / ${ID_SPAN}`;
const id = (local: string) => `p.id * ${ID_SPAN} + ${local}`;
const time = (local: string) => `${local} + p.time_offset`;

/** Joins the blamed frame of a stack as `frame`. */
const site = (stack: string, frame: string) => `
LEFT JOIN _stack ${frame}_stack ON ${frame}_stack.id = ${id(stack)}
LEFT JOIN _frame ${frame} ON ${frame}.id = ${id(`${frame}_stack.site`)}`;

const findingSide = (side: string) => `
  f.${side} ->> 'operation' AS ${side}_operation, ${id(`(f.${side} ->> 'stream')`)} AS ${side}_stream_id,
  ${time(`(f.${side} ->> 'time')`)} AS ${side}_ns, ${id(`(f.${side} ->> 'block')`)} AS ${side}_block_id,
  ${id(`(f.${side} ->> 'stack')`)} AS ${side}_stack_id, ${side}.file AS ${side}_file, ${side}.line AS ${side}_line`;

const ACCESS_CODE = `iif(a.type = 'array', a.value ->> 0, a.value)`;
const accessExtent = (index: number) => `iif(a.type = 'array', a.value ->> ${index}, NULL)`;

export const V1_VIEWS = `
CREATE VIEW processes AS
SELECT p.id, p.name, p.format, p.file, p.pid, p.rank, p.host, p.command, p.time_offset AS start_ns,
  ${time('p.end_time')} AS end_ns, p.starts_mid_run, p.sees,
  (SELECT conf FROM _settings s WHERE s.id / ${ID_SPAN} = p.id ORDER BY s.id DESC LIMIT 1) AS allocator_settings
FROM _process p;

CREATE VIEW notes AS
SELECT n.id / ${ID_SPAN} AS process_id, n.kind, n.text FROM _note n;

CREATE VIEW devices AS
SELECT p.id AS process_id, d.device, d.name, d.total_bytes, d.allocations,
  d.peaks ->> '$.requested.bytes' AS peak_requested_bytes, d.peaks ->> '$.allocated.bytes' AS peak_allocated_bytes,
  d.peaks ->> '$.reserved.bytes' AS peak_reserved_bytes,
  ${time(`(d.peaks ->> '$.allocated.time')`)} AS peak_allocated_ns
FROM _device d ${processOf('d')};

CREATE VIEW streams AS
SELECT s.id, s.id / ${ID_SPAN} AS process_id, s.device, s.name, s.flavor, s.handle, s.thread FROM _stream s;

CREATE VIEW pools AS
SELECT o.id, o.id / ${ID_SPAN} AS process_id, o.allocator, o.name, o.graph_private FROM _pool o;

CREATE VIEW blocks AS
SELECT b.id, p.id AS process_id, l.device,
  iif(b.position < 0, NULL, coalesce(b.high_address, printf('0x%x', b.position))) AS address,
  b.size, b.requested_size, c.registration, ${id('c.pool')} AS pool_id, ${id('l.stream')} AS stream_id, c.label,
  ${time('b.alloc_time')} AS alloc_ns, ${time('b.free_time')} AS free_ns, ${time('b.reusable_time')} AS reusable_ns,
  c.preexisting, c.deferred, ${id('c.held_stream')} AS held_for_stream_id,
  ${id('c.alloc_stack')} AS alloc_stack_id, ${id('c.free_stack')} AS free_stack_id, site.file, site.line, site.function
FROM _block b CROSS ${processOf('b')}
CROSS JOIN _block_class c ON c.id = ${id('b.class')}
CROSS JOIN _lane l ON l.id = ${id('c.lane')} ${site('c.alloc_stack', 'site')};

CREATE VIEW segments AS
SELECT s.id, p.id AS process_id, s.device, s.address, s.size, s.registration, ${id('s.pool')} AS pool_id,
  ${id('s.stream')} AS stream_id, ${time('s.add_time')} AS add_ns, ${time('s.remove_time')} AS remove_ns,
  s.preexisting, s.continued, ${id('s.add_stack')} AS add_stack_id, ${id('s.remove_stack')} AS remove_stack_id
FROM _segment s ${processOf('s')};

CREATE VIEW operations AS
SELECT o.id, p.id AS process_id, ${time('o.time')} AS time_ns, c.kind, ${id('c.stream')} AS stream_id, c.name,
  c.operator, ${id('w.target_stream')} AS waits_for_stream_id, ${time('w.target_time')} AS waits_for_ns,
  ${id('c.stack')} AS stack_id, ${id('c.forward_stack')} AS forward_stack_id, site.file, site.line, site.function
FROM _operation o CROSS ${processOf('o')}
CROSS JOIN _call c ON c.id = ${id('o.call')}
LEFT JOIN _wait w ON w.id = o.id ${site('c.stack', 'site')};

CREATE VIEW accesses AS
SELECT o.id AS operation_id, o.id - o.id % ${ID_SPAN} + (${ACCESS_CODE} >> 4) AS block_id,
  ${accessExtent(1)} AS byte_offset, ${accessExtent(2)} AS size,
  CASE ${ACCESS_CODE} >> 2 & 3
    WHEN 0 THEN 'read' WHEN 1 THEN 'write' WHEN 2 THEN 'read-write' ELSE 'unknown' END AS mode,
  CASE ${ACCESS_CODE} & 3
    WHEN 0 THEN 'exact' WHEN 1 THEN 'operator' WHEN 2 THEN 'parameter' ELSE 'struct-word' END AS evidence
FROM _operation o, json_each(o.accesses) a;

CREATE VIEW stack_frames AS
SELECT s.id AS stack_id, step.key AS depth, f.file, f.line, f.function, f.language, f.library,
  step.value = s.site AS blamed
FROM _stack s, json_each((
  WITH RECURSIVE up (id, frame, parent) AS (
    SELECT s.id, s.frame, s.parent
    UNION ALL
    SELECT n.id, n.frame, n.parent FROM up JOIN _stack n ON n.id = up.id - up.id % ${ID_SPAN} + up.parent AND n.id < up.id
  ) SELECT json_group_array(frame) FROM up
)) step
CROSS JOIN _frame f ON f.id = s.id - s.id % ${ID_SPAN} + step.value;

CREATE VIEW ranges AS
SELECT p.id AS process_id, r.name, r.thread, ${time('r.start_time')} AS start_ns, ${time('r.end_time')} AS end_ns
FROM _range r ${processOf('r')};

CREATE VIEW ooms AS
SELECT p.id AS process_id, o.device, ${time('o.time')} AS time_ns, o.size, o.device_free_bytes,
  ${id('o.pool')} AS pool_id, ${id('o.stream')} AS stream_id, ${id('o.stack')} AS stack_id
FROM _oom o ${processOf('o')};

CREATE VIEW findings AS
SELECT f.id, p.id AS process_id, f.kind, f.severity, f.count, f.message, f.fix, f.device, f.address, f.size,
  ${findingSide('earlier')}, ${findingSide('later')}
FROM _finding f ${processOf('f')}
${site(`(f.earlier ->> 'stack')`, 'earlier')} ${site(`(f.later ->> 'stack')`, 'later')};
`;
