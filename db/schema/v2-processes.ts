// Findings between processes. Such a row belongs to its later side's process. Its earlier side says in `process` how
// far its own lies from that one, and has its ids moved by as many spans, so that both survive a merge.
import { ID_SPAN } from '../ids.ts';

const id = (side: string, field: string) => `f.id - f.id % ${ID_SPAN} + (f.${side} ->> '${field}')`;

const columns = (side: string) => `
  f.${side} ->> 'operation' AS ${side}_operation, ${id(side, 'stream')} AS ${side}_stream_id,
  (f.${side} ->> 'time') + ${side}_process.time_offset AS ${side}_ns, ${id(side, 'block')} AS ${side}_block_id,
  ${id(side, 'stack')} AS ${side}_stack_id, ${side}.file AS ${side}_file, ${side}.line AS ${side}_line`;

const joins = (side: string) => `
JOIN _process ${side}_process ON ${side}_process.id = f.id / ${ID_SPAN} + coalesce(f.${side} ->> 'process', 0)
LEFT JOIN _stack ${side}_stack ON ${side}_stack.id = ${id(side, 'stack')}
LEFT JOIN _frame ${side} ON ${side}.id = ${side}_process.id * ${ID_SPAN} + ${side}_stack.site`;

export const V2_PROCESSES = `
CREATE TABLE _journal (id INTEGER PRIMARY KEY, entries TEXT NOT NULL);

DROP VIEW findings;
CREATE VIEW findings AS
SELECT f.id, later_process.id AS process_id, f.kind, f.severity, f.count, f.message, f.fix, f.device, f.address, f.size,
  ${columns('earlier')}, ${columns('later')}, earlier_process.id AS earlier_process_id,
  f.earlier ->> 'known' AS earlier_known, f.later ->> 'known' AS later_known
FROM _finding f ${joins('earlier')} ${joins('later')};
`;
