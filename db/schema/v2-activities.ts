// Operators as threads ran them, and work as GPUs did. A track is one thread, or one stream of a GPU.
import { ID_SPAN } from '../ids.ts';

export const V2_ACTIVITIES = `
CREATE TABLE _activity_track (
  id INTEGER PRIMARY KEY, device INTEGER NOT NULL, queue INTEGER NOT NULL, rows INTEGER NOT NULL
);
CREATE TABLE _activity (
  id INTEGER PRIMARY KEY, track INTEGER NOT NULL, scale INTEGER NOT NULL, start_time INTEGER NOT NULL,
  end_time INTEGER NOT NULL, name TEXT NOT NULL, queued_time INTEGER
);
CREATE INDEX _activity_by_scale ON _activity (id - id % ${ID_SPAN} + track, scale, start_time);
`;
