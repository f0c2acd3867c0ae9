// Tells from the files alone whether a run is still being recorded, since it may run on another machine.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { open, readdir, stat } from 'node:fs/promises';
import path from 'node:path';
import { HEADER_BYTES, parseHeader } from '../../collector/agent-log/header.ts';
import { findSymbols, LOG_SUFFIX } from '../../collector/agent-log/sidecar.ts';
import { InputFile } from '../../collector/input-file.ts';
import { listTraceFiles } from '../../collector/read-trace.ts';
import { recordedLogs } from '../import/check-output.ts';
import { isDatabase } from '../import/database-input.ts';
import { logsIn } from '../record/follow-logs.ts';

/** How long to wait for more of a log that has no end. Its program may be idle, or dead. */
const WAIT_FOR_END_MS = 10 * 60_000;
/** The runner writes the symbols when the program has ended or was killed. */
const WAIT_FOR_SYMBOLS_MS = 15_000;
const WAIT_AFTER_SYMBOLS_MS = 2_000;

export interface LogSurvey {
  logs: string[];
  /** How many bytes of each can be read. */
  lengths: Map<string, number>;
  /** Changes when there is more to read. */
  version: string;
  modifiedMs: number;
  /** How long after their last change more may be expected of them. 0 if they are complete. */
  waitMs: number;
}

async function surveyLog(log: string): Promise<Omit<LogSurvey, 'logs' | 'lengths'> & { length: number }> {
  const file = await open(log);
  try {
    const { size, mtimeMs: modifiedMs } = await file.stat();
    if (size < HEADER_BYTES) return { length: 0, version: '', modifiedMs, waitMs: WAIT_FOR_END_MS };
    const { buffer } = await file.read(Buffer.alloc(HEADER_BYTES), 0, HEADER_BYTES, 0);
    const { committed, ending } = parseHeader(log, buffer);
    // Symbols are also written for a log that is saved while it runs, but then its lookups stay.
    const awaitsSymbols = existsSync(`${log}.lookups`);
    const hasSymbols = !awaitsSymbols && findSymbols(log, log) !== undefined;
    let waitMs = 0;
    if (size < committed) waitMs = WAIT_FOR_END_MS;
    else if (ending === 'open') waitMs = hasSymbols ? WAIT_AFTER_SYMBOLS_MS : WAIT_FOR_END_MS;
    else if (awaitsSymbols) waitMs = WAIT_FOR_SYMBOLS_MS;
    return { length: Math.min(size, committed), version: `${ending} ${hasSymbols}`, modifiedMs, waitMs };
  } finally {
    await file.close();
  }
}

/** A log that cannot be read counts as complete, so that the import says what is wrong with it. */
export async function surveyLogs(paths: string[]): Promise<LogSurvey> {
  const logs = (await Promise.all(paths.map(logsIn))).flat();
  const survey = { logs, lengths: new Map<string, number>(), modifiedMs: 0, waitMs: 0 };
  const version = createHash('sha256');
  for (const log of logs) {
    const one = await surveyLog(log).catch(() => ({ length: 0, version: 'unreadable', modifiedMs: 0, waitMs: 0 }));
    version.update(`${log}\0${one.length} ${one.version}\0`);
    survey.lengths.set(log, one.length);
    survey.modifiedMs = Math.max(survey.modifiedMs, one.modifiedMs);
    survey.waitMs = Math.max(survey.waitMs, one.waitMs);
  }
  return { ...survey, version: version.digest('hex') };
}

/** Whether a log has shrunk or gone, so that what was read of it no longer holds. */
export const wasRewritten = (before: LogSurvey, now: LogSurvey): boolean =>
  [...before.lengths].some(([log, length]) => (now.lengths.get(log) ?? 0) < length);

/** Whether the paths hold logs as the agent writes them and no other trace, or are folders that await their logs. */
export async function canFollow(paths: string[]): Promise<boolean> {
  const isEmpty = (folder: string) =>
    readdir(folder).then(
      (names) => names.every((name) => name.startsWith('.')),
      () => false,
    );
  const holdsOnlyLogs = async (given: string) => {
    const files = await listTraceFiles([given]).catch(() => []);
    return files.length > 0 && files.every((file) => file.endsWith(LOG_SUFFIX));
  };
  const answers = await Promise.all(paths.map(async (each) => (await isEmpty(each)) || holdsOnlyLogs(each)));
  return answers.every(Boolean);
}

const isDatabaseFile = async (file: string): Promise<boolean> =>
  (await stat(file)).isFile() && isDatabase(await InputFile.open(file));

/** `memlane record` ends by turning its log folder into a database beside it, which may hold only some ranks. */
export async function databaseMadeOf(logs: string[]): Promise<string | undefined> {
  const beside = path.dirname(path.dirname(path.resolve(logs[0]!)));
  const logNames = new Set(logs.map((log) => path.basename(log)));
  const names = await readdir(beside).catch(() => []);
  // A flight recorder's earlier stretches hold the same logs, under longer names.
  for (const name of names.sort((a, b) => a.length - b.length)) {
    const file = path.join(beside, name);
    if (!(await isDatabaseFile(file).catch(() => false))) continue;
    if (recordedLogs(file).some((log) => logNames.has(path.basename(log)))) return file;
  }
  return undefined;
}
