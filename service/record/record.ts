import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { asInputError } from '../../collector/input-file.ts';
import { checkOutput, importTraces } from '../import/import-traces.ts';
import type { WithProgress } from '../progress.ts';
import { startRecording, type Limits, type Recording } from './start-recording.ts';

export interface RecordOptions extends Limits {
  output?: string;
  deep?: boolean;
  racecheck?: boolean;
}

/** A front end's part in a recording. */
export interface RecordSteps {
  /** Resolves as `exited` does. */
  waitFor(recording: Recording): Promise<number>;
  withProgress: WithProgress;
  /** Takes the path of what was recorded, which is removed afterwards unless it is `output`. */
  use(trace: string): Promise<void>;
}

const NOTHING_RECORDED = 2;

/** Beside the output, whose disk the user chose; that also shows at once whether it can be written. */
function makeLogFolder(output: string | undefined): string {
  const parent = output ? path.dirname(output) : tmpdir();
  try {
    return mkdtempSync(path.join(parent, 'memlane-logs-'));
  } catch (error) {
    throw asInputError(parent, error);
  }
}

/** Returns the command's exit status, or 2 if it succeeded but nothing was recorded. */
export async function record(
  command: string[],
  { output, ...options }: RecordOptions,
  { waitFor, withProgress, use }: RecordSteps,
): Promise<number> {
  if (output) await checkOutput(output);
  const logDir = makeLogFolder(output);
  const isEmpty = () => readdirSync(logDir).length === 0;
  let status: number;
  try {
    status = await waitFor(startRecording({ ...options, command, logDir }));
    if (isEmpty()) {
      // The runner has said why.
      status ||= NOTHING_RECORDED;
    } else {
      const title = command.join(' ');
      if (output) await withProgress((progress) => importTraces([logDir], output, { ...progress, title }));
      await use(output ?? logDir);
    }
  } catch (error) {
    if (!isEmpty()) throw new Error(`${(error as Error).message}; the logs are kept in ${logDir}`, { cause: error });
    rmSync(logDir, { recursive: true });
    throw error;
  }
  rmSync(logDir, { recursive: true, force: true });
  return status;
}
