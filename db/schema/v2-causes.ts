// What a finding covers, and where its cause lies: a `Cause`, as JSON. Null where there is only its own pair of lines.
export const V2_CAUSES = `
ALTER TABLE _finding ADD COLUMN cause TEXT;
`;
