// See checksum.ts.
export const V2_CHECKSUM = `
ALTER TABLE _trace ADD COLUMN checksum TEXT;
`;
