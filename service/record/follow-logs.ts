// Keeps a database in step with a folder of agent logs that are still being written.
import { writeFileSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { followLog } from '../../collector/agent-log/follow-log.ts';
import { agentLogFormat } from '../../collector/agent-log/format.ts';
import { LOG_SUFFIX, SAVED_SUFFIX } from '../../collector/agent-log/sidecar.ts';
import { asInputError } from '../../collector/input-file.ts';
import { naturalOrder } from '../../collector/list-traces.ts';
import { sealDatabase } from '../../db/checksum.ts';
import { compareProcesses } from '../../db/compare-processes.ts';
import { createDatabase, openDatabase, shareWithReaders, stopSharing } from '../../db/database.ts';
import { ingest, setTitle } from '../../db/ingest.ts';
import { createNodeDriver } from '../../db/node-driver.ts';
import { createTraceSource } from '../../db/queries/create-trace-source.ts';
import type { Driver } from '../../db/queries/driver.ts';
import type { TraceSource } from '../../db/queries/trace-source.ts';
import { titleOf } from '../import/import-traces.ts';
import { groupByCause } from '../analyse/group-by-cause.ts';
import { keepLog, type ReadLog } from '../import/keep-log.ts';

export interface FollowedLogs {
  /** Shows the logs as of the last poll. Its overview says `growing` until `finish`. */
  source: TraceSource;
  driver: Driver;
  /** Whether there is a log, and each has reached its proper end. */
  readonly ended: boolean;
  /** Reads what the logs have gained, and any new ones. Resolves to whether the trace changed. */
  poll(): Promise<boolean>;
  /** Reads the rest and completes the database, which then keeps the logs. A log without its end is noted as cut short. */
  finish(): Promise<void>;
  /** Leaves the file in place. Without `finish` it holds the last poll. */
  close(): void;
}

/** The logs beneath a folder, or the one log that `given` is. */
export async function logsIn(given: string): Promise<string[]> {
  try {
    const names = await readdir(given, { recursive: true });
    const logs = names.filter((name) => name.endsWith(LOG_SUFFIX) && !path.dirname(name).endsWith(SAVED_SUFFIX));
    return logs.sort(naturalOrder).map((name) => path.join(given, name));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOTDIR') return given.endsWith(LOG_SUFFIX) ? [given] : [];
    // The recorder makes the folder when it starts.
    if (code === 'ENOENT') return [];
    throw asInputError(given, error);
  }
}

/** `databasePath` must not exist yet. Other processes may open it meanwhile, and see each poll whole. */
export function followLogs(
  paths: string | string[],
  databasePath: string,
  { title = titleOf([paths].flat()) } = {},
): FollowedLogs {
  try {
    writeFileSync(databasePath, '', { flag: 'wx' });
  } catch (error) {
    throw asInputError(databasePath, error);
  }
  const db = createDatabase(databasePath);
  setTitle(db, title);
  shareWithReaders(db);
  const writer = ingest(db, [agentLogFormat]);
  writer.preview();

  let reader = openDatabase(databasePath);
  let current = createNodeDriver(reader);
  const driver: Driver = {
    all: (sql, ...parameters) => current.all(sql, ...parameters),
    table: (sql) => current.table(sql),
  };

  const logs = new Map<string, ReturnType<typeof followLog>>();
  let changed = false;
  const opened: ReadLog[] = [];
  const follow = (file: string) =>
    followLog(file, (info) => {
      opened.push({ path: file, firstName: info.firstName, process: opened.length });
      const emit = writer.open(info);
      changed = true;
      return (event) => {
        changed = true;
        emit(event);
      };
    });

  async function read(): Promise<void> {
    const files = (await Promise.all([paths].flat().map(logsIn))).flat();
    for (const file of files) if (!logs.has(file)) logs.set(file, follow(file));
    for (const log of logs.values()) if (!log.ended) await log.poll();
  }

  // Calls take turns, since a poll may still be reading when the program ends.
  let turn: Promise<unknown> = Promise.resolve();
  function inTurn(step: () => boolean | Promise<boolean>): Promise<boolean> {
    const result = turn.then(async () => {
      if (db.open) await read();
      return db.open && step();
    });
    turn = result.catch(() => {});
    return result;
  }

  function publish(): boolean {
    if (!changed) return false;
    changed = false;
    writer.preview();
    return true;
  }

  async function complete(): Promise<boolean> {
    for (const log of logs.values()) log.finish();
    for (const log of opened) await keepLog(db, log);
    await groupByCause(writer, (process) => ({ db, process }));
    writer.finish();
    compareProcesses(db);
    sealDatabase(db);
    reader.close();
    stopSharing(db);
    db.close();
    current = createNodeDriver((reader = openDatabase(databasePath)));
    return true;
  }

  return {
    source: createTraceSource(driver),
    driver,
    get ended() {
      return logs.size > 0 && [...logs.values()].every((log) => log.ended);
    },
    poll: () => inTurn(publish),
    finish: async () => void (await inTurn(complete)),
    close() {
      reader.close();
      db.close();
    },
  };
}
