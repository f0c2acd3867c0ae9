// Null where the settings hold for all of a process's devices.
export const V2_SETTINGS = `
ALTER TABLE _settings ADD COLUMN device INTEGER;
`;
