import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { parse } from 'csv-parse/sync';
import { beforeAll, describe, expect, it } from 'vitest';
import type { OpenTrace } from '../../service/open-trace.ts';
import { describeViews } from '../../db/queries/user-sql.ts';
import { memlane } from '../support/cli.ts';
import { ROOT } from '../support/needs.ts';
import { temporaryFolder, traceFromEvents, traceFromFiles } from '../support/traces.ts';

const LABEL = '=1+1\u001b[2J\u009b"a;b"';
let trace: OpenTrace;
const rowsOf = async (query: string) => (await trace.source.sql({ query, maxRows: 100 })).rows;

beforeAll(async () => {
  const block = { address: 2n ** 64n - 512n, requestedSize: 500, size: 512, device: 0, pool: 1, stream: null };
  trace = await traceFromEvents([
    { type: 'pool', id: 1, allocator: 'other', name: 'pool', graphPrivate: false },
    { type: 'frame', id: 1, file: 'train.py', line: 3, function: 'main', language: 'python' },
    { type: 'frame', id: 2, file: '/env/site-packages/torch/a.py', line: 9, function: 'empty', language: 'python' },
    { type: 'stack', id: 1, frame: 1, parent: 0 },
    { type: 'stack', id: 2, frame: 2, parent: 1 },
    { type: 'alloc', time: 5, ...block, stack: 2, label: LABEL },
  ]);
});

describe('a query', () => {
  it('reads a block’s stack innermost first, and blames the user’s frame', async () => {
    const query = `/* frames */ SELECT depth, f.function, library, blamed, b.file FROM blocks b
      JOIN stack_frames f ON f.stack_id = b.alloc_stack_id ORDER BY depth; -- done`;
    expect(await rowsOf(query)).toEqual([
      [0, 'empty', 1, 0, 'train.py'],
      [1, 'main', 0, 1, 'train.py'],
    ]);
  });

  it('keeps large integers and addresses exact', async () => {
    const query = `SELECT address, 9223372036854775807, 2, 0.5, x'00ff' FROM blocks`;
    expect(await rowsOf(query)).toEqual([['0xfffffffffffffe00', '9223372036854775807', 2, 0.5, '00ff']]);
  });

  it.each([
    [`SELECT ';' AS "a;", 1 AS [b;] /* ; c */; -- d; e`, true],
    ['SELECT 1;;\n', true],
    ['SELECT 1; SELECT 2', false],
    [`SELECT 'it''s'; /* */ nonsense`, false],
  ])('is one statement: %s', async (query, accepted) => {
    const answer = trace.source.sql({ query, maxRows: 1 });
    if (accepted) expect((await answer).rows).toHaveLength(1);
    else await expect(answer).rejects.toThrow('one query at a time');
  });

  it.each([
    ['SELECT id, id AS other, size, stream_id FROM blocks', ['block', 'block', null, null]],
    ['SELECT x FROM (SELECT id AS x FROM peak_blocks ORDER BY size LIMIT 3)', ['block']],
    ['SELECT a.block_id AS "the victim", operation_id o, size AS s FROM accesses a', ['block', 'operation', null]],
    ['SELECT id, later_block_id AS b FROM findings', [null, 'block']],
    ['SELECT id, count(*) n FROM operations GROUP BY name ORDER BY n', ['operation', null]],
  ])('knows its ids under any name: %s', async (query, links) => {
    expect((await trace.source.sql({ query, maxRows: 1 })).links).toEqual(links);
  });

  it('stops an endless result at the limit', async () => {
    const query = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n';
    expect(await trace.source.sql({ query, maxRows: 2 })).toEqual({
      columns: ['i'],
      links: [null],
      rows: [[1], [2]],
      truncated: true,
    });
  });

  it('cannot write, to the trace or anywhere else', async () => {
    const folder = temporaryFolder();
    const before = readFileSync(trace.databasePath);
    for (const query of [
      'DELETE FROM _block',
      'WITH x AS (SELECT 1) DELETE FROM _block RETURNING id',
      'CREATE TEMP TABLE t (a)',
      `ATTACH '${folder}/a.db' AS a`,
      `-- select\nVACUUM INTO '${folder}/b.db'`,
      'PRAGMA query_only = OFF',
      'EXPLAIN PRAGMA query_only = OFF',
      'SELECT 1; PRAGMA query_only = OFF',
      'BEGIN',
    ]) {
      await expect(rowsOf(query), query).rejects.toThrow(/one query/);
    }
    expect(await rowsOf('SELECT * FROM pragma_query_only')).toEqual([[1]]);
    expect(readdirSync(folder)).toEqual([]);
    expect(readFileSync(trace.databasePath).equals(before)).toBe(true);
  });

  it('is told the views, or their columns, when it names a wrong one', async () => {
    await expect(rowsOf('SELECT * FROM block')).rejects.toThrow(
      /no such table: block \(the views are accesses, blocks,/,
    );
    await expect(rowsOf('SELECT bytes FROM blocks')).rejects.toThrow(/no such column: bytes \(blocks has id, /);
  });
});

describe('memlane sql', () => {
  const print = (...flags: string[]) =>
    memlane(
      'sql',
      trace.databasePath,
      'SELECT label, -9223372036854775807 AS n, free_ns, size AS n FROM blocks',
      ...flags,
    );
  const ESCAPED = String.raw`=1+1\u001b[2J\u009b"a;b"`;

  it('prints a table that cannot drive the terminal', () => {
    expect(print().stdout.split('\n')[1]).toBe(`${ESCAPED}  -9223372036854775807     NULL  512`);
  });

  it('prints CSV that a spreadsheet will not run', () => {
    expect(parse(print('--csv').stdout)[1]).toEqual([`'${ESCAPED}`, '-9223372036854775807', '', '512']);
  });

  it('prints exact JSON', () => {
    const { stdout } = print('--json');
    expect(stdout).toContain(String.raw`\u009b\"a;b\"","n":-9223372036854775807,`);
    expect(JSON.parse(stdout)).toMatchObject([{ label: LABEL, free_ns: null, 'n:2': 512 }]);
  });
});

describe('docs/database.md', () => {
  const page = readFileSync(path.join(ROOT, 'docs/database.md'), 'utf8');

  it('lists exactly the views and their columns', () => {
    const documented = [...page.matchAll(/^### `(\w+)`\n([^#]*)/gm)].map(([, name, section]) => ({
      name,
      columns: [...section!.matchAll(/^\| (`[^|]*)\|/gm)].flatMap(([, cell]) => cell!.match(/\w+/g)!).sort(),
    }));
    const actual = describeViews(trace.driver).map(({ name, columns }) => ({ name, columns: columns.sort() }));
    expect(documented.sort((a, b) => a.name!.localeCompare(b.name!))).toEqual(actual);
  });

  it('has examples that find rows', async () => {
    const { source } = await traceFromFiles('databases/v1.memlane.gz');
    const examples = [...page.matchAll(/```sql\n([^`]*)```/g)];
    expect(examples.length).toBeGreaterThan(2);
    for (const [, query] of examples)
      expect((await source.sql({ query: query!, maxRows: 1 })).rows, query).toHaveLength(1);
  });
});
