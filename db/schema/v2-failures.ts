// `stated` is a `StatedMemory` in JSON, whose stacks are local ids.
export const V2_FAILURES = `
ALTER TABLE _oom ADD COLUMN stated TEXT;
CREATE TABLE _oom_count (id INTEGER PRIMARY KEY, device INTEGER NOT NULL, count INTEGER NOT NULL);
`;
