export const EXAMPLES = [
  {
    name: 'Lines that allocate most',
    query: `SELECT file, line, function, count(*) AS blocks, sum(size) AS bytes
FROM blocks
GROUP BY file, line, function
ORDER BY bytes DESC
LIMIT 20`,
  },
  {
    name: 'Lines that own the peak',
    query: `SELECT process_id, device, file, line, function, count(*) AS blocks, sum(size) AS bytes
FROM peak_blocks
GROUP BY process_id, device, file, line, function
ORDER BY bytes DESC
LIMIT 20`,
  },
  {
    name: 'Largest blocks never freed',
    query: `SELECT id AS block_id, size, address, function, file, line
FROM blocks
WHERE free_ns IS NULL
ORDER BY size DESC
LIMIT 20`,
  },
  {
    name: 'Longest waits before reuse',
    query: `SELECT id AS block_id, size, (reusable_ns - free_ns) / 1e6 AS waited_ms, file, line
FROM blocks
WHERE deferred
ORDER BY waited_ms DESC
LIMIT 20`,
  },
  {
    name: 'Most frequent calls',
    query: `SELECT coalesce(operator, name) AS operation, kind, count(*) AS calls
FROM operations
GROUP BY operation, kind
ORDER BY calls DESC
LIMIT 20`,
  },
  { name: 'Peaks by device', query: 'SELECT * FROM devices' },
] as const;
