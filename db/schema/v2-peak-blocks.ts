// The blocks that add up to a device's peak, by the rule of `analysis/memory/holding.ts`.
import { ID_SPAN } from '../ids.ts';

export const V2_PEAK_BLOCKS = `
CREATE VIEW peak_blocks AS
WITH peak AS MATERIALIZED (
  SELECT p.id AS process_id, d.device, d.pooled, d.peaks ->> 'allocated' IS NOT NULL AS rounded,
    coalesce(d.peaks ->> '$.allocated.time', d.peaks ->> '$.requested.time') + p.time_offset AS time_ns
  FROM _device d JOIN _process p ON p.id = d.id / ${ID_SPAN}
)
SELECT b.* FROM blocks b CROSS JOIN peak USING (process_id, device)
WHERE b.alloc_ns <= peak.time_ns AND ifnull(iif(peak.rounded, b.free_ns, b.reusable_ns) > peak.time_ns, 1)
  AND (b.pool_id IS NOT NULL
    OR NOT peak.pooled AND ifnull(b.label, '') NOT IN ('memory that is held elsewhere', 'second mapping'));
`;
