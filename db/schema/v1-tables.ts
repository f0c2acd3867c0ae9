// Internal tables, shaped for speed. The first column of each but `_trace` and `_process` is a global id (see ids.ts).
export const V1_TABLES = `
CREATE TABLE _trace (title TEXT NOT NULL, growing INTEGER NOT NULL, revision INTEGER NOT NULL, omitted TEXT NOT NULL);
INSERT INTO _trace VALUES ('', 0, 0, '[]');

CREATE TABLE _process (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL, format TEXT NOT NULL, format_name TEXT NOT NULL, file TEXT NOT NULL,
  pid INTEGER, rank INTEGER, host TEXT, command TEXT, origin_unix_ns TEXT, sees TEXT NOT NULL,
  starts_mid_run INTEGER NOT NULL, time_offset INTEGER NOT NULL, end_time INTEGER NOT NULL
);
CREATE TABLE _note (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, text TEXT NOT NULL);
CREATE TABLE _settings (id INTEGER PRIMARY KEY, time INTEGER NOT NULL, conf TEXT NOT NULL);
CREATE TABLE _device (
  id INTEGER PRIMARY KEY, device INTEGER NOT NULL, name TEXT, total_bytes INTEGER, allocations INTEGER NOT NULL,
  pooled INTEGER NOT NULL, peaks TEXT NOT NULL
);
CREATE TABLE _stream (
  id INTEGER PRIMARY KEY, device INTEGER NOT NULL, name TEXT NOT NULL, flavor TEXT NOT NULL, context INTEGER,
  handle TEXT, thread INTEGER
);
CREATE TABLE _pool (
  id INTEGER PRIMARY KEY, allocator TEXT NOT NULL, name TEXT NOT NULL, graph_private INTEGER NOT NULL
);

CREATE TABLE _frame (
  id INTEGER PRIMARY KEY, file TEXT NOT NULL, line INTEGER, function TEXT NOT NULL, language TEXT NOT NULL,
  library INTEGER NOT NULL
);
CREATE TABLE _stack (id INTEGER PRIMARY KEY, frame INTEGER NOT NULL, parent INTEGER, site INTEGER NOT NULL);
CREATE TABLE _source (id INTEGER PRIMARY KEY, file TEXT NOT NULL, first_line INTEGER NOT NULL, lines TEXT NOT NULL);
CREATE INDEX _source_by_file ON _source (file);

CREATE TABLE _lane (
  id INTEGER PRIMARY KEY, device INTEGER NOT NULL, stream INTEGER, blocks INTEGER NOT NULL,
  operations INTEGER NOT NULL, height INTEGER NOT NULL, extents BLOB NOT NULL
);
CREATE TABLE _block_class (
  id INTEGER PRIMARY KEY, lane INTEGER NOT NULL, pool INTEGER, registration TEXT NOT NULL, label TEXT,
  preexisting INTEGER NOT NULL, deferred INTEGER NOT NULL, alloc_stack INTEGER, free_stack INTEGER,
  held_stream INTEGER, held_stack INTEGER
);
CREATE TABLE _block (
  id INTEGER PRIMARY KEY, class INTEGER NOT NULL, position INTEGER NOT NULL, size INTEGER NOT NULL,
  requested_size INTEGER, alloc_time INTEGER NOT NULL, free_time INTEGER, reusable_time INTEGER,
  high_address TEXT, touches TEXT
);
CREATE TABLE _late_touches (id INTEGER PRIMARY KEY, touches TEXT NOT NULL);
CREATE TABLE _segment (
  id INTEGER PRIMARY KEY, device INTEGER NOT NULL, address TEXT NOT NULL, size INTEGER NOT NULL, pool INTEGER,
  stream INTEGER, registration TEXT NOT NULL, preexisting INTEGER NOT NULL, continued INTEGER NOT NULL,
  add_time INTEGER NOT NULL, add_stack INTEGER, remove_time INTEGER, remove_stack INTEGER
);

CREATE TABLE _call (
  id INTEGER PRIMARY KEY, kind TEXT NOT NULL, stream INTEGER, name TEXT NOT NULL, operator TEXT, stack INTEGER,
  forward_stack INTEGER
);
CREATE TABLE _operation (id INTEGER PRIMARY KEY, time INTEGER NOT NULL, call INTEGER NOT NULL, accesses TEXT);
CREATE TABLE _wait (
  id INTEGER PRIMARY KEY, time INTEGER NOT NULL, stream INTEGER, target_stream INTEGER, target_time INTEGER
);
CREATE TABLE _range (
  id INTEGER PRIMARY KEY, scale INTEGER NOT NULL, start_time INTEGER NOT NULL, end_time INTEGER NOT NULL,
  name TEXT NOT NULL, thread INTEGER
);
CREATE INDEX _range_by_scale ON _range (id / 10000000000, scale, start_time);
CREATE TABLE _range_thread (id INTEGER PRIMARY KEY, thread INTEGER, rows INTEGER NOT NULL);
CREATE TABLE _oom (
  id INTEGER PRIMARY KEY, time INTEGER NOT NULL, device INTEGER NOT NULL, size INTEGER NOT NULL,
  device_free_bytes INTEGER, pool INTEGER, stream INTEGER, stack INTEGER
);
CREATE TABLE _finding (
  id INTEGER PRIMARY KEY, kind TEXT NOT NULL, severity TEXT NOT NULL, count INTEGER NOT NULL, message TEXT NOT NULL,
  fix TEXT NOT NULL, edit TEXT, device INTEGER, address TEXT, size INTEGER, earlier TEXT NOT NULL, later TEXT NOT NULL
);

CREATE TABLE _track (id INTEGER PRIMARY KEY, content TEXT NOT NULL, owner INTEGER NOT NULL, scale INTEGER NOT NULL);
CREATE TABLE _tile (
  track INTEGER NOT NULL, level INTEGER NOT NULL, ordinal INTEGER NOT NULL, start_time REAL NOT NULL,
  end_time REAL NOT NULL, low REAL NOT NULL, high REAL NOT NULL, total INTEGER NOT NULL, records INTEGER, data BLOB,
  UNIQUE (track, level, ordinal)
);
`;
