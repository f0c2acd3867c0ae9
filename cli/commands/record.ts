import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { isatty } from 'node:tty';
import type { Command } from 'commander';
import { asInputError } from '../../collector/input-file.ts';
import { printCheck } from '../check/print-verdict.ts';
import { checkOutput, importTraces } from '../../service/import/import-traces.ts';
import { withProgress } from '../with-trace.ts';
import { withTrace } from '../with-trace.ts';
import { printable } from '../output.ts';
import { startRecording, type Limits, type Recording } from '../../service/record-command.ts';

export interface RecordOptions extends Limits {
  output?: string;
  racecheck?: boolean;
}

const SIGNALS = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2'] as const;
const NOTHING_RECORDED = 2;

async function waitForwardingSignals(recording: Recording): Promise<number> {
  const forward = (signal: NodeJS.Signals) => {
    // A terminal sends these to the command too.
    const typed = (signal === 'SIGINT' || signal === 'SIGQUIT') && (isatty(0) || isatty(2));
    if (!typed) recording.signal(signal);
  };
  SIGNALS.forEach((signal) => process.on(signal, forward));
  return recording.exited.finally(() => SIGNALS.forEach((signal) => process.off(signal, forward)));
}

/** Beside the output, whose disk the user chose; that also shows at once whether it can be written. */
function makeLogFolder(output: string | undefined): string {
  const parent = output ? path.dirname(output) : tmpdir();
  try {
    return mkdtempSync(path.join(parent, 'memlane-logs-'));
  } catch (error) {
    throw asInputError(parent, error);
  }
}

async function report(logDir: string, command: string[], output: string | undefined): Promise<void> {
  if (output) await withProgress((options) => importTraces([logDir], output, { ...options, title: command.join(' ') }));
  await withTrace(output ?? logDir, ({ source }) => printCheck(source));
  if (output) console.log(printable(`Wrote ${output}`));
}

/** Returns the command's exit status, or 2 if it succeeded but nothing was recorded. */
export async function record(command: string[], { output, ...options }: RecordOptions): Promise<number> {
  if (output) await checkOutput(output);
  const logDir = makeLogFolder(output);
  const isEmpty = () => readdirSync(logDir).length === 0;
  let status: number;
  try {
    status = await waitForwardingSignals(startRecording({ ...options, command, logDir }));
    // The runner has said why.
    if (isEmpty()) status ||= NOTHING_RECORDED;
    else await report(logDir, command, output);
  } catch (error) {
    if (!isEmpty()) throw new Error(`${(error as Error).message}; the logs are kept in ${logDir}`, { cause: error });
    rmSync(logDir, { recursive: true });
    throw error;
  }
  rmSync(logDir, { recursive: true, force: true });
  return status;
}

export function register(program: Command): void {
  program
    .command('record')
    .description("run a command under the agent, print its findings and exit with the command's status")
    .usage('[options] -- <command...>')
    .argument('<command...>', 'the program and its arguments')
    .option('-o, --output <file>', 'keep the recording in this database, such as run.memlane')
    .option('--racecheck', "run compute-sanitizer's racecheck in place of the agent")
    .option('--start-after <time>', 'begin this long after a process first uses CUDA, such as 90s or 10m')
    .option('--duration <time>', 'end this long after recording begins')
    .option('--max-size <size>', "end when a process's log reaches this size, such as 2G")
    .option('--paused', 'begin only when the program calls memlane.start()')
    .passThroughOptions()
    .action(async (command: string[], options: RecordOptions) => {
      process.exitCode = await record(command, options);
    });
}
