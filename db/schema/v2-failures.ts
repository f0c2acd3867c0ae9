// A `StatedMemory` in JSON, whose stacks are local ids.
export const V2_FAILURES = `
ALTER TABLE _oom ADD COLUMN stated TEXT;
`;
