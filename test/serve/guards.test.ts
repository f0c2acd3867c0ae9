// What a server on a shared host refuses.
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import path from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { readSource } from '../../service/source-files.ts';
import { race, RACE_SOURCE } from '../app/race.ts';
import { ENDLESS_SQL } from '../app/workspace.ts';
import { describeNeeding } from '../support/needs.ts';
import { temporaryFolder, traceFromProcesses } from '../support/traces.ts';
import { openTab, startServer, type Server, type Tab } from './server.ts';

const [project, elsewhere] = [temporaryFolder(), temporaryFolder()];
const inProject = (name: string) => path.join(project, name);
const OUT_OF_REACH = [
  path.join(elsewhere, 'private.py'),
  path.relative(project, path.join(elsewhere, 'private.py')),
  ...['link.py', 'link-to-notes.py', 'notes.txt', 'key', '.hidden/settings.py', 'edited.py'].map(inProject),
];

let trace: string;
let server: Server;
let tab: Tab;

beforeAll(async () => {
  mkdirSync(inProject('.hidden'));
  symlinkSync(OUT_OF_REACH[0]!, inProject('link.py'));
  symlinkSync(inProject('notes.txt'), inProject('link-to-notes.py'));
  const named = [inProject('train.py'), ...OUT_OF_REACH];
  for (const file of [...named, 'unnamed.py'])
    writeFileSync(path.resolve(project, file), `${RACE_SOURCE}\n# on disk\n`);
  writeFileSync(inProject('edited.py'), '# on disk\n'.repeat(9));
  trace = (await traceFromProcesses(named.map((file) => ({ events: race(file) })))).databasePath;
  server = await startServer([trace, '--port', '0'], { cwd: project });
  tab = await openTab(server);
});

async function statusOf(target: string, headers = {}): Promise<number> {
  const [response] = await once(
    get({ host: '127.0.0.1', port: server.address.port, path: target, headers }),
    'response',
  );
  return response.resume().statusCode;
}

it('prints one address, with a token, and the tunnel to it', () => {
  const { port } = server.address;
  expect(server.printed.match(/http:\S+/g)).toEqual([
    expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/\?token=\w{48}$/),
  ]);
  expect(server.printed).toContain(`ssh -L ${port}:127.0.0.1:${port} `);
});

it('refuses a port that is taken, and bad arguments, in one line', async () => {
  const refusals: [string[], RegExp][] = [
    [[trace, '--port', server.address.port], /port \d+: it is in use/],
    [[trace, '--port', '70000'], /from 0 to 65535/],
    [[trace, '--baseline', inProject('notes.txt')], /notes.txt: not a baseline/],
    [[inProject('missing.pickle')], /missing.pickle: no such file/],
  ];
  for (const [args, cause] of refusals)
    await expect(startServer(args)).rejects.toThrow(new RegExp(`^2 memlane: .*${cause.source}.*\n$`, 'i'));
});

it('answers nothing without the token', async () => {
  for (const search of ['', '?token=', `?token=${'0'.repeat(48)}`, server.address.search.slice(0, -1)]) {
    for (const file of ['/', '/served.js', '/socket', '/other']) expect(await statusOf(file + search)).toBe(403);
    await expect(openTab(server, {}, search)).rejects.toThrow('403');
  }
});

it('answers at any port of loopback, to its own page alone', async () => {
  const page = `/${server.address.search}`;
  for (const host of ['localhost:9000', '127.0.0.1:1', '[::1]:9000'])
    expect(await statusOf(page, { host, origin: `http://${host}` })).toBe(200);
  const refused = [
    { host: 'example.com' },
    { host: 'localhost.example.com' },
    { origin: 'http://localhost:1' },
    { origin: 'null' },
  ];
  for (const headers of refused) {
    expect(await statusOf(page, headers)).toBe(403);
    await expect(openTab(server, { headers })).rejects.toThrow('403');
  }
});

it('has no file but its page', async () => {
  for (const file of ['/train.py', '/../cli.js', '/%2e%2e%2fcli.js', '/app.js', trace])
    expect(await statusOf(file + server.address.search)).toBe(404);
});

