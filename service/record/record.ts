import { readdirSync, rmSync } from 'node:fs';
import type { Ranks } from '../../analysis/job/ranks.ts';
import { maskSecrets } from '../../analysis/secrets.ts';
import { checkOutput } from '../import/check-output.ts';
import { importTraces } from '../import/import-traces.ts';
import type { WithProgress } from '../progress.ts';
import { defaultDestination, destinationAt, holdsLogs } from './destination.ts';
import { savedStretches } from './saved-stretches.ts';
import { sharedOutput } from './shared-output.ts';
import { startRecording, type Limits, type Recording } from './start-recording.ts';

export interface RecordOptions extends Limits {
  /** By default an unused name in the working folder. */
  output?: string;
  deep?: boolean;
  racecheck?: boolean;
  /** Keeps only these. */
  ranks?: Ranks;
}

/** A front end's part in a recording. */
export interface RecordSteps {
  /** Resolves as `exited` does. */
  waitFor(recording: Recording): Promise<number>;
  withProgress: WithProgress;
}

export interface Recorded {
  /** The command's exit status, or 2 if it succeeded but nothing was recorded. */
  status: number;
  /** Null if nothing was recorded. The runner has said why. */
  output: string | null;
  /** The databases of the earlier stretches that a flight recorder saved. */
  stretches: string[];
  /** The logs' folder, if they are kept because `memlane-run --resolve` can still add their symbols. */
  unresolvedLogs: string | null;
}

const NOTHING_RECORDED = 2;

/** The logs are removed only once the database holds all that they can give. */
export async function record(
  command: string[],
  { output: named, ranks, ...options }: RecordOptions,
  { waitFor, withProgress }: RecordSteps,
): Promise<Recorded> {
  if (named === '') throw new Error('the output file has an empty name');
  if (named) await checkOutput(named);
  const { output: wanted, logDir } = named ? destinationAt(named) : defaultDestination();
  const outputs = sharedOutput(wanted);
  const removeLogs = () => rmSync(logDir, { recursive: true, force: true });
  try {
    const status = await waitFor(startRecording({ ...options, command, logDir }));
    if (!holdsLogs(logDir)) {
      removeLogs();
      return { status: status || NOTHING_RECORDED, output: null, stretches: [], unresolvedLogs: null };
    }
    const importLogs = (folder: string, database: string, ranks?: Ranks) =>
      withProgress((progress) =>
        importTraces([folder], database, { ...progress, title: maskSecrets(command), ranks, whole: true }),
      );
    const unresolved = readdirSync(logDir).some((name) => name.endsWith('.lookups'));
    const stretches: string[] = [];
    const output = outputs.claim();
    for (const { logs, database } of savedStretches(logDir, output)) {
      // A stretch may hold only the rank that failed, so it is kept whole.
      await importLogs(logs, database);
      stretches.push(database);
      if (!unresolved) rmSync(logs, { recursive: true });
    }
    await importLogs(logDir, output, ranks);
    if (!unresolved) removeLogs();
    return { status, output, stretches, unresolvedLogs: unresolved ? logDir : null };
  } catch (error) {
    if (holdsLogs(logDir))
      throw new Error(`${(error as Error).message}; the logs are kept in ${logDir}`, { cause: error });
    removeLogs();
    throw error;
  } finally {
    outputs.release();
  }
}
