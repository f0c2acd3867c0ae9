import { readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import type { Ranks } from '../../analysis/job/ranks.ts';
import { maskSecrets } from '../../analysis/secrets.ts';
import { SAVED_SUFFIX } from '../../collector/agent-log/sidecar.ts';
import { checkOutput } from '../import/check-output.ts';
import { importTraces } from '../import/import-traces.ts';
import type { WithProgress } from '../progress.ts';
import { defaultDestination, destinationAt, holdsLogs } from './destination.ts';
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
  if (named) await checkOutput(named);
  const { output, logDir } = named ? destinationAt(named) : defaultDestination();
  const removeLogs = () => rmSync(logDir, { recursive: true, force: true });
  try {
    const status = await waitFor(startRecording({ ...options, command, logDir }));
    if (!holdsLogs(logDir)) {
      removeLogs();
      return { status: status || NOTHING_RECORDED, output: null, stretches: [], unresolvedLogs: null };
    }
    const importLogs = (folder: string, database: string) =>
      withProgress((progress) =>
        importTraces([folder], database, { ...progress, title: maskSecrets(command), ranks, whole: true }),
      );
    const names = readdirSync(logDir).sort();
    const unresolved = names.some((name) => name.endsWith('.lookups'));
    const stretches: string[] = [];
    for (const name of names.filter((each) => each.endsWith(SAVED_SUFFIX))) {
      stretches.push(`${output.replace(/\.memlane$/, '')}.${path.basename(name, SAVED_SUFFIX)}.memlane`);
      await importLogs(path.join(logDir, name), stretches.at(-1)!);
      if (!unresolved) rmSync(path.join(logDir, name), { recursive: true });
    }
    await importLogs(logDir, output);
    if (!unresolved) removeLogs();
    return { status, output, stretches, unresolvedLogs: unresolved ? logDir : null };
  } catch (error) {
    if (holdsLogs(logDir))
      throw new Error(`${(error as Error).message}; the logs are kept in ${logDir}`, { cause: error });
    removeLogs();
    throw error;
  }
}
