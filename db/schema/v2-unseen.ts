// What a recording does not show, and how its accesses are known.
import { ID_SPAN } from '../ids.ts';

const TABLES = `
CREATE TABLE _unseen (
  id INTEGER PRIMARY KEY, kind TEXT NOT NULL, open INTEGER NOT NULL, count INTEGER NOT NULL, subject TEXT NOT NULL,
  message TEXT NOT NULL, remedy TEXT NOT NULL
);
CREATE TABLE _unseen_site (id INTEGER PRIMARY KEY, unseen INTEGER NOT NULL, stack INTEGER NOT NULL);
CREATE TABLE _evidence (
  id INTEGER PRIMARY KEY, observed INTEGER NOT NULL, declared INTEGER NOT NULL, guessed INTEGER NOT NULL
);
CREATE TABLE _set_aside (id INTEGER PRIMARY KEY, heuristic TEXT NOT NULL, reason TEXT NOT NULL, count INTEGER NOT NULL);
`;

/** The global id of a row that `row` refers to. */
const referenced = (row: string, local: string) => `${row}.id - ${row}.id % ${ID_SPAN} + ${local}`;

const ACCESS_CODE = `iif(a.type = 'array', a.value ->> 0, a.value)`;
const accessExtent = (index: number) => `iif(a.type = 'array', a.value ->> ${index}, NULL)`;
const IS_COLLECTIVE = `(SELECT c.kind = 'collective' FROM _call c WHERE c.id = ${referenced('o', 'o.call')})`;

// `known` spells out `gradeOf`.
const VIEWS = `
CREATE VIEW unseen AS
SELECT u.id, u.id / ${ID_SPAN} AS process_id, u.kind, u.open, u.count, u.subject, u.message, u.remedy FROM _unseen u;

CREATE VIEW unseen_sites AS
SELECT ${referenced('u', 'u.unseen')} AS unseen_id, s.id AS stack_id, f.file, f.line, f.function
FROM _unseen_site u
CROSS JOIN _stack s ON s.id = ${referenced('u', 'u.stack')}
CROSS JOIN _frame f ON f.id = ${referenced('s', 's.site')};

DROP VIEW accesses;
CREATE VIEW accesses AS
SELECT o.id AS operation_id, ${referenced('o', `(${ACCESS_CODE} >> 4)`)} AS block_id,
  ${accessExtent(1)} AS byte_offset, ${accessExtent(2)} AS size,
  CASE ${ACCESS_CODE} >> 2 & 3
    WHEN 0 THEN 'read' WHEN 1 THEN 'write' WHEN 2 THEN 'read-write' ELSE 'unknown' END AS mode,
  CASE ${ACCESS_CODE} & 3
    WHEN 0 THEN 'exact' WHEN 1 THEN 'operator' WHEN 2 THEN 'parameter' ELSE 'struct-word' END AS evidence,
  CASE ${ACCESS_CODE} & 3
    WHEN 0 THEN iif(${IS_COLLECTIVE}, 'declared', 'observed') WHEN 1 THEN 'declared'
    WHEN 2 THEN iif(${ACCESS_CODE} >> 2 & 3 = 3, 'guessed', 'declared') ELSE 'guessed' END AS known
FROM _operation o, json_each(o.accesses) a;
`;

// Version 1 said all this in notes. Those that made its check incomplete become open entries, and the rest limits.
const ENTRIES_FROM_NOTES = `
INSERT INTO _unseen
SELECT (id + 1) * ${ID_SPAN} - 1, 'no-accesses', 1, 1, 'races, since the trace shows no accesses',
  'This ' || format_name || ' does not show which work touched each block.', 'Run the program under \`memlane record\`.'
FROM _process WHERE sees ->> 'accesses' IS NOT 1;

WITH wording (pattern, kind, subject) AS (VALUES
  ('Two streams %', 'unknown-extents', 'blocks that unordered streams share'),
  ('Reuse inside %', 'opaque-pool', 'reuse inside an opaque pool'),
  ('% paused %', 'paused', 'work queued during a pause'),
  ('% another process%', 'outside-signal', 'order that rests on outside signals'),
  ('% graph%', 'graph-contents', 'parts of some graphs'),
  ('%', 'unread-call', 'calls whose memory is unknown')
)
INSERT INTO _unseen
SELECT min(id), kind, 0, count(*), subject, group_concat(text, ' '), 'Record the program again to learn more.'
FROM (
  SELECT n.id, n.text, w.kind, w.subject FROM _note n, wording w
  WHERE n.kind = 'not-checked' AND w.pattern = (SELECT pattern FROM wording WHERE n.text LIKE pattern)
  ORDER BY n.id
) GROUP BY id / ${ID_SPAN}, kind;

INSERT INTO _unseen
SELECT id, kind, 1, 1, 'the end of the run', text, 'Record the run to its end.' FROM _note WHERE kind = 'cut-short';

INSERT INTO _unseen
SELECT id, kind, 1, 1, 'reuse inside an opaque pool', text,
  'Record again with the pool opened up: docs/frameworks.md has the setting.'
FROM _note WHERE kind = 'opaque-pool';
`;

export const V2_UNSEEN = TABLES + VIEWS + ENTRIES_FROM_NOTES;
