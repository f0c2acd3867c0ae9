import { RULES_VERSION } from '../../analysis/rules-version.ts';
import { sumOf } from '../../analysis/sum.ts';
import { FORMATS } from '../../collector/formats/index.ts';
import { sealDatabase } from '../../db/checksum.ts';
import { compareProcesses } from '../../db/compare-processes.ts';
import { blameFile, createDatabase, openDatabase } from '../../db/database.ts';
import { addNotice, ingest, noticesOf, processCount, setTitle, storedTitle } from '../../db/ingest.ts';
import { carryOverJob } from '../../db/job.ts';
import { copyKeptLog, processOrigins, type ProcessOrigin } from '../../db/kept-logs.ts';
import { appendDatabase } from '../../db/merge.ts';
import { arrangeProcesses } from '../../db/write/arrange.ts';
import type { WorkOptions } from '../progress.ts';
import { groupByCause } from './group-by-cause.ts';
import { readKeptLog } from './read-kept-log.ts';

export interface AnalyseAgainOptions extends WorkOptions {
  /** What errors call the database. */
  name: string;
  /** Picks among the processes whose logs are kept. */
  only?(process: ProcessOrigin): boolean;
}

export const isOutdated = ({ rules, logBytes }: ProcessOrigin): boolean => logBytes > 0 && rules < RULES_VERSION;

/**
 * Writes a new database from one of the current version, analysing its kept logs by today's rules. All else in it,
 * such as a snapshot that was imported with them, is copied as it is.
 */
export async function analyseAgain(source: string, output: string, options: AnalyseAgainOptions): Promise<void> {
  const { name, signal, onProgress, only = () => true } = options;
  const old = openDatabase(source, name);
  const db = createDatabase(output);
  try {
    const processes = processOrigins(old);
    const chosen = new Set(processes.filter((process) => process.logBytes > 0 && only(process)));
    const total = sumOf(chosen, ({ logBytes }) => logBytes);
    let done = 0;
    const onRead = (bytes: number) => onProgress?.({ done: (done += bytes), total });

    setTitle(db, storedTitle(old));
    for (const process of processes) {
      if (!chosen.has(process)) {
        appendDatabase(db, source, name, [process.id]);
        continue;
      }
      const id = processCount(db);
      const writer = ingest(db, FORMATS);
      await readKeptLog(old, process, (info) => writer.open(info), { name, signal, onRead });
      copyKeptLog(old, process.id, db, id);
      await groupByCause(writer, () => ({ db: old, process: process.id }), signal);
      writer.finish();
      for (const notice of noticesOf(old, process.id)) addNotice(db, notice, id);
    }
    arrangeProcesses(db);
    carryOverJob(old, db);
    compareProcesses(db);
    sealDatabase(db);
  } catch (error) {
    throw blameFile(name, error);
  } finally {
    db.close();
    old.close();
  }
}
