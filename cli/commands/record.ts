import type { Command } from 'commander';
import { record, type RecordOptions } from '../../service/record/record.ts';
import type { Recording } from '../../service/record/start-recording.ts';
import { printCheck } from '../check/print-verdict.ts';
import { waitForwardingSignals } from '../forward-signals.ts';
import { printable } from '../output.ts';
import { rankOption, type RankOption } from '../rank-option.ts';
import { withProgress, withTrace } from '../with-trace.ts';

/** Ctrl-C ends the process wherever it is, and the user still has to learn where the recording went. */
async function recordCommand(command: string[], { rank, ...options }: RecordOptions & RankOption): Promise<void> {
  let lastWords = '';
  const sayLastWords = () => void (lastWords && console.error(printable(`memlane: interrupted; ${lastWords}`)));
  function waitFor(recording: Recording): Promise<number> {
    lastWords = `the logs are kept in ${recording.logDir}`;
    return waitForwardingSignals(recording);
  }
  process.once('exit', sayLastWords);
  try {
    const { status, output, stretches, unresolvedLogs } = await record(
      command,
      { ...options, ranks: rank },
      { waitFor, withProgress },
    );
    process.exitCode = status;
    if (!output) return;
    lastWords = `the recording is in ${output}`;
    await withTrace(output, printCheck, { keepFile: true }).finally(() => console.log(printable(`Wrote ${output}`)));
    for (const file of stretches) console.log(printable(`Wrote ${file}, with an earlier stretch of the run`));
    if (unresolvedLogs)
      console.log(printable(`The logs are kept in ${unresolvedLogs}, where memlane-run --resolve can add symbols`));
  } finally {
    process.off('exit', sayLastWords);
  }
}

export function register(program: Command): void {
  program
    .command('record')
    .description("run a command under the agent, print its findings and exit with the command's status")
    .usage('[options] -- <command...>')
    .argument('<command...>', 'the program and its arguments')
    .option('-o, --output <file>', 'the database to write (default: a new run-DATE-TIME.memlane)')
    .addOption(rankOption('keep only these ranks'))
    .option('--deep', 'also watch what kernels and the host really access; slower')
    .option('--racecheck', "run compute-sanitizer's racecheck in place of the agent")
    .option('--start-after <time>', 'begin this long after a process first uses CUDA, such as 90s or 10m')
    .option('--duration <time>', 'end this long after recording begins')
    .option('--max-size <size>', "end when a process's log reaches this size, such as 2G")
    .option('--keep-last <size>', "be a flight recorder: keep what is live, and this much of each log's end")
    .option('--paused', 'begin only when the program calls memlane.start()')
    .passThroughOptions()
    .action(recordCommand);
}
