// What a release stored opens in every later one, and gives what that release gave.
import { createHash } from 'node:crypto';
import { globSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import Database from 'better-sqlite3';
import { describe, expect, it } from 'vitest';
import { verdictJson } from '../../cli/check/json.ts';
import { SCHEMA_VERSION } from '../../db/schema.ts';
import { check, type CheckOptions } from '../../service/check/check.ts';
import { importTraces } from '../../service/import/import-traces.ts';
import { summarise } from '../../service/summary.ts';
import { fileOf } from '../formats/support.ts';
import { FIXTURES, temporaryFolder, traceFromFiles } from '../support/traces.ts';

const released = (name: string) => path.join(FIXTURES, 'released/0.1.0', name);
const frozen = (name: string) => JSON.parse(readFileSync(released(name), 'utf8'));
const sha256 = (content: string | Buffer) => createHash('sha256').update(content).digest('hex');
const asJson = (value: unknown) => JSON.parse(JSON.stringify(value));
const checked = async (trace: string, options?: CheckOptions) => asJson(verdictJson(await check([trace], options)));

const [DATABASE, LOGS] = [released('run.memlane.gz'), released('logs')];

it('the frozen files are as the release left them', () => {
  const files = globSync(['*.*', 'logs/*'], { cwd: released('') }).sort();
  expect(sha256(Buffer.concat(files.map((file) => readFileSync(released(file)))))).toBe(
    'fa74a4fd82086c9eb547dbd8b9169a178b89d9af401d547c320b616f67ce9d56',
  );
});

describe('database 1', () => {
  const upgraded = async () => {
    const file = path.join(temporaryFolder(), 'upgraded.memlane');
    await importTraces([DATABASE], file, { title: frozen('database.summary.json').title });
    return file;
  };

  it('is of that format, and an import keeps its upgrade', async () => {
    const files = [fileOf(gunzipSync(readFileSync(DATABASE)), 'run.memlane'), await upgraded()];
    const versions = files.map((file) => {
      const db = new Database(file, { readonly: true });
      const version = db.pragma('user_version', { simple: true });
      db.close();
      return version;
    });
    expect(versions).toEqual([1, SCHEMA_VERSION]);
  });

  describe.each([
    ['opened', async () => DATABASE],
    ['imported', upgraded],
  ])('%s', (_, file) => {
    it('gives the same summary and findings, and names its rules', async () => {
      const trace = await file();
      expect(asJson(await summarise([trace]))).toMatchObject(frozen('database.summary.json'));
      expect(await checked(trace)).toMatchObject({ ...frozen('database.check.json'), olderRules: 1 });
    });

    it('has the same rows in every documented column', async () => {
      const { driver } = await traceFromFiles(await file());
      for (const [view, expected] of Object.entries<{ columns: string }>(frozen('views.json'))) {
        const { columns } = expected;
        const rows = driver
          .all<object>(`SELECT ${columns} FROM ${view}`)
          .map((row) => JSON.stringify(Object.values(row)));
        expect({ columns, rows: rows.length, sha256: sha256(rows.sort().join('\n')) }, view).toEqual(expected);
      }
    });
  });
});

describe('log 1', () => {
  it('gives the same summary and findings', async () => {
    expect(asJson(await summarise([LOGS]))).toMatchObject(frozen('logs.summary.json'));
    // Analysed by today's rules, a fix may be worded anew and a fingerprint follows the cause. Baselines still match.
    const { findings, ...verdict } = frozen('logs.check.json');
    const facts = findings.map((finding) => ({ ...finding, fix: expect.any(String), fingerprint: expect.any(String) }));
    expect(await checked(LOGS)).toMatchObject({ ...verdict, findings: facts, olderRules: null });
  });
});

describe.each([
  ['log 1', LOGS, 'logs.check.json'],
  ['database 1', DATABASE, 'database.check.json'],
])('for %s', (_, trace, baseline) => {
  it('a baseline accepts what it accepted', async () => {
    // One of its programs ends at an OOM, which only a suppression accepts.
    const suppressions = path.join(temporaryFolder(), 'oom.txt');
    writeFileSync(suppressions, 'out-of-memory train.py');
    const { findings, exitCode } = await check([trace], {
      baseline: released(baseline),
      suppressions,
      allowPartial: true,
    });
    expect(findings.map(({ inBaseline }) => inBaseline)).toEqual(frozen(baseline).findings.map(() => true));
    expect(exitCode).toBe(0);
  });

  it('a suppression file accepts what it accepted', async () => {
    const accepted = ({ suppressed }) =>
      suppressed.map(({ kind, earlier, later, suppressedBy: { origin, reason } }) => [
        kind,
        earlier.site,
        later.site,
        path.basename(origin),
        reason,
      ]);
    const verdict = await checked(trace, { suppressions: released('suppressions.txt') });
    expect(accepted(verdict)).toEqual(accepted(frozen('suppressed.check.json')));
  });
});
