// What it takes to analyse a recording again. Every process of format 1 was analysed by the first rules.
import { ID_SPAN } from '../ids.ts';

export const V2_RECORDINGS = `
CREATE TABLE _rules (id INTEGER PRIMARY KEY, version INTEGER NOT NULL);
INSERT INTO _rules SELECT id * ${ID_SPAN}, 1 FROM _process;
CREATE TABLE _log (id INTEGER PRIMARY KEY, part TEXT NOT NULL, gzipped BLOB NOT NULL);
`;
