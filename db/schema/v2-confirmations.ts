// The outcomes of `memlane confirm`. A row has its finding's id.
export const V2_CONFIRMATIONS = `
CREATE TABLE _confirmation (id INTEGER PRIMARY KEY, outcome TEXT NOT NULL, detail TEXT NOT NULL);
CREATE VIEW confirmations AS SELECT id AS finding_id, outcome, detail FROM _confirmation;
`;
