// What makes a job of a trace's processes. `_job` has one row for each, with the local id 0.
import { ID_SPAN } from '../ids.ts';

export const V2_JOB = `
CREATE TABLE _job (
  id INTEGER PRIMARY KEY, world_size INTEGER, dump TEXT, exit_status INTEGER, exit_time INTEGER, last_kernel_time INTEGER,
  kernels_since_oom INTEGER NOT NULL
);
CREATE TABLE _uuid (id INTEGER PRIMARY KEY, device INTEGER NOT NULL, uuid TEXT NOT NULL);
CREATE TABLE _unread (id INTEGER PRIMARY KEY, file TEXT NOT NULL, rank INTEGER, damage TEXT);
ALTER TABLE _trace ADD COLUMN chosen_ranks TEXT;

CREATE VIEW job AS
SELECT p.id AS process_id, p.rank, j.world_size, j.dump, j.exit_status, j.exit_time + p.time_offset AS exit_ns
FROM _process p LEFT JOIN _job j ON j.id = p.id * ${ID_SPAN};

CREATE VIEW cards AS SELECT c.id / ${ID_SPAN} AS process_id, c.device, c.uuid FROM _uuid c;
`;