it('refuses malformed requests, and goes on', async () => {
  const query = (method: string, argument?: unknown) => ['query', 1, { target: 'source', method, argument }];
  const requests = [
    ['close'],
    ['constructor'],
    ['upload', '../outside', ''],
    ['profileOffered', trace],
    query('constructor'),
    query('block', '1 OR 1'),
    query('levels', { process: 0, device: 0, from: 0, to: 1, pixels: 1e12 }),
    query('sql', { query: 'SELECT 1' }),
  ];
  for (const [name, ...args] of requests) await expect(tab.ask(name, ...args)).rejects.toThrow('malformed');
  const { socket } = await openTab(server);
  socket.send('{');
  await once(socket, 'close');
  expect(await tab.sql('SELECT 1')).toEqual([[1]]);
});

describe('source', () => {
  it('is shown whole where the trace names it in the working folder', async () => {
    const { lines, whyNotWhole } = await tab.ask('readSource', { file: inProject('train.py'), line: 4 });
    expect([lines.length, lines.at(-1), whyNotWhole]).toEqual([7, '# on disk', null]);
  });

  it('is refused where the trace does not name it', () =>
    expect(tab.ask('readSource', { file: inProject('unnamed.py'), line: 1 })).rejects.toThrow('does not name'));

  it('comes only from the trace for any other file that it names', async () => {
    for (const file of OUT_OF_REACH) {
      const { lines, whyNotWhole } = await tab.ask('readSource', { file, line: 4 });
      expect(lines).toEqual(RACE_SOURCE.split('\n'));
      expect(whyNotWhole).toMatch(file.endsWith('edited.py') ? /has changed/ : /--source/);
    }
  });

  it('is found by the end of its path in a folder that the user gives', async () => {
    expect((await readSource('/cluster/job/train.py', [project])).path).toBe(inProject('train.py'));
    await expect(readSource(OUT_OF_REACH[1]!, [project])).rejects.toThrow('not among');
  });
});

describe('SQL', () => {
  it('cannot write', async () => {
    const copy = inProject('copy');
    for (const query of [
      'DELETE FROM _frame',
      'WITH x AS (SELECT 1) DELETE FROM _frame',
      `VACUUM INTO '${copy}'`,
      `ATTACH '${copy}' AS copy`,
    ])
      await expect(tab.sql(query)).rejects.toThrow('read-only');
  });

  it('is bounded in memory and in its answer', async () => {
    const rows = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)';
    await expect(tab.sql(`${rows} SELECT count(DISTINCT i || zeroblob(1e7)) FROM n`)).rejects.toThrow(
      /stopped at 1.* GiB of memory/,
    );
    await expect(tab.sql(`${rows} SELECT printf('%.*c', 40000, 'x') FROM n`)).rejects.toThrow('larger than 32');
    expect(await tab.sql('SELECT 1')).toEqual([[1]]);
  });

  it('of one tab neither holds nor cancels that of another', async () => {
    const other = await openTab(server);
    let outcome = 'running';
    const endless = other.sql(ENDLESS_SQL).catch(({ message }) => (outcome = message));
    const replaced = expect(tab.sql(ENDLESS_SQL)).rejects.toThrow('replaced');
    expect(await tab.sql('SELECT 2')).toEqual([[2]]);
    await replaced;
    expect(outcome).toBe('running');
    expect(await other.sql('SELECT 3')).toEqual([[3]]);
    expect(await endless).toMatch('replaced');
  });
});

describeNeeding({ what: 'Linux', met: () => process.platform === 'linux' }, 'a query that runs away', () => {
  function stateOf(pid: string): string {
    try {
      return /\) (\w)/.exec(readFileSync(`/proc/${pid}/stat`, 'utf8'))![1]!;
    } catch {
      return 'gone';
    }
  }

  it.each(['its tab', 'SIGINT', 'SIGKILL'])('ends with %s', async (ending) => {
    const own = await startServer([trace]);
    const { pid } = own.child;
    const { sql, socket } = await openTab(own);
    await sql('SELECT 1');
    const worker = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim().split(' ').at(-1)!;
    void sql(ENDLESS_SQL);
    await expect.poll(() => stateOf(worker), { timeout: 20_000 }).toBe('R');
    if (ending === 'its tab') socket.terminate();
    else own.child.kill(ending);
    await expect.poll(() => stateOf(worker), { timeout: 20_000 }).toMatch(/gone|Z/);
    if (ending === 'SIGINT') await expect.poll(() => readdirSync(own.temporary), { timeout: 20_000 }).toEqual([]);
  });
});
