// What a process ran with: its driver, Python and PyTorch.
export const V2_VERSIONS = `
CREATE TABLE _version (id INTEGER PRIMARY KEY, name TEXT NOT NULL, version TEXT NOT NULL);
`;
