import { cpSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import Database from 'better-sqlite3';
import { describe, expect, it, onTestFinished } from 'vitest';
import { withEdits } from '../../analysis/edits/apply.ts';
import type { Edit } from '../../analysis/edits/edit.ts';
import type { TraceEvent } from '../../analysis/events.ts';
import { RULES_VERSION } from '../../analysis/rules-version.ts';
import { copyToShare } from '../../db/copy/copy.ts';
import { Stripper } from '../../db/copy/stripper.ts';
import { openDatabase } from '../../db/database.ts';
import { PIECE_BYTES } from '../../db/kept-logs.ts';
import type { FindingView, StackFrame } from '../../db/queries/trace-source.ts';
import { readKeptLog } from '../../service/analyse/read-kept-log.ts';
import { followLogs } from '../../service/record/follow-logs.ts';
import { importTraces } from '../../service/import/import-traces.ts';
import { openTrace, type OpenTrace } from '../../service/open-trace.ts';
import { readLog } from '../bench/long-log.ts';
import { fileOf } from '../formats/support.ts';
import { analysedAgain } from '../support/analysed-again.ts';
import { viewContents } from '../support/contents.ts';
import { sealDatabase } from '../../db/checksum.ts';
import { FIXTURES, temporaryFolder, traceFromEvents, traceFromFiles } from '../support/traces.ts';

const recording = (name: string) => path.join(FIXTURES, 'recordings', name);
const SIDE_READER = recording('torch_side_reader.bad');
const SNAPSHOT = path.join(FIXTURES, 'traces/pytorch/side_reader_bad.pickle');
const RACECHECK = path.join(FIXTURES, 'traces/sanitizer/racecheck-analysis.xml');

/** The recording's one process, had the program been edited. */
async function edited({ databasePath }: OpenTrace, edit: Edit): Promise<OpenTrace> {
  const db = openDatabase(databasePath, 'the recording');
  onTestFinished(() => void db.close());
  const events: TraceEvent[] = [];
  const open = () => withEdits([edit], (event) => void events.push(event));
  await readKeptLog(db, { id: 0, file: 'the log' }, open, { name: db.name });
  return traceFromEvents(events);
}

async function saved(inputs: string[], change = '', threads = 1): Promise<string> {
  const file = path.join(temporaryFolder(), 'run.memlane');
  await importTraces(inputs, file, { threads, title: 'run' });
  const db = new Database(file).exec(change);
  sealDatabase(db);
  db.close();
  return file;
}

async function everything(trace: OpenTrace) {
  return [await trace.source.overview(), await trace.source.findings(), viewContents(trace)];
}

const pieces = ({ driver }: Pick<OpenTrace, 'driver'>, part: string) =>
  driver
    .all<{ gzipped: Buffer }>('SELECT gzipped FROM _log WHERE part = ? ORDER BY id', part)
    .map((row) => row.gzipped);

const lineOf = (frame: StackFrame | null | undefined) => ({ file: frame!.file, line: frame!.line! });
const errors = async ({ source }: OpenTrace) => (await source.findings()).filter((each) => each.severity === 'error');

describe('analysed again', () => {
  it.each([1, 2])('gives the same trace, and loses no other input, after an import on %i threads', async (threads) => {
    const event = { ph: 'X', cat: 'cpu_op', name: 'aten::mul', pid: 1, tid: 1, ts: 1, dur: 1 };
    const skipped = fileOf(JSON.stringify({ schemaVersion: 1, traceEvents: [event] }), 'bare.json');
    const inputs = [SIDE_READER, SNAPSHOT, skipped, recording('two_ranks'), RACECHECK];
    const trace = await traceFromFiles(await saved(inputs, '', threads));
    expect((await trace.source.overview()).processes).toHaveLength(5);
    expect(viewContents(trace)).toMatch(/Skipped.*bare\.json/);
    expect((await errors(trace)).map(({ kind }) => kind).sort()).toEqual(['shared-memory-race', 'unsafe-reuse']);
    expect(await everything(await analysedAgain(await analysedAgain(trace)))).toEqual(await everything(trace));
  });

  it('needs none of the files, even after a log was renamed and its database imported again', async () => {
    const logs = temporaryFolder();
    cpSync(SIDE_READER, logs, { recursive: true });
    renameSync(readLog(logs).file, path.join(logs, 'renamed.mlog.gz'));
    const trace = await traceFromFiles(await saved([SNAPSHOT, await saved([logs])]));
    rmSync(logs, { recursive: true });
    const again = await analysedAgain(trace);
    expect((await errors(again))[0]!.earlier.site!.source).toContain('EARLIER');
    expect(await everything(again)).toEqual(await everything(trace));
  });

  it('keeps a long log whole, in pieces', async () => {
    const logs = recording('cupy_borrows_torch_late.bad');
    const trace = await traceFromFiles(logs);
    const unpacked = pieces(trace, 'log').map((piece) => gunzipSync(piece));
    expect(unpacked.length).toBeGreaterThan(1);
    expect(Math.max(...unpacked.map(({ length }) => length))).toBe(PIECE_BYTES);
    expect(Buffer.concat(unpacked).equals(readLog(logs).bytes)).toBe(true);
    expect(await (await analysedAgain(trace)).source.overview()).toEqual(await trace.source.overview());
  });

  it('works on a run that was followed', async () => {
    const [logs, file] = [temporaryFolder(), path.join(temporaryFolder(), 'run.memlane')];
    for (const name of readdirSync(recording('two_ranks')).filter((each) => each.endsWith('.gz'))) {
      const content = gunzipSync(readFileSync(path.join(recording('two_ranks'), name)));
      writeFileSync(path.join(logs, path.basename(name, '.gz')), content);
    }
    const followed = followLogs(logs, file);
    await followed.finish();
    followed.close();
    const trace = await traceFromFiles(file);
    expect(trace.driver.all('SELECT DISTINCT id / 10000000000, part FROM _log')).toHaveLength(4);
    expect(await everything(await analysedAgain(trace))).toEqual(await everything(trace));
  });
});

describe('with an edit', () => {
  const waitFor = ({ earlier, later }: FindingView): Edit => {
    return { type: 'wait', before: lineOf(later.site), stream: later.streamId, waitsFor: earlier.streamId! };
  };

  it.each(['torch_missing_wait', 'torch_side_reader', 'torch_pinned_alias', 'legacy_skips_non_blocking', 'cupy_pool'])(
    'the missing wait clears %s, and one before the earlier line does not',
    async (twin) => {
      const trace = await traceFromFiles(recording(`${twin}.bad`));
      const [finding] = await errors(trace);
      expect(await errors(await edited(trace, waitFor(finding!)))).toEqual([]);
      const misplaced = { ...waitFor(finding!), before: lineOf(finding!.earlier.site) };
      expect(await errors(await edited(trace, misplaced))).toMatchObject([{ kind: finding!.kind }]);
    },
  );

  it.each(['torch_side_reader', 'torch_async_backend'])(
    'a hold clears %s, if it is for the right stream',
    async (twin) => {
      const trace = await traceFromFiles(recording(`${twin}.bad`));
      const [{ earlier, later }] = await errors(trace);
      const allocation = (await trace.source.stack(earlier.block!.stack)).find(({ library }) => !library);
      const hold = (stream: number): Edit => ({ type: 'hold', allocatedAt: lineOf(allocation), stream });
      expect(await errors(await edited(trace, hold(earlier.streamId!)))).toEqual([]);
      expect(await errors(await edited(trace, hold(later.streamId!)))).toHaveLength(1);
    },
  );
});

describe('a database made by older rules', () => {
  const OLDER = `UPDATE _rules SET version = ${RULES_VERSION - 1};`;
  const MISSED_THE_RACE = `${OLDER} DELETE FROM _finding WHERE kind = 'unsafe-reuse';`;
  const inputs = [RACECHECK, SIDE_READER, SNAPSHOT];

  it('is analysed again when opened or imported, and is itself unchanged', async () => {
    const expected = await everything(await traceFromFiles(await saved(inputs)));
    const file = await saved(inputs, MISSED_THE_RACE);
    const bytes = readFileSync(file);
    expect(await everything(await traceFromFiles(file))).toEqual(expected);
    expect(readFileSync(file).equals(bytes)).toBe(true);

    const kept = await saved([file]);
    const trace = await traceFromFiles(kept);
    expect([trace.databasePath, await everything(trace)]).toEqual([kept, expected]);
  });

  it('names those rules if it holds no log, unless it has no accesses to judge', async () => {
    const olderRules = async (file: string) => (await (await traceFromFiles(file)).source.overview()).olderRules;
    const withoutLogs = await saved(inputs, `${OLDER} DELETE FROM _log`);
    expect(await olderRules(withoutLogs)).toBe(RULES_VERSION - 1);
    expect(await olderRules(await saved([recording('cupy_pool.bad'), withoutLogs]))).toBe(RULES_VERSION - 1);
    expect(await olderRules(await saved([SNAPSHOT, RACECHECK], OLDER))).toBeNull();
  });

  it.each([
    ['a piece of its log is cut', `UPDATE _log SET gzipped = substr(gzipped, 1, 99) WHERE part = 'log'`],
    ['its symbols are cut', `UPDATE _log SET gzipped = substr(gzipped, 1, 99) WHERE part = 'symbols'`],
    ['its log is something else', `UPDATE _log SET gzipped = (SELECT gzipped FROM _log WHERE part = 'symbols')`],
  ])('is named as damaged if %s', async (_, damage) => {
    const file = await saved([SIDE_READER], OLDER + damage);
    await expect(openTrace([file])).rejects.toThrow(new RegExp(`^${file}: .* damaged .*its copy of [^/]*$`));
  });
});

it.each([
  ['whole', 10_000_000, {}],
  ['stripped', 10_000_000, { stripPaths: true, stripSource: true }],
  ['reduced', 1000, {}],
])('a %s copy holds no log and no symbols', async (_, maxBytes, strip) => {
  const trace = await traceFromFiles(SIDE_READER);
  const [log, symbols] = [pieces(trace, 'log')[0]!, pieces(trace, 'symbols')[0]!];
  const samples = [log, symbols].map((piece) => piece.subarray(20, 52));
  const found = (bytes: Buffer) => [...samples, 'MEMLANE\0LOG', 'memlaneSymbols'].map((each) => bytes.includes(each));
  expect(found(readFileSync(trace.databasePath))).toEqual([true, true, false, false]);
  const copy = await copyToShare(trace.driver, { maxBytes, stripper: new Stripper(trace.driver, strip) });
  expect(copy.omitted.length > 0).toBe(maxBytes === 1000);
  expect(found(gunzipSync(copy.gzipped))).toEqual([false, false, false, false]);
});
